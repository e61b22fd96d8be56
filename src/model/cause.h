/* Links from work on one thread to the scope on another thread that caused it.
 *
 * A node names its cause by the hash of that scope's path. The hash is made of names and shapes
 * only, so it holds through saving, merging and cutting to a window. It is written at the end of
 * NodeKey.arguments, after CAUSE_MARK, which keeps calls with different causes in different nodes.
 * The path of a node that has a cause goes on from its cause's path, not from its parent's. */
#ifndef MODEL_CAUSE_H
#define MODEL_CAUSE_H

#include "model/measure.h"

#define CAUSE_MARK '\x1E'

/* The hash of the empty path. Files hold these hashes, so their method is permanent. */
#define PATH_HASH_ROOT UINT64_C(0xCBF29CE484222325)

/* Of a scope: the time that its own thread spent on its share of the OpenMP regions in it. */
extern const Measure measure_own_share;

/* What one node adds to a path, and the hash of a path with that added. */
uint64_t path_step(const Profile *profile, NameId name, NameId shapes);
uint64_t path_extend(uint64_t path, uint64_t step);

/* The hash of one node's path, found by walking up. False when memory runs out. */
bool node_path(const Profile *profile, NodeId id, uint64_t *path);

/* The arguments with a cause added. NAME_NONE when memory runs out. */
NameId arguments_with_cause(Profile *profile, NameId arguments, uint64_t path);

/* Sets `*causes` to an array by node id, which the caller frees: each node's cause, or NODE_NONE if
 * it has none in the profile. `*causes` is NULL if no node names one. False when memory runs out.
 */
bool profile_causes(const Profile *profile, NodeId **causes);

#endif
