/* The figures behind rows. A view decides which nodes share an entry; tally_to_table then makes
 * rows of only the entries that are shown. */
#ifndef VIEW_TALLY_H
#define VIEW_TALLY_H

#include "analyse/flops/flops.h"
#include "view/table.h"
#include "view/tally/device_times.h"
#include "view/tally/frames.h"

typedef uint32_t EntryId;
#define ENTRY_NONE UINT32_MAX

#define UNATTRIBUTED_NAME "[unattributed]"

/* Nodes of one name but of different kinds here never share a row. */
typedef enum EntryKind {
    ENTRY_SCOPE,
    ENTRY_ANNOTATION, /* apart from scopes only under PyTorch's rules */
    ENTRY_ASYNC,
    ENTRY_MARK,
    ENTRY_WORK,
    ENTRY_DEVICE_ANNOTATION,
    ENTRY_UNATTRIBUTED,
    ENTRY_TOP_LEVEL, /* the caller of what nothing called */
    ENTRY_THREAD,
    ENTRY_PROCESS,
    ENTRY_KINDS
} EntryKind;

typedef struct EntryKey {
    EntryId parent;    /* the row that this one is indented under; always a lower id */
    NameId name;       /* the profile's; for a thread or process, its position */
    NameId shapes;     /* NAME_EMPTY unless rows are grouped by shape */
    NameId stack;      /* in Tally.stacks */
    uint32_t kind;     /* an EntryKind */
    uint32_t function; /* in a profile of stacks: see Frames.function_of */
} EntryKey;

typedef struct EntryMemory {
    int64_t self_net_bytes, net_bytes, allocated_bytes, peak_bytes;
} EntryMemory;

/* What only some reports need. */
typedef struct EntryDetail {
    Node work; /* the device work that the row is, or itself launched: counters and bytes */
    Timing timing;
    EntryMemory memory[MEMORY_SPACES];
    Arithmetic arithmetic;
} EntryDetail;

typedef struct TallyEntry {
    EntryKey key;
    uint32_t open_calls;
    NameId origin;     /* of a sampled row: its costliest line, once the rows are made */
    bool owns_replays; /* it has work of graph replays, which are no calls of its own */
    uint64_t calls;
    int64_t self_ns, total_ns, self_device_ns, device_total_ns, overhead_ns;
    EntryDetail *detail; /* in the tally's arena, or NULL */
    int64_t *measures;   /* likewise; by position in the table of measures.c */
} TallyEntry;

typedef struct SubtreeMemory {
    int64_t net_bytes[MEMORY_SPACES], allocated_bytes[MEMORY_SPACES];
} SubtreeMemory;

#define MEASURE_COLUMNS_MAX 32
#define MEASURE_ABSENT INT64_MIN

/* One measure column's values by node id: the node's own, and with its children's if the column
 * includes those. */
typedef struct NodeValues {
    const int64_t *own, *shown;
} NodeValues;

/* Like a table, a tally needs no checks while it is filled: `failed` says that memory ran out. */
typedef struct Tally {
    const Profile *profile;
    ReportOptions options; /* the caller's, with the columns that --sort implies */
    VEC(TallyEntry) entries;
    int64_t cpu_ns, device_ns, unattributed_ns, wall_ns; /* of the whole profile */
    bool has_host_memory, has_device_memory, has_moved_bytes;
    bool some_steps_untraced; /* so a scope's calls and its device time cover different steps */
    NameId replays_measure;   /* of measure_owns_replays, or NAME_NONE */
    Names stacks;
    const char **labels; /* of threads or processes, by position; the view's */
    /* What the view says of its entries. */
    bool nested;      /* they have parents */
    bool share_limit; /* --limit is shared evenly among the top rows' children */
    bool only_work;   /* all are device work, so people need no CPU columns */
    bool first_seen;  /* without --sort they stay in their order */
    bool by_thread, by_stack;
    bool of_one_name; /* they are one name's callers or callees */
    bool by_caller;   /* nodes are added under the keys of their parents */
    bool summarised;  /* they come from summaries, which hold only calls and times */
    /* Arrays by node id; each is NULL where nothing needs it. */
    bool *recursive;
    DeviceTimes device;
    SubtreeMemory *memory_below;
    NodeValues measures[MEASURE_COLUMNS_MAX];
    Flops flops;    /* its `nodes` are NULL without --columns flops */
    Frames *frames; /* only for a profile of stacks */
    Index index;
    Arena arena;
    bool failed;
} Tally;

/* With `by_name`, nested calls of a name may share an entry, so the recursion rule applies. */
void tally_open(Tally *tally, const Profile *profile, const ReportOptions *options, bool by_name);
void tally_free(Tally *tally);

/* The key of a node's own row, at the top level. */
EntryKey tally_key(const Tally *tally, NodeId node);
EntryId tally_find(const Tally *tally, EntryKey key);
/* Finds or makes an entry, which moves the others. ENTRY_NONE only when memory runs out. */
EntryId tally_entry(Tally *tally, EntryKey key);
/* Adds a node's figures to the entry with this key, and gives that. */
EntryId tally_add(Tally *tally, EntryKey key, NodeId id);
/* For a row of subtotals: adds what a node itself allocated and freed, to self and total alike. */
void tally_add_own_memory(Tally *tally, EntryId entry, const NodeExtra *extra);
/* Room for an `entry_of` array, which lasts as long as the tally; or NULL. */
EntryId *tally_node_map(Tally *tally);
/* Adds a node to the entry with this key. But device work goes to its owner's entry, or else to
 * [unattributed] under key.parent. `entry_of` is by node id; nodes are placed in that order. */
void tally_place(Tally *tally, NodeId id, EntryKey key, EntryId *entry_of);

static inline bool tally_is_of_waits(const Tally *tally) {
    return tally->profile->is_stacks && tally->profile->stacks_kind == STACKS_WAIT;
}

const char *tally_name(const Tally *tally, const TallyEntry *entry);

/* Adds the columns, the shown rows, the totals and the notes, and frees the tally. */
bool tally_to_table(Tally *tally, Table *table, Error *error);

#endif
