/* The layout of a spool: the memory that one session of one process records into.
 *
 * It may be a shared file, which another process reads after a crash. So everything that a reader
 * needs is inside it, is complete before a pointer to it is published, and is never freed or moved.
 * Pointers are the writer's own; a reader subtracts Spool.self.
 *
 * Fields, styles and incidents may be added anywhere: the version changes by itself, and
 * collect/spool_1_0.c converts the spools of released libraries, leaving new fields zero. New kinds
 * of event take the next number. */
#ifndef RECORD_SPOOL_H
#define RECORD_SPOOL_H

#include "base/os/clock.h"
#include "base/os/cpu_pair.h"
#include "base/os/process.h"

/* A hash of this file, which record/part.cmake works out. */
extern const uint64_t spool_version __attribute__((visibility("hidden")));

#define SPOOL_NAME_MAX_BYTES 16384
#define SPOOL_NODE_BITS 22
#define SPOOL_SPACES 2 /* host and device memory */

/* What a node stands for, and so how it ends. */
typedef enum Style {
    STYLE_BLOCK,    /* by token */
    STYLE_OPERATOR, /* by token, as are the next two: see record/framework.h */
    STYLE_ANNOTATION,
    STYLE_PYTHON,
    STYLE_API,      /* by token */
    STYLE_PAIR,     /* by sctab_end */
    STYLE_RANGE,    /* by an NVTX pop */
    STYLE_FUNCTION, /* by its key */
    STYLE_MARK,     /* this one and those below are never open */
    STYLE_STEP,
    STYLE_ASYNC,
    STYLE_KERNEL, /* this one and those below count nanoseconds, not ticks */
    STYLE_COPY,
    STYLE_MEMSET,
    STYLE_ROOT,
    STYLES
} Style;

static inline bool style_is_framework(Style style) {
    return style >= STYLE_OPERATOR && style <= STYLE_PYTHON;
}

/* The name of a framework scope may carry details: then it starts with this character, which also
 * follows each detail. The name itself comes last. */
#define DETAIL_MARK '\x1F'
enum { DETAIL_SHAPES, DETAIL_ARGUMENTS, DETAIL_ORIGIN, DETAILS };

/* The name of a span that an EVENT_STEP follows. */
#define NUMBERED_STEP_NAME "ProfilerStep*"
/* The hash of a step mark that the end of an Optimizer.step has made. */
#define IMPLIED_STEP_HASH (UINT64_MAX - 2)

/* What went wrong; collect/warnings.c words each. */
typedef enum Incident {
    INCIDENT_EXTRA_END,
    INCIDENT_MISSING_END,
    INCIDENT_LATE_END,
    INCIDENT_FOREIGN_END,
    INCIDENT_THREAD_EXIT,
    INCIDENT_BEFORE_START,
    INCIDENT_PAUSED,
    INCIDENT_REENTERED,
    INCIDENT_CLONED,
    INCIDENT_NULL_NAME,
    INCIDENT_LONG_NAME,
    INCIDENT_DEPTH_CAP,
    INCIDENT_PATH_CAP,
    INCIDENT_NAME_CAP,
    INCIDENT_FLAT_CALL,
    INCIDENT_TIMELINE_CAP,
    INCIDENT_SPOOL_FULL,
    INCIDENT_STATISTICS_LOST,
    INCIDENT_BAD_ARGUMENT,
    INCIDENT_WORK_UNTIMED,
    INCIDENTS
} Incident;

typedef struct SpoolName {
    struct SpoolName *next; /* in its hash bucket */
    uint64_t hash;
    uint64_t length;
    char text[];
} SpoolName;

typedef struct SpoolIncident {
    uint64_t count;
    const SpoolName *first; /* the scope that it first happened to, or NULL */
} SpoolIncident;

typedef struct SpoolWarning {
    struct SpoolWarning *next;
    uint64_t count;
    const SpoolName *code, *message;
} SpoolWarning;

