/* One call path of one thread, or the device work of one name that such a path launched. */
#ifndef MODEL_NODE_H
#define MODEL_NODE_H

#include "base/names.h"
#include "model/timing.h"

typedef uint32_t NodeId;
#define NODE_NONE UINT32_MAX

/* The numbers are stored in .sctab files. */
typedef enum NodeKind {
    NODE_ROOT = 0, /* one a thread; it has no name, calls or time */
    /* Spans of CPU time. Their self times add up to the session's CPU time. */
    NODE_SCOPE = 1,
    NODE_OPERATOR = 2,
    NODE_ANNOTATION = 3,
    NODE_PYTHON = 4,
    NODE_API = 5,      /* a call into a device runtime; it owns no device work */
    NODE_OVERFLOW = 6, /* stands for the scopes past a cap */
    /* Leaves with calls but no self time. */
    NODE_MARK = 7,  /* an instant */
    NODE_ASYNC = 8, /* a child of a root; total_ns is its spans' length */
    /* Device work: leaves whose total_ns is device time. The parent is the owner, or a root for
     * work that is unattributed. */
    NODE_KERNEL = 9,
    NODE_COPY = 10,
    NODE_MEMSET = 11,
    /* A child of a root, under --compat pytorch only: a row, but no part of any total. */
    NODE_DEVICE_ANNOTATION = 12,
    NODE_KINDS
} NodeKind;

static inline bool kind_is_cpu_span(NodeKind kind) {
    return kind >= NODE_SCOPE && kind <= NODE_OVERFLOW;
}

static inline bool kind_is_device_work(NodeKind kind) {
    return kind >= NODE_KERNEL && kind <= NODE_MEMSET;
}

typedef enum MemorySpace { MEMORY_HOST, MEMORY_DEVICE, MEMORY_SPACES } MemorySpace;

typedef struct NodeMemory {
    int64_t self_net_bytes;       /* allocated less freed, while this was the innermost span */
    int64_t self_allocated_bytes; /* allocated, likewise */
    int64_t peak_bytes; /* the highest net rise within any one call, descendants included */
} NodeMemory;

/* Counter values are decimal fixed point, so that their sums do not depend on the order. */
#define COUNTER_DECIMALS 9
#define COUNTER_SCALE 1000000000

/* One hardware counter over the measured launches of a device node. */
typedef struct CounterValue {
    /* An additive metric is `sum`; any other is `weighted` / `weight_ns`. Both are scaled. */
    Int128 sum, weighted;
    int64_t weight_ns; /* the launches' durations, each at least 1 */
    uint64_t launches;
    NameId metric; /* in NVIDIA's spelling */
} CounterValue;

/* The numbers of both are stored in .sctab files. */
typedef enum MeasureUnit { MEASURE_COUNT, MEASURE_NS, MEASURE_BYTES, MEASURE_UNITS } MeasureUnit;
typedef enum MeasureRule { MEASURE_SUM, MEASURE_MAX, MEASURE_MIN, MEASURE_RULES } MeasureRule;

/* A node's value of one measure: see model/measure.h. */
typedef struct MeasureValue {
    int64_t value;
    NameId name;
    uint16_t unit, rule;
} MeasureValue;

static inline int64_t measure_combine(MeasureRule rule, int64_t a, int64_t b) {
    return rule == MEASURE_MAX   ? max_i64(a, b)
           : rule == MEASURE_MIN ? min_i64(a, b)
                                 : add_i64(a, b);
}

/* What few nodes have. */
typedef struct NodeExtra {
    NodeMemory memory[MEMORY_SPACES]; /* on a root: what happened under no span */
    int64_t moved_bytes;              /* by a copy or memset */
    VEC(CounterValue) counters;
    VEC(MeasureValue) measures;
} NodeExtra;

typedef struct NodeKey {
    NodeId parent; /* always lower than the node's own id; NODE_NONE for a root */
    NameId name;
    NameId shapes;   /* NAME_EMPTY when there are none */
    uint16_t kind;   /* a NodeKind */
    uint16_t device; /* of device work; otherwise 0 */
    /* The last two tell siblings apart, but rows do not show them. Either may be NAME_EMPTY.
     *
     * Where the node comes from. A NODE_PYTHON node with an origin is a call of the nn.Module with
     * that path, as in "encoder.layers.3", and an operator with one is a backward function of that
     * module. In a profile of stacks it is the place of the code: see model/stacks.h. */
    NameId origin;
    /* An operator's inputs, beyond their shapes: the types with commas, a line feed, and for a
     * convolution the values with semicolons, as in "float,float,ScalarList\n;;[1, 1]". */
    NameId arguments;
} NodeKey;

typedef struct Node {
    NodeKey key;
    uint32_t thread;
    uint32_t open_calls;   /* of `calls`, those that had not ended; they count up to that moment */
    uint64_t calls;        /* every invocation */
    uint64_t redispatched; /* of `calls`, those that were the only child of the same operator */
    int64_t total_ns;      /* end less start, over every call */
    int64_t self_ns;       /* CPU spans only; negative only under --compat pytorch */
    int64_t overhead_ns;   /* how much of self_ns is estimated to be the recorder's own cost */
    NodeExtra *extra;      /* owned, or NULL */
    Timing timing;
} Node;

/* The node's extra part, made if need be. NULL when memory runs out. */
NodeExtra *node_extra(Node *node);

/* These give false when memory runs out. A value's name is one of the node's own profile. */
bool node_add_call(Node *node, int64_t total_ns, int64_t self_ns);
bool node_add_counter(Node *node, CounterValue value);
bool node_add_measure(Node *node, MeasureValue value);
/* NULL if the node has no value of the measure with this name. */
const MeasureValue *node_measure(const Node *node, NameId name);
/* Adds every figure. `names` maps the name ids of `from` to those of `into`, or is NULL. */
bool node_merge(Node *into, const Node *from, const NameId *names);
void node_free(Node *node);

/* One launch's reading. A value that is not finite or is beyond 10^18 gives no launches. */
CounterValue counter_reading(NameId metric, double value, int64_t duration_ns);
void counter_merge(CounterValue *into, const CounterValue *from);

#endif
