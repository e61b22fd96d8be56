/* Sampled stacks of OpenMP workers, moved under the calls that began their regions.
 *
 * A compiler turns a region's body into a function, which the runtime calls on every thread of the
 * team. On a worker only the runtime and the C library are above that function. On the thread that
 * began the region, the program's own calls are. So a worker's samples go where that thread ran the
 * same function; if it did so on several paths, they are shared out by its time on each. */
#ifndef ANALYSE_OPENMP_STACKS_H
#define ANALYSE_OPENMP_STACKS_H

#include "model/profile.h"

/* Points stacks->nodes at new nodes in `arena`, and leaves the old ones as they are. Both functions
 * give false when memory runs out. */
bool openmp_stacks_move(Profile *stacks, Arena *arena);

/* The time that would move, and that of all samples. */
bool openmp_stacks_weigh(const Profile *stacks, int64_t *moved_ns, int64_t *all_ns);

#endif
