/* What the files of this folder share. Everything here is used with Sampling.lock held. */
#ifndef COLLECT_SAMPLING_STATE_H
#define COLLECT_SAMPLING_STATE_H

#include <pthread.h>

#include "collect/sampling/os/outside.h"
#include "collect/sampling/os/perf.h"
#include "collect/sampling/ring_reader.h"
#include "collect/sampling/sampling.h"
#include "collect/sampling/tree.h"
#include "collect/unwind/unwind.h"
#include "record/samples/readers/named_frames.h"

/* Where a process's CPU samples come from. Samples from the other source are ignored. */
typedef enum Feeder { FEEDER_NONE, FEEDER_TIMERS, FEEDER_EVENTS } Feeder;

typedef struct WatchedThread {
    int64_t tid;
    uint64_t pointer, routine; /* as in RingThread; 0 if unknown */
    uint32_t root;             /* in the tree, or TREE_NONE until it has a sample */
    uint32_t last_leaf;        /* of its last CPU sample, or TREE_NONE */
    bool ended;
    ThreadFiles files;
    bool keeps_files;
    uint64_t looked_ns; /* when waits.c last looked at it */
    uint32_t wait_leaf; /* where it was blocked then, or TREE_NONE */
    uint64_t run_mark;  /* while this stays the same, it still is */
    bool wait_cut;
    uint8_t missed; /* looks in a row that could not read it */
} WatchedThread;

/* The CPU time of threads that ended before their first sample. The next sample of a thread that
 * started in the same function takes it on, since that one most likely did the same. */
typedef struct ShortThreads {
    uint64_t routine, owed_ns;
    uint32_t last_leaf;
} ShortThreads;

/* A Python function or a scope, from a RingName. */
typedef struct KnownName {
    uint64_t key;
    NameId name, file;
    uint32_t first_line, lines_bytes;
    const uint8_t *lines;
    uint16_t python_minor;
    uint16_t kind; /* a NodeKind */
} KnownName;

typedef struct WatchedProcess {
    uint64_t key; /* from ring_process_key */
    int64_t pid;
    NameId name;
    uint32_t row; /* in the tree, or TREE_NONE until it has a sample */
    uint64_t started_ns, announced_ns;
    bool exiting, dead;

    Feeder feeder;
    bool has_events; /* its own, or an ancestor's */
    bool events_refused, waits_refused;
    PerfEvents events;
    uint64_t cpu_ns, counted_ns; /* its clock when last read, and how much of that is in the tree */
    bool sampled_lately;
    uint64_t user_ns, user_at_sample_ns;

    AddressSpace space; /* its `pid` is 0 for a process that /proc does not show us */
    uint64_t unloads, refresh_after_ns;
    int64_t scope_offset;
    PythonLayout python;
    size_t python_tried_mappings;

    VEC(WatchedThread) threads;
    Index thread_index;
    size_t ended_threads, wait_cursor, child_cursor;
    VEC(ShortThreads) short_threads;

    VEC(KnownName) names;
    Index name_index;
    Arena line_tables;
} WatchedProcess;

/* The Python source file that was last read for its qualified names. */
typedef struct PythonSource {
    NameId path;
    char *text;
} PythonSource;

struct Sampling {
    SamplingPlan plan;
    uint64_t period_ns, namespace;
    int64_t epoch_offset_ns; /* from the monotonic clock */
    uint64_t started_ns, stopped_ns, children_before_ns;
    int32_t rank;

    pthread_mutex_t lock;
    pthread_t thread;
    bool has_thread;
    int stop_fd;

    RingReader ring;
    Perf perf;
    PerfEvents orphan_events; /* of processes that have ended, while descendants live on */
    CodeFiles files;
    SampleTree tree;
    VEC(WatchedProcess *) processes;
    WatchedProcess *program;
    uint64_t waits_changed_ns; /* when a look last found a thread somewhere else */
    size_t wait_cursor, open_threads, open_threads_max;
    PythonSource python_source;

    /* Room for the stack at hand. */
    Unwinding unwinding;
    VEC(uint32_t) path, whole_functions;
    uint32_t stack_number;
    NamedFrames named;
    char *stack_bytes;

