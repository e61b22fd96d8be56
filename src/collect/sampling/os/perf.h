/* Platform layer: the kernel's perf events, as a source of samples. Each holds the registers and a
 * copy of the stack, as a timer's sample does. Events follow their thread's descendants. */
#ifndef COLLECT_SAMPLING_OS_PERF_H
#define COLLECT_SAMPLING_OS_PERF_H

#include "base/error.h"
#include "base/vec.h"
#include "collect/unwind/rule.h"

typedef struct PerfBuffer {
    int fd; /* readable when a sample has come; -1 for a CPU that is offline */
    struct perf_event_mmap_page *page;
} PerfBuffer;

/* Set `period_ns`, and zero the rest. */
typedef struct Perf {
    uint64_t period_ns;
    VEC(PerfBuffer) buffers; /* one a CPU, made at first use */
    size_t data_bytes;
    bool user_only; /* time in the kernel may not be sampled */
    VEC(struct PerfPending) pending;
    char *scratch;
    uint64_t lost;
} Perf;

/* The descriptors of one process's events. Closing them ends its sampling. */
typedef VEC(int) PerfEvents;

/* Samples the threads that a process has now or, with pid 0, the calling thread's children from
 * their exec on. A refusal's message names the setting that would allow it. */
bool perf_attach(Perf *perf, int64_t pid, PerfEvents *events, Error *error);
/* Whether every thread that they follow has ended. */
bool perf_events_ended(const PerfEvents *events);
void perf_events_close(PerfEvents *events);
void perf_free(Perf *perf);

typedef enum PerfKind { PERF_SAMPLED, PERF_MAPPED, PERF_EXECUTED, PERF_FORKED } PerfKind;

/* Pointers in it last for the call that it is given to. */
typedef struct PerfRecord {
    PerfKind kind;
    int64_t pid, tid;
    uint64_t time_ns; /* on the monotonic clock */
    Registers registers;
    StackCopy stack;
    uint64_t start, end, file_offset; /* of mapped code */
    const char *text;                 /* its path, or the program's name after an exec */
    int64_t parent;                   /* of a new process */
} PerfRecord;

/* Passes on what has come, oldest first. */
void perf_drain(Perf *perf, void (*take)(void *context, const PerfRecord *record), void *context);

#endif
