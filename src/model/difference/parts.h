/* What the files of profile_difference share. */
#ifndef MODEL_DIFFERENCE_PARTS_H
#define MODEL_DIFFERENCE_PARTS_H

#include "model/profile.h"

/* Each array translates positions in one profile to those in another. */
typedef struct Difference {
    Profile *later, *result;
    const Profile *earlier;
    bool last;
    struct {
        NameId *names;
        uint32_t *processes, *threads;
        NodeId *nodes;
    } to_later, to_result; /* from `earlier`, and from `later`; UINT32_MAX for what is left out */
    Node *changes;         /* by node of `later`, and with its names */
    Timeline events;       /* the new ones, with the nodes and processes of `later` */
} Difference;

/* The key with each name replaced by its entry in `names`. */
static inline NodeKey key_translate(NodeKey key, const NameId *names) {
    key.name = names[key.name];
    key.shapes = names[key.shapes];
    key.origin = names[key.origin];
    key.arguments = names[key.arguments];
    return key;
}

static inline bool holds_samples(const Profile *profile) {
    return profile->is_stacks && profile->stacks_kind != STACKS_HEAP;
}

/* Each of these gives false when memory runs out. */

/* Fills in difference->to_later. */
bool snapshots_match(Difference *difference);

/* Fills in the figures of `change`, and raises those of `later` that are below `earlier`'s. Both
 * nodes use the same names. `raised_ns` is how much the node's children were raised; it comes back
 * as how much this one was. */
bool node_difference(Node *change, Node *later, const Node *earlier, bool last, int64_t *raised_ns);
bool node_is_blank(const Node *node);

/* For stacks of samples. `before` has the earlier figures, by node of `later`. */
bool moved_samples_return(Profile *later, const Node *before);

/* Fills in difference->events. */
bool events_difference(Difference *difference);

#endif
