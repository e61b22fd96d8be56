/* Every way in which --compat pytorch differs from the default rules. Code tests the one rule that
 * it implements, never whether the rules are PyTorch's. Each flag is false by default. */
#ifndef MODEL_RULES_H
#define MODEL_RULES_H

#include "model/profile.h"

typedef struct Rules {
    /* Reading a trace. */
    bool drops_bookkeeping;     /* spans such as aten::is_leaf are left out */
    bool overhead_is_span;      /* the profiler's own costs are CPU time of a further thread */
    bool empties_tensor_lists;  /* the shape of a list of tensors is [] */
    bool out_of_memory_is_span; /* "[OutOfMemory]" is kept, and nested like a span */

    /* Nesting. */
    bool overlaps_count_whole; /* a span keeps its self time after a later one outlasts it */
    bool absorbs_only_child;   /* of any kind, if it has its parent's name; it gets no node */

    /* Device work. */
    bool only_operators_own_work;  /* and annotations by their id; never scopes or Python frames */
    bool external_id_comes_first;  /* where a trace has such ids, a launch's place does not count */
    bool waits_are_work;           /* so are the ranges that carry counters */
    bool keeps_device_annotations; /* as NODE_DEVICE_ANNOTATION */

    /* A span has the allocations of all threads between its start and end, and has no peak. */
    bool memory_by_time;

    /* Rows. */
    bool first_seen_order;       /* nodes and rows keep the order of their first calls */
    bool totals_count_recursion; /* a call inside one of the same name adds to the total again */
    bool annotations_apart;      /* an annotation does not share a row with an operator */
    bool work_beside_owners;     /* the ops view has rows of kernels, and no [unattributed] */
    bool pytorch_layout;         /* the ops view is printed as key_averages().table() prints it */
    uint64_t default_limit;      /* rows, in the formats for people */
} Rules;

const Rules *rules_choose(bool pytorch);

/* The rules that the profile's figures were made by. A .sctab file always has the default ones. */
static inline const Rules *profile_rules(const Profile *profile) {
    return rules_choose(profile->pytorch_rules);
}

#endif
