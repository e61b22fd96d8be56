/* For code that moves a profile's nodes. */
#ifndef MODEL_RENUMBER_H
#define MODEL_RENUMBER_H

#include "model/profile.h"

/* Changes every reference to a node, and forgets the index. Moving the nodes is left to the caller.
 * The profile has no pool. */
static inline void references_renumber(Profile *profile, const NodeId *new_ids) {
    VEC_EACH (node, &profile->nodes)
        if (node->key.parent != NODE_NONE)
            node->key.parent = new_ids[node->key.parent];
    VEC_EACH (thread, &profile->threads)
        thread->root = new_ids[thread->root];
    VEC_EACH (span, &profile->timeline.spans)
        span->node = new_ids[span->node];
    VEC_EACH (work, &profile->timeline.work)
        work->node = new_ids[work->node];
    VEC_EACH (memory, &profile->timeline.memory)
        memory->node = new_ids[memory->node];
    VEC_EACH (wait, &profile->timeline.waits)
        wait->node = new_ids[wait->node];
    index_free(&profile->node_index);
    profile->indexed_nodes = 0;
}

#endif
