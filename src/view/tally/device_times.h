/* Each node's Self CUDA and CUDA total, from which every view and export takes them. */
#ifndef VIEW_DEVICE_TIMES_H
#define VIEW_DEVICE_TIMES_H

#include "model/profile.h"
#include "view/options.h"

/* Arrays by node id, both NULL where the profile has no device work. Device work has its own
 * duration in both, a span the work that it owns, and a root what is unattributed. */
typedef struct DeviceTimes {
    int64_t *self_ns, *total_ns;
} DeviceTimes;

/* False when memory runs out. */
bool device_times_build(DeviceTimes *times, const Profile *profile, const ReportOptions *options);
void device_times_free(DeviceTimes *times);

#endif
