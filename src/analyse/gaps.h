/* When each device stood idle, and what the CPU was doing in the longest of those gaps. */
#ifndef ANALYSE_GAPS_H
#define ANALYSE_GAPS_H

#include "analyse/activity.h"

enum { LONGEST_GAPS = 3 };

typedef struct Gap {
    Interval time;
    NodeId scope; /* the call path that best accounts for it; NODE_NONE if none ran for a quarter of
                     it */
    int64_t scope_ns; /* how much of it that path ran for */
} Gap;

typedef struct DeviceIdle {
    int64_t idle_ns;
    Gap longest[LONGEST_GAPS]; /* longest first */
    size_t count;
} DeviceIdle;

/* An array in the order of `devices`, which the caller frees. Time between the work of one session
 * or window and that of the next is not idle. NULL when memory runs out. */
DeviceIdle *gaps_find(const Profile *profile, const Devices *devices);

#endif