/* A window of buckets, 16 to an octave. It is replaced by a wider one when a call falls outside. */
typedef struct SpoolHistogram {
    uint32_t first, count;
    uint64_t counts[];
} SpoolHistogram;

typedef struct SpoolMemory {
    int64_t net_bytes, allocated_bytes, peak_bytes;
    /* Of the call in progress: its number, and the thread's level at its start and at its highest.
     */
    uint64_t call;
    int64_t base_bytes, high_bytes;
} SpoolMemory;

typedef struct SpoolCounter {
    struct SpoolCounter *next;
    const SpoolName *metric;
    uint64_t launches, weight_ns;
    uint64_t sum_bits, weighted_bits; /* doubles */
} SpoolCounter;

typedef struct SpoolWork {
    const struct SpoolNode *owner; /* in any tree; NULL if unattributed */
    uint64_t device, moved_bytes;
    SpoolCounter *counters;
} SpoolWork;

/* A name that one thread gave to another. */
typedef struct SpoolThreadName {
    struct SpoolThreadName *next; /* newest first */
    int64_t tid;
    const SpoolName *name;
} SpoolThreadName;

/* Where an instrumented function's call lies on the machine's stack. */
typedef struct SpoolFrame {
    uintptr_t stack;  /* the stack pointer in the entry hook; 0 for other scopes */
    uintptr_t caller; /* the return address, which inlined functions share with their host */
    uintptr_t origin; /* the code that called the hook */
} SpoolFrame;

/* Corrections to a node whose calls did not simply nest: see record/overlap.h and record/flat.h. */
typedef struct SpoolShift {
    uint64_t total;  /* signed ticks to add to the total */
    uint64_t pieces; /* stretches of calls that went on under another node */
    uint64_t flat;   /* of a flat node, its self time; of an overflow node, what those took of it */
    uint64_t open;   /* calls of a flat node */

    /* For the writer alone. */
    uint64_t carried;                /* the length of the open call's earlier pieces */
    uint64_t own_closer;             /* not 0 while the node's `closer` is that call's first one */
    uint64_t closer, skipped;        /* of a call on its way to another node */
    struct SpoolNode *inner;         /* likewise: the next one inside it */
    const struct SpoolNode *checked; /* the overflow node that `enclosed` is about */
    bool enclosed;                   /* a flat node's function is also among that one's ancestors */
} SpoolShift;

enum { MODE_TIMELINE = 1, MODE_NO_STATISTICS = 2 };

/* A call path. It is open at most once at a time, so it is its own stack frame. A scope that meets
 * no surprise touches the first two cache lines only. */
typedef struct SpoolNode {
    uint64_t key;
    struct SpoolNode **children; /* open addressing; an empty slot holds &node_none */
    uint32_t mask;
    uint32_t mode;
    struct SpoolNode *parent;
    uint64_t guard; /* `closer`, or GUARD_NONE while an end must take the slow path */
    uint64_t start; /* 0 unless open */
    uint64_t total, calls;

    /* The latest call joins the statistics only when the next one ends: work on a number that is
     * already there overlaps with reading the clock. */
    uint64_t latest;
    uint64_t min, range;
    uintptr_t counts_origin; /* where the histogram's bucket 0 would be */
    uint64_t squares[2];
    uint64_t event_tag; /* its number, placed as in a short event */
    SpoolHistogram *histogram;

    SpoolFrame frame;
    SpoolShift *shift;
    struct SpoolNode *next; /* of the same tree, oldest first */
    struct SpoolTree *tree;
    const SpoolName *name;
    uint64_t closer;       /* what ends it: a token, a key or a Style's constant */
    uint64_t skipped;      /* scopes without a token that began here, unrecorded, and are open */
    uint64_t folded_calls; /* of an overflow node: scopes inside it */
    uint64_t foreign_end;  /* when another thread ended it */
    SpoolMemory *memory;   /* SPOOL_SPACES of them */
    SpoolWork *work;
    uint64_t cut_calls; /* ended by their thread's exit */
    /* Directly inside it, for record/cost.h: calls of excluded functions, and time in malloc's
     * hooks. */
    uint64_t excluded_calls, allocation_ticks;
    uint64_t
        on_cpu_ns; /* sampled while it was innermost; the sampler's signal handler adds to it */
    uint64_t own_share; /* ticks in the bodies of OpenMP regions that began directly inside it */
    uint32_t number;    /* in the spool */
    uint32_t depth, child_count;
    uint8_t style;
    bool overflow;
    bool flat; /* the parent of a tree's flat nodes, or one of them */
} __attribute__((aligned(64))) SpoolNode;

