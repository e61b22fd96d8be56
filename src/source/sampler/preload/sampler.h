/* The sampler in libscopetab-hooks.so: what its files share.
 *
 * Each thread has a timer on its own CPU clock, so no signal comes while it is blocked. The handler
 * copies registers and stack into the ring (record/samples/ring.h) and `run` does the rest. */
#ifndef SOURCE_SAMPLER_PRELOAD_SAMPLER_H
#define SOURCE_SAMPLER_PRELOAD_SAMPLER_H

#include <signal.h>

#include "record/samples/readers/named_frames.h"
#include "source/sampler/preload/kernel.h"

/* glibc keeps this signal for itself, to spread setuid across threads. It refuses to let a program
 * handle, block or wait for it. So the program's handlers and masks need no change, and threads
 * that block "every" signal are still sampled. The signals that are ignored by default are all in
 * use: Go preempts with SIGURG, and PostgreSQL blocks it and reads it from a descriptor. */
#define SAMPLE_SIGNAL 33

#define NO_TIMER (-1)
#define SIGNAL_STACK_BYTES (128 << 10)

/* A sampled thread. The memory is never unmapped, and its pages cost nothing until touched. */
typedef struct SampledThread {
    char signal_stack[SIGNAL_STACK_BYTES];
    struct SampledThread *next_free, *next_made;
    void *(*routine)(void *);
    void *argument;
    int timer;
    unsigned samples;
    int64_t tid;
    uintptr_t pointer;
    uintptr_t stack_top, stack_bytes;
    uint64_t sampled_ns,
        scoped_ns;          /* its CPU time that the ring, and its scopes, have been given */
    stack_t programs_stack; /* what sigaltstack reports while `signal_stack` is in use */
    NamedFrames named;
} SampledThread;

typedef struct Sampler {
    SampleRing *ring; /* NULL unless this process is sampled */
    /* Copies, which no other process can damage. */
    uint64_t ring_bytes, period_ns;
    int64_t pid;
    uint64_t process; /* its key in the ring */
    uint64_t name_salt;
    uint64_t unloads;
    int64_t scope_offset;
    bool sandboxed;      /* any system call of ours might now kill the process */
    bool sampled_lately; /* since the libraries were last listed */
    bool loader_unsafe;  /* forked from a process with threads, one of which may hold its lock */
    PythonLayout python;
    void *(*python_thread_state)(void);
} Sampler;

extern Sampler sampler;

/* process.c. Starts sampling if the environment asks for it. Only the first call does anything. */
void sampler_begin(void);
/* False also in a child that was made without the fork handlers. */
bool sampler_is_active(void);

/* writer.c. Room for a record, with its header set; NULL if the ring is full. */
void *ring_reserve(RingKind kind, size_t size_bytes, uint64_t *position);
void ring_seal(RingRecord *record, uint64_t position);
/* Both steps, for a record that is ready but for its header. */
bool ring_write(RingKind kind, const RingRecord *record, size_t size_bytes);

/* handler.c */
void sample_take(SampledThread *thread, const ucontext_t *context);

/* signal.c. Installs the handler, unless it is in place. Other signals of that number go on to the
 * handler that was there. */
void signal_claim(void);
/* The kernel's struct sigaction. */
typedef struct KernelAction {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} KernelAction;
/* What rt_sigaction would do for SAMPLE_SIGNAL, but the handler stays. Either may be NULL. */
void signal_pretend(const KernelAction *action, KernelAction *before);
/* For the calling thread. Gives whether it was blocked before. */
bool signal_block(bool blocked);

/* threads.c */
bool threads_begin(void);
void threads_forked(void);
/* Deletes every timer. */
void threads_stop(void);
/* Hands over the calling thread's CPU time since its last sample. */
void thread_settle(void);
void thread_timer_delete(SampledThread *thread);
/* Whether this is the address of a SampledThread. */
bool thread_is_known(const void *address);
/* NULL for a thread that is not sampled. */
SampledThread *thread_self(void);
bool threads_were_made(void);

/* guards.c. Looks up the functions that the wrappers there stand in front of. */
void guards_begin(void);
void *function_after_ours(const char *name);
/* Gives the thread its signal stack, unless it has one of its own; and takes it away. */
void signal_stack_begin(SampledThread *thread);
bool signal_stack_end(SampledThread *thread);

/* libraries.c. Writes where the loaded files lie. */
void libraries_list(void);

#endif
