/* What a timeline says about devices and steps. Without events both lists are empty. */
#ifndef ANALYSE_ACTIVITY_H
#define ANALYSE_ACTIVITY_H

#include "model/intervals.h"

typedef enum WorkClass { WORK_COMPUTE, WORK_COMMUNICATION, WORK_COPY, WORK_CLASSES } WorkClass;

/* Who uses a device: a rank on its host, or else a process that has no rank. Users sort by rank. */
static inline uint64_t device_user(const Profile *profile, uint32_t process) {
    const Process *own = &profile->processes.items[process];
    return own->rank == RANK_NONE ? process : ((uint64_t)(uint32_t)own->rank + 1) << 32 | own->host;
}

/* One device, as one user used it. */
typedef struct DeviceActivity {
    uint64_t user;
    uint32_t process, device; /* the first of the user's processes with work on it */
    Intervals busy;           /* the union of its work; never empty */
    Intervals by_class[WORK_CLASSES];
} DeviceActivity;

typedef VEC(DeviceActivity) Devices;

/* Fills an empty list, ordered by user and device. `communication` is the pattern of
 * --communication, or NULL. False when memory runs out. */
bool devices_build(Devices *devices, const Profile *profile, const char *communication);
void devices_free(Devices *devices);

typedef struct StepTime {
    StepEvent event;
    int64_t median_ns; /* of its process's steps */
    int outlier;       /* 1 if far slower than those, -1 if far faster, else 0 */
    bool untraced;     /* its device work is unknown: see model/device_coverage.h */
} StepTime;

typedef VEC(StepTime) StepTimes;

/* Fills an empty list, ordered by process and start, which the caller frees with vec_free. False
 * when memory runs out. */
bool steps_build(StepTimes *steps, const Profile *profile);

/* The position of the process's step in which the instant lies, or SIZE_MAX. */
size_t steps_find(const StepTimes *steps, uint32_t process, int64_t time_ns);

static inline Interval step_time(const StepEvent *step) {
    return (Interval){step->start_ns, step->start_ns + step->duration_ns};
}

#endif