/* Events are runs of words, and a zero word ends a chunk. The first word of an event holds its kind
 * in the top 4 bits, then the node's number, then a small value. With the top bit set it is a short
 * span instead, and the whole event: number, duration, and the gap since the last span's end. */
enum {
    EVENT_SPAN = 1, /* small: duration; then end */
    EVENT_LONG,     /* then end, duration */
    EVENT_WORK,     /* small: stream; then start_ns, duration_ns, launch, bytes */
    EVENT_MEMORY,   /* small: space; then time, bytes */
    EVENT_PIECE,    /* of a call that went on under another node; then end, duration */
    EVENT_WAIT, /* small: stream; then time, event, and owner's number | kind << 32 | device << 48
                 */
    EVENT_STEP, /* the span before it was a step; then its number */
};
/* In place of a wait's kind: the call that recorded an event. */
#define WAIT_EVENT_RECORDED 0xFFFF
#define EVENT_SMALL_BITS 38
#define EVENT_GAP_BITS 21
#define EVENT_DURATION_BITS 20
#define EVENT_SHORT (UINT64_C(1) << 63)

typedef struct SpoolChunk {
    struct SpoolChunk *next;
    uint64_t count;
    uint64_t words[];
} SpoolChunk;

/* With --keep-last, events go in these instead: see record/ring.h. */
typedef struct SpoolRingChunk {
    uint64_t sequence; /* its place in the order of use, from 1; 0 while it is being emptied */
    uint64_t tree;     /* the number of the root whose thread wrote it */
    uint64_t last_end; /* of the thread's span before its first */
    ClockPair filled;  /* when it was last found full */
    uint64_t index;    /* in the ring's slots */
    uint64_t words[];
} SpoolRingChunk;

typedef struct SpoolRing {
    uint64_t capacity, chunk_words;
    uint64_t made, sequences; /* how many chunks, and uses of them, there have been */
    uint64_t head, tail;      /* of the queue of full chunks */
    uint64_t lost_until;      /* in ticks: every event recorded since then is still there */
    struct {
        SpoolRingChunk *chunk;
        uint64_t entry; /* of the queue; it has nothing to do with the chunk beside it */
    } slots[];
} SpoolRing;

/* A frame of a stack that allocated memory: see record/holders.h. */
typedef struct SpoolStackFrame {
    uint64_t key;
    const struct SpoolStackFrame *caller;
    const SpoolName *file;
    uint32_t offset, function_offset;
} SpoolStackFrame;

/* Changes to what a holder holds. Copying every holder's bytes at each new peak would be slow.
 * Instead an account notes how high the process's peak was at its last change, and sums the changes
 * made under that peak. If that is still the peak at the end, they came after it, so the bytes at
 * the peak are `net_bytes` less `since_peak_bytes`. Otherwise they are simply `net_bytes`. */
typedef struct SpoolAccount {
    int64_t peak_bytes;
    uint64_t since_peak_bytes, net_bytes; /* signed, and wrapping */
} SpoolAccount;

typedef struct SpoolHolder {
    uint64_t key;
    const struct SpoolTree *tree; /* written last */
    SpoolAccount own;             /* which only the tree's thread writes */
    uint64_t allocated_bytes, allocations;
    uint32_t number;
    uint8_t space, whole;
    _Alignas(64) SpoolAccount others; /* frees by other threads */
    const SpoolNode *scope;
    const SpoolStackFrame *frame; /* the innermost, or NULL */
} SpoolHolder;