    uint64_t cut[TREE_KINDS];
    uint64_t lost_samples, lost_at_survey, untimed_threads, timer_errno;
    uint64_t unsampled_processes, unwatched_processes;
    NameId first_unsampled;
    Error events_refusal;
    bool out_of_memory;
};

/* ---- processes.c ---- */

/* NULL if there is none. */
WatchedProcess *process_find(Sampling *sampling, uint64_t key);
/* Finds or makes it. NULL when memory runs out. */
WatchedProcess *process_get(Sampling *sampling, uint64_t key, uint64_t now_ns);
void process_rename(Sampling *sampling, WatchedProcess *process, const char *name,
                    size_t most_bytes);
/* Forgets what belonged to its earlier program. */
void process_executed(Sampling *sampling, WatchedProcess *process);
/* Counts its remaining CPU time, and frees it. The caller takes it out of the list. */
void process_finish(Sampling *sampling, WatchedProcess *process);

/* Finds or makes it, which moves the others. NULL when memory runs out. */
WatchedThread *thread_get(WatchedProcess *process, int64_t tid, uint64_t now_ns);
void thread_end(Sampling *sampling, WatchedProcess *process, WatchedThread *thread);
void threads_compact(WatchedProcess *process);
/* The thread's root in the tree. Without `name`, a new root's name is read from /proc. */
uint32_t thread_root(Sampling *sampling, WatchedProcess *process, WatchedThread *thread,
                     const char *name);
/* Adds CPU time to a stack, and to what the process has accounted for. */
void process_charge(Sampling *sampling, WatchedProcess *process, uint32_t leaf, uint64_t samples,
                    uint64_t time_ns);

/* ---- place.c ---- */

typedef struct TakenStack {
    Registers registers;
    StackCopy copy;
    const NamedFrame *frames; /* as in a RingSample */
    uint32_t python_count, scope_count;
} TakenStack;

/* Fills sampling->unwinding, and gives whether that reached the thread's start. */
bool stack_unwind(Sampling *sampling, WatchedProcess *process, const TakenStack *stack);
/* The node of the stack that was just unwound. */
uint32_t stack_place(Sampling *sampling, WatchedProcess *process, uint32_t root,
                     const TakenStack *stack, StacksKind kind);

/* ---- names.c and python_source.c ---- */

const KnownName *name_find(const WatchedProcess *process, uint64_t key);
/* `size_bytes` is that of the whole record. */
void name_learn(Sampling *sampling, WatchedProcess *process, const RingName *name,
                size_t size_bytes);
void names_forget(WatchedProcess *process);
uint32_t python_line(const KnownName *name, int64_t instruction);
/* What Python 3.11 would call the function that is defined at a line of this source. False if that
 * does not fit in `out`. */
bool python_qualify(const char *source, uint32_t line, const char *name, char *out,
                    size_t size_bytes);

/* ---- from_timers.c ---- */

/* Gives the number of bytes taken. */
uint64_t timers_drain(Sampling *sampling, bool final);
/* Brings the process's mappings up to the moment of the record at hand. */
void libraries_refresh(Sampling *sampling, WatchedProcess *process);

/* ---- from_events.c ---- */

void events_drain(Sampling *sampling);
/* Makes perf events the process's feeder. False, with sampling->events_refusal set, on failure. */
bool events_attach(Sampling *sampling, WatchedProcess *process);

/* ---- waits.c ---- */

/* Looks at the next batch of threads, and charges those that are blocked. */
void waits_look(Sampling *sampling);
/* Reads a thread's Python frames and open scopes from outside, into `stack`. */
void named_frames_fetch(Sampling *sampling, WatchedProcess *process, const WatchedThread *thread,
                        TakenStack *stack);

/* ---- survey.c ---- */

/* Finds processes and threads that have not announced themselves, gives a feeder to processes that
 * run unsampled, and retires those that have ended. */
void processes_survey(Sampling *sampling);

/* ---- results.c ---- */

bool results_add(Sampling *sampling, Profile *profile);
void results_save(Sampling *sampling);

#endif
