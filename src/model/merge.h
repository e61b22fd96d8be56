/* Adding profiles together. No figure depends on the order, or on merging in stages. */
#ifndef MODEL_MERGE_H
#define MODEL_MERGE_H

#include "model/profile.h"

/* Threads keep their own trees until a merge of several processes passes this many nodes. Then all
 * trees are added into the pool and each thread keeps a summary. Profiles with a timeline are never
 * pooled. */
#define MERGE_POOL_NODES 65536

/* Adds `from`, which stays the caller's. False when memory runs out; `into` is then only fit to be
 * freed. If only one side has a timeline, the events are dropped with a warning. Processes of the
 * same `series` become one, and so do their threads with the same id. */
bool profile_merge(Profile *into, const Profile *from, Error *error);

/* Adds a later session of the same process. Each profile has one process and no pool. Threads with
 * the same id become one. */
bool profile_continue(Profile *into, const Profile *from, Error *error);

#endif