/* Holders lie in chunks, each twice as long as the one before. */
enum { SPOOL_HOLDER_BITS = 26, SPOOL_FIRST_HOLDERS = 32 };

typedef struct HolderPlace {
    uint32_t chunk, position;
} HolderPlace;

ALWAYS_INLINE HolderPlace spool_holder_place(uint32_t number) {
    uint32_t chunk = 31 - (uint32_t)__builtin_clz(number / SPOOL_FIRST_HOLDERS + 1);
    return (HolderPlace){chunk, number + SPOOL_FIRST_HOLDERS - (SPOOL_FIRST_HOLDERS << chunk)};
}

/* For the writer alone. A slot is an offset in the spool, divided by 8; or 0. */
typedef struct SpoolHolderIndex {
    uint32_t mask, count, slots[];
} SpoolHolderIndex;

#define SPOOL_THREAD_NAME_WORDS 8

/* One thread's tree, or, past the cap on threads, that of several threads in turn. */
#define SPOOL_LONGEST_STEPS 8

typedef struct SpoolStepMemory {
    int64_t level_bytes;              /* the process's, at the last step mark */
    int64_t net_bytes, largest_bytes; /* of the changes from one mark to the next */
    uint64_t rises;
} SpoolStepMemory;

/* The steps between one thread's marks, in ticks: record/marks.c keeps them. */
typedef struct SpoolSteps {
    uint64_t last_mark, last_epoch, implied;
    uint64_t count, sum;
    uint64_t longest[SPOOL_LONGEST_STEPS]; /* in descending order */
    SpoolStepMemory memory[SPOOL_SPACES];
} SpoolSteps;

typedef struct SpoolTree {
    SpoolNode root;
    uint64_t *event_at, *event_end;
    uint64_t last_end; /* of the latest span in the timeline */
    uint64_t *late_at; /* once the timeline is full: where the end of an earlier scope goes */
    SpoolChunk *first_chunk, *last_chunk;
    SpoolRingChunk *ring_chunk;
    struct SpoolTree *next;
    struct Recording *recording;
    SpoolNode *last_node;
    char *free_at, *free_end;
    size_t block_bytes;
    int64_t tid;
    uint64_t name[SPOOL_THREAD_NAME_WORDS]; /* text; words, since it changes under a reader */
    uint64_t users;
    uint64_t async_begun, async_ended;
    uint64_t foreign_ends, foreign_ends_seen;
    int64_t level_bytes[SPOOL_SPACES];
    struct FlatStack *flat;
    SpoolHolderIndex *holder_index;
    SpoolIncident incidents[INCIDENTS];
    uint32_t next_free; /* in Spool.free_trees */
    bool shared;        /* it was made past the cap on threads, so it is used again */
    SpoolSteps steps;
} SpoolTree;

typedef struct SpoolLevel {
    int64_t current_bytes, peak_bytes;
} SpoolLevel;

/* Gives the peak as it was just before. Both words change in one step, so that every change, on
 * whichever thread, is either before or after the peak. `level` is aligned to 16. */
static inline int64_t spool_level_add(SpoolLevel *level, int64_t bytes) {
    WordPair seen = {LOAD(level->current_bytes), LOAD(level->peak_bytes)}, next;
    do {
        next.first = (int64_t)((uint64_t)seen.first + (uint64_t)bytes);
        next.second = max_i64(seen.second, next.first);
    } while (!cpu_pair_swap_if(level, &seen, next));
    return seen.second;
}

/* What one call of a scope costs: the part that falls between its two reads of the clock, and so in
 * its own time, and the rest, which falls in its parent's. Both are 0 if it has not been measured.
 */
typedef struct SpoolCost {
    uint32_t inside, outside; /* in 1 / COST_UNITS_A_TICK ticks */
    uint32_t tried;
} SpoolCost;

