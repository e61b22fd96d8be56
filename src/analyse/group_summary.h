/* Figures by name for groups of threads, such as processes or ranks. */
#ifndef ANALYSE_GROUP_SUMMARY_H
#define ANALYSE_GROUP_SUMMARY_H

#include "model/summary.h"

#define GROUP_NONE UINT32_MAX

/* Visits once each group that has a thread, with its number in place of a thread's. `group_of` is
 * by thread: below `group_count`, or GROUP_NONE. Only unfinished groups are held in memory. */
bool profile_each_group(const Profile *profile, const uint32_t *group_of, size_t group_count,
                        SummaryVisitor *visit, void *context);

#endif
