/* The spool as release 1.0 writes it. Programs that were linked statically with that release write
 * this for ever, so nothing here may change. record/spool.h explains the fields. A pointer is a
 * `const void *`, since it is the writer's address and must not be followed. */
#ifndef COLLECT_SPOOL_1_0_LAYOUT_H
#define COLLECT_SPOOL_1_0_LAYOUT_H

#include "record/spool.h"

#define OLD_SPOOL_VERSION UINT64_C(0x316C6F6F70736373)

/* Today's value for each of the release's. */
static const Style old_styles[] = {STYLE_BLOCK,    STYLE_API,  STYLE_PAIR,   STYLE_RANGE,
                                   STYLE_FUNCTION, STYLE_MARK, STYLE_STEP,   STYLE_ASYNC,
                                   STYLE_KERNEL,   STYLE_COPY, STYLE_MEMSET, STYLE_ROOT};
static const Incident old_incidents[] = {
    INCIDENT_EXTRA_END,   INCIDENT_MISSING_END,     INCIDENT_LATE_END,     INCIDENT_FOREIGN_END,
    INCIDENT_THREAD_EXIT, INCIDENT_BEFORE_START,    INCIDENT_PAUSED,       INCIDENT_REENTERED,
    INCIDENT_CLONED,      INCIDENT_NULL_NAME,       INCIDENT_LONG_NAME,    INCIDENT_DEPTH_CAP,
    INCIDENT_PATH_CAP,    INCIDENT_NAME_CAP,        INCIDENT_FLAT_CALL,    INCIDENT_TIMELINE_CAP,
    INCIDENT_SPOOL_FULL,  INCIDENT_STATISTICS_LOST, INCIDENT_BAD_ARGUMENT, INCIDENT_WORK_UNTIMED};

typedef struct OldIncident {
    uint64_t count;
    const void *first;
} OldIncident;

typedef struct OldMemory {
    int64_t net_bytes, allocated_bytes, peak_bytes;
    uint64_t writers_own[3];
} OldMemory;

typedef struct OldWork {
    const void *owner;
    uint64_t device, moved_bytes;
    void *counters;
} OldWork;

typedef struct OldShift {
    uint64_t total, pieces, flat, open;
} OldShift;

typedef struct OldNode {
    uint64_t key;
    const void *children;
    uint32_t mask, mode;
    const void *parent;
    uint64_t guard, start, total, calls;
    uint64_t latest, min, range, counts_origin, squares[2], event_tag;
    void *histogram;
    uint64_t frame[3];
    const void *shift, *next, *tree, *name;
    uint64_t closer, skipped, folded_calls, foreign_end;
    const void *memory, *work;
    uint64_t cut_calls;
    uint32_t number, depth, child_count;
    uint8_t style, overflow, flat;
} __attribute__((aligned(64))) OldNode;

typedef struct OldTree {
    OldNode root;
    uint64_t event_at, event_end, last_end;
    void *first_chunk, *last_chunk;
    const void *next;
    uint64_t next_shared, recording, last_node, free_at, free_end, block_bytes;
    int64_t tid;
    uint64_t name[8];
    uint64_t users, async_begun, async_ended;
    uint64_t foreign_ends, foreign_ends_seen, level_bytes[2], flat;
    OldIncident incidents[COUNT_OF(old_incidents)];
} OldTree;

typedef struct OldClockPair {
    uint64_t ticks, raw_ns;
} OldClockPair;

typedef struct OldSpool {
    uint64_t version;
    const void *self;
    uint64_t size_bytes;
    uint32_t max_paths, max_names, max_depth, max_threads;
    uint64_t max_timeline_bytes;
    uint32_t mode, bucket_mask;
    int64_t pid;
    uint64_t born;
    char name[64], host[72], boot[40];
    int32_t rank;
    uint8_t ticks_are_ns;
    uint64_t read_ticks;
    int64_t epoch_ns;
    OldClockPair start, made, end;
    uint64_t ended;
    OldClockPair released;
    const void *overflow_name;
    _Alignas(64) uint64_t used_bytes;
    uint64_t timeline_bytes, nodes, paths, names, threads;
    uint8_t full;
    void *trees, *shared_trees, *warnings, *thread_names;
    OldIncident incidents[COUNT_OF(old_incidents)];
    _Alignas(64) int64_t memory[2][2]; /* for each space: current and peak bytes */
    uint8_t has_memory;
} OldSpool;

/* The rest is read where it lies, as today's types. Whoever must change one of these adds its old
 * form above, and converts it in spool_1_0.c. */
#define AS_RELEASED(condition) _Static_assert(condition, "release 1.0 wrote this otherwise")
#define AT(type, field, offset) (offsetof(type, field) == (offset))
AS_RELEASED(AT(SpoolName, length, 16) && AT(SpoolName, text, 24));
AS_RELEASED(AT(SpoolHistogram, first, 0) && AT(SpoolHistogram, counts, 8) && SPOOL_BUCKETS == 960);
AS_RELEASED(AT(SpoolChunk, count, 8) && AT(SpoolChunk, words, 16));
AS_RELEASED(sizeof(SpoolWarning) == 32 && AT(SpoolWarning, count, 8) && AT(SpoolWarning, code, 16));
AS_RELEASED(sizeof(SpoolThreadName) == 24 && AT(SpoolThreadName, tid, 8));
AS_RELEASED(sizeof(SpoolCounter) == 48 && AT(SpoolCounter, metric, 8) &&
            AT(SpoolCounter, launches, 16) && AT(SpoolCounter, sum_bits, 32));
AS_RELEASED(EVENT_SPAN == 1 && EVENT_LONG == 2 && EVENT_WORK == 3 && EVENT_MEMORY == 4 &&
            EVENT_PIECE == 5);
AS_RELEASED(EVENT_SMALL_BITS == 38 && EVENT_GAP_BITS == 21 && EVENT_DURATION_BITS == 20);
AS_RELEASED(SPOOL_NODE_BITS == 22 && SPOOL_SPACES == 2 && SPOOL_THREAD_NAME_WORDS == 8);
AS_RELEASED(MODE_TIMELINE == 1 && MODE_NO_STATISTICS == 2);
#undef AT
#undef AS_RELEASED

#endif
