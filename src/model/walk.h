/* Depth-first order over a profile's trees, without recursion. */
#ifndef MODEL_WALK_H
#define MODEL_WALK_H

#include "model/profile.h"

/* Arrays by node id. Children are linked in the order of their ids. */
typedef struct TreeLinks {
    NodeId *first_child, *next_sibling;
} TreeLinks;

/* False when memory runs out. */
bool links_build(TreeLinks *links, const Profile *profile);
void links_free(TreeLinks *links);

/* An array by node id, which the caller frees: true where a CPU span above the node has its name.
 * Totals by name leave such nodes out. NULL when memory runs out. */
bool *profile_recursive_nodes(const Profile *profile);
/* The same where rows are told apart by more than names. `row_of` is by node id, and each of its
 * values is below `row_count`; NULL stands for the names. */
bool *profile_recursive_rows(const Profile *profile, const uint32_t *row_of, size_t row_count);

#endif
