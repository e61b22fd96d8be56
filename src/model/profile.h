/* The one model: a calling-context tree for each thread. The recorder, the importers and the .sctab
 * reader build it; views read it. One thread at a time may change a profile.
 *
 * Trees may be millions of levels deep, so nothing that walks them recurses. A parent's id is lower
 * than its children's: a backward pass sums subtrees, and model/walk.h goes depth first. */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include "base/error.h"
#include "model/timeline.h"

#define RANK_NONE (-1)

typedef struct Interval {
    int64_t start_ns, end_ns;
} Interval;

typedef struct MemoryLevel {
    int64_t current_bytes, peak_bytes;
} MemoryLevel;

typedef struct Process {
    NameId name, host;
    int64_t pid;
    int32_t rank;
    Interval life;
    MemoryLevel memory[MEMORY_SPACES];
    /* Not 0 where the profile holds one interval of the process's life, as from `run --every`. All
     * of its intervals have the same number, and a merge makes one process of them again. */
    uint64_t series;
    /* Not 0 where its earlier events were let go, as by `run --keep-last`: the timeline begins
     * here, while the trees cover all of its life. */
    int64_t events_from_ns;
} Process;

typedef struct Thread {
    uint32_t process;
    NameId name;
    int64_t tid;
    NodeId root; /* NODE_NONE once a merge has moved the tree to the pool */
    /* What then remains of it, owned; model/summary.h reads it. */
    uint8_t *summary;
    size_t summary_bytes;
} Thread;

/* Something dropped, repaired or capped. The message reads well after "COUNT x ". */
typedef struct Warning {
    NameId code, message;
    uint64_t count;
} Warning;

/* The `thread` of nodes in the pool: the tree that a large merge adds all threads' trees to. */
#define THREAD_POOL UINT32_MAX

/* See model/stacks.h. The numbers are stored in .sctab files. */
typedef enum StacksKind {
    STACKS_CPU,  /* samples of threads that ran */
    STACKS_WAIT, /* samples of threads that were blocked */
    STACKS_HEAP, /* where memory was allocated */
    STACKS_KINDS
} StacksKind;

typedef struct Profile {
    Names names;
    VEC(Interval) sessions; /* wall time is the length of their union */
    VEC(Process) processes;
    VEC(Thread) threads;
    VEC(Node) nodes;
    VEC(Warning) warnings;
    Timeline timeline;
    struct Profile *stacks[STACKS_KINDS]; /* each owned, or NULL */
    StacksKind stacks_kind;               /* if `is_stacks` */
    bool is_stacks;                       /* it is one of another profile's `stacks` */
    NodeId pool;                          /* the pool's root, or NODE_NONE */
    bool has_memory;                      /* an allocation or a free was seen */
    bool pytorch_rules;     /* folded under --compat pytorch; such a profile is not saved */
    bool counters_replayed; /* kernels ran several times for their counters, which distorts times */
    bool never_pooled;      /* merges into it leave each thread its own tree, however large */
    Index node_index;       /* of the first `indexed_nodes` nodes; profile_node keeps it */
    size_t indexed_nodes;
} Profile;

/* NULL when memory runs out. */
Profile *profile_new(void);
void profile_free(Profile *profile);

/* Each gives the new position, or UINT32_MAX when memory runs out or a name is NAME_NONE. A thread
 * gets its root. */
uint32_t profile_add_process(Profile *profile, Process process);
uint32_t profile_add_thread(Profile *profile, uint32_t process, int64_t tid, NameId name);

/* Finds or makes a node. NODE_NONE when memory runs out, or if the key holds NODE_NONE or
 * NAME_NONE. Making one moves the others. */
NodeId profile_node(Profile *profile, NodeKey key);
/* Makes a node without looking for one with the same key. */
NodeId profile_append_node(Profile *profile, NodeKey key, uint32_t thread);

/* Adds to the count of `code`, a snake_case word that scripts rely on. A count of 0 adds nothing.
 * The first message for a code is kept. False when memory runs out. */
bool profile_warn(Profile *profile, const char *code, uint64_t count, const char *format, ...)
    PRINTF_LIKE(4);

bool profile_has_warning(const Profile *profile, const char *code);

int64_t profile_wall_ns(const Profile *profile);

static inline const char *profile_text(const Profile *profile, NameId name) {
    return names_text(&profile->names, name);
}

#endif
