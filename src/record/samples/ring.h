/* The sample ring: shared memory through which all processes of a run hand samples to `run`.
 *
 * A writer reserves room by moving `head`, fills its record, and then seals it. The one reader
 * takes records in order and moves `tail`. Nobody waits: a record that finds no room is counted and
 * dropped. A seal depends on the record's position, so the reader can find the next whole record
 * after one whose writer was killed. Only this build can read the ring. */
#ifndef RECORD_SAMPLES_RING_H
#define RECORD_SAMPLES_RING_H

#include "base/os/cpu_basics.h"
#include "record/samples/registers.h"

/* Its name in the run's folder. Without the file, nothing is sampled. */
#define RING_FILE "samples.ring"
/* Changes whenever the layout does. */
#define RING_MAGIC UINT64_C(0x31676E6972746373)
#define RING_ALIGNMENT 64

typedef struct SampleRing {
    uint64_t magic;
    uint64_t size_bytes; /* of `bytes` */
    uint64_t period_ns;
    uint64_t seal_key;             /* random, so that old stack contents never pass for a seal */
    uint64_t sandbox_level;        /* of `run` itself: see ring_sandbox_level */
    uint64_t sandbox_entered;      /* some process has installed a seccomp filter */
    uint64_t signals_restart_fork; /* as before Linux 4.19 */
    uint64_t closed;               /* the reader has gone */
    _Alignas(64) uint64_t head;
    uint64_t lost_samples;
    uint64_t untimed_threads, timer_errno;
    _Alignas(64) uint64_t tail;
    _Alignas(64) char bytes[];
} SampleRing;

typedef enum RingKind {
    RING_PADDING,
    RING_PROCESS_START,
    RING_PROCESS_END,
    RING_SCOPES,
    RING_THREAD_START,
    RING_THREAD_END,
    RING_LIBRARIES,
    RING_NAME,
    RING_SAMPLE,
} RingKind;

typedef struct RingRecord {
    uint64_t seal;
    uint32_t size_bytes; /* with this header; the next record is at the next RING_ALIGNMENT */
    uint32_t kind;
    uint64_t process; /* from ring_process_key */
} RingRecord;

/* A process id means something only within its namespace. */
static inline uint64_t ring_process_key(uint64_t namespace_inode, int64_t pid) {
    return namespace_inode << 32 | (uint32_t)pid;
}

/* RING_PROCESS_START, after a fork or an exec; RING_PROCESS_END; and RING_SCOPES, when the recorder
 * has made itself known. */
typedef struct RingProcess {
    RingRecord record;
    uint64_t parent; /* whose libraries a forked child has; 0 after an exec */
    uint64_t time_ns, cpu_ns;
    int64_t scope_offset; /* from a thread pointer to that thread's innermost scope; 0 if none */
    char name[64];
} RingProcess;

/* RING_THREAD_START and RING_THREAD_END. */
typedef struct RingThread {
    RingRecord record;
    int64_t tid;
    uint64_t pointer; /* the thread pointer */
    uint64_t routine; /* the function that it started in */
    uint64_t time_ns; /* at the start: when. At the end: the CPU time since its last sample */
} RingThread;

/* RING_LIBRARIES holds one of these for each stretch of code, each at a multiple of 8 bytes. */
typedef struct RingLibrary {
    uint64_t start, end, file_offset;
    uint64_t path_bytes; /* with the final zero */
    char path[];
} RingLibrary;

/* A frame that is not native code: a Python function or an open scope. */
typedef struct NamedFrame {
    uint64_t key;        /* that of its RingName */
    uint64_t anchor;     /* Python: an address in the interpreter's native frame; 0 if unknown */
    int64_t instruction; /* Python: the bytecode's index */
} NamedFrame;

/* RING_NAME, written before the first sample that uses its key. `bytes` holds the name, the file
 * and Python's line table, in that order and unterminated. */
typedef struct RingName {
    RingRecord record;
    uint64_t key;
    uint32_t name_bytes, file_bytes, lines_bytes;
    uint32_t first_line;
    uint16_t python_minor; /* as in 3.12; 0 for a scope */
    uint16_t style;        /* a scope's */
    char bytes[];
} RingName;

/* RING_SAMPLE. Its frames are the Python ones and then the scopes, each innermost first. A copy of
 * the stack, from the stack pointer up, fills the rest of the record. */
typedef struct RingSample {
    RingRecord record;
    int64_t tid;
    uint64_t cpu_ns;  /* since the thread's last sample */
    uint64_t unloads; /* how often the process has called dlclose */
    uint32_t python_count, scope_count;
    char thread_name[16]; /* empty in most samples */
    Registers registers;
    NamedFrame frames[];
} RingSample;

static inline uint64_t ring_padded(uint64_t size_bytes) {
    return (size_bytes + RING_ALIGNMENT - 1) / RING_ALIGNMENT * RING_ALIGNMENT;
}

/* A number that grows with each seccomp filter, from the text of /proc/self/status. */
static inline uint64_t ring_sandbox_level(const char *status) {
    uint64_t level = 0;
    for (const char *at = status; (at = __builtin_strstr(at, "\nSeccomp"));) {
        uint64_t number = 0;
        for (at++; *at && *at != '\n'; at++)
            number = *at >= '0' && *at <= '9' ? number * 10 + (uint64_t)(*at - '0') : 0;
        level += number;
    }
    return level;
}

#endif
