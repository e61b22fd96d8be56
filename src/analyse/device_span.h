/* Elapsed device time, gaps included: the figures of --device-time span. */
#ifndef ANALYSE_DEVICE_SPAN_H
#define ANALYSE_DEVICE_SPAN_H

#include "model/profile.h"

/* Sets two arrays by node id from the timeline, leaving the entries of device work itself alone. A
 * call's total runs from the first start to the last end of the work under it; its self time is
 * what its children's spans leave uncovered, less any wait in which its stream ran other work or
 * another call was waiting. So the self times of one stream never add up to more than wall time.
 * A root has the summed work that has no owner. False
 * when memory runs out. */
bool profile_device_spans(const Profile *profile, int64_t *self_ns, int64_t *total_ns);

#endif