/* There is a kind of cost for each style, and one for a call of an excluded function. */
enum { COST_EXCLUDED = STYLES, COST_KINDS, COST_UNITS_A_TICK = 256 };

typedef struct SpoolLimits {
    uint32_t paths, names, depth, threads;
    uint64_t timeline_bytes;
    uint64_t keep_last_ns; /* 0 to keep the first events */
} SpoolLimits;

/* model/device_coverage.h describes the measures that these become. */
typedef enum DeviceFigure {
    FIGURE_DEVICE_EVERY,
    FIGURE_SHORT_GRAPH_NODES,
    DEVICE_FIGURES
} DeviceFigure;

typedef struct Spool {
    uint64_t version; /* spool_version; written last */
    const struct Spool *self;
    uint64_t size_bytes;
    SpoolLimits limits;
    uint32_t mode;
    uint32_t bucket_mask;
    ProcessIdentity identity;
    char name[64], host[72], boot[40];
    int32_t rank;
    uint8_t ticks_are_ns; /* what a reader looks at is never a bool: it could hold anything */
    uint64_t read_ticks;  /* the cost of one read of the clock */
    int64_t epoch_ns;     /* at `start` */
    ClockPair start, made, end;
    uint64_t ended;     /* whether `end` is set */
    ClockPair released; /* when another process saw this one let go of the spool; or zero */
    const SpoolName *overflow_name;

    /* From here on, several threads write. */
    _Alignas(64) uint64_t used_bytes;
    uint64_t timeline_bytes, nodes, paths, names, threads;
    bool full;
    SpoolTree *trees;
    /* A stack of the shared trees that no thread has: the top one's offset / 8 in the lower half,
     * and in the upper a count of changes, so that a stale compare-and-swap fails. */
    uint64_t free_trees;
    uint64_t steps;     /* that have ended */
    uint64_t last_step; /* when the latest did */
    SpoolRing *ring;    /* or NULL */
    uint64_t device_figures[DEVICE_FIGURES];
    /* When the timeline began to lose events, in ticks; and the earliest start, in the raw clock's
     * nanoseconds, of device work that it has lost. Each is 0 until then. */
    uint64_t timeline_full, timeline_lost_work_ns;
    SpoolCost costs[COST_KINDS];
    const SpoolName *device_names; /* the models of the GPUs, a line each; or NULL */
    SpoolWarning *warnings;
    SpoolThreadName *thread_names;
    SpoolIncident incidents[INCIDENTS]; /* of threads that have no tree */
    _Alignas(64) SpoolLevel memory[SPOOL_SPACES];
    SpoolLevel tensors[SPOOL_SPACES]; /* the part of `memory` that PyTorch's tensors hold */
    uint8_t has_memory;
    uint8_t explicit_steps; /* the program has marked steps itself, so implied ones do not count */
    _Alignas(64) uint64_t holders; /* the highest number so far */
    uint64_t holder_bytes;         /* of the spool, that holders and their stacks take */
    uint64_t short_stacks;         /* allocations whose stack was shortened for lack of room */
    SpoolHolder *holder_chunks[SPOOL_HOLDER_BITS];
    _Alignas(64) SpoolName *buckets[];
} Spool;

/* Durations under 32 have a bucket each; above that an octave has 16. */
ALWAYS_INLINE uint64_t spool_bucket(uint64_t duration) {
    unsigned shift = 59 - (unsigned)__builtin_clzll(duration | 16);
    return (uint64_t)shift * 16 + (duration >> shift);
}

static inline uint64_t spool_bucket_middle(uint64_t bucket) {
    unsigned shift = bucket < 32 ? 0 : (unsigned)(bucket / 16 - 1);
    return ((bucket - (uint64_t)shift * 16) << shift) + ((UINT64_C(1) << shift) >> 1);
}

#define SPOOL_BUCKETS 960

#endif
