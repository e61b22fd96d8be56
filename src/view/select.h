/* Naming threads and processes, and --thread. */
#ifndef VIEW_SELECT_H
#define VIEW_SELECT_H

#include "model/profile.h"
#include "view/table.h"

/* Such as "worker (tid 12, rank 3)" and "python (pid 10, rank 3)". NULL when memory runs out. */
const char *thread_label(const Profile *profile, uint32_t position, Arena *arena);
const char *process_label(const Profile *profile, uint32_t position, Arena *arena);

/* What follows the name of a device or a step where there are several processes. */
const char *process_suffix(Table *table, const Process *process);

/* A copy with only the threads that have this id, or whose label fits this pattern; all for NULL.
 */
Profile *threads_select(const Profile *profile, const char *pattern, Error *error);

/* A copy of all threads, with the same node ids, but with no events other than steps. */
Profile *profile_copy_figures(const Profile *profile, Error *error);

#endif
