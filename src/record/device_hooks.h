/* What a device's source needs of the recorder for graphs, waits and steps. Any thread may call
 * these; they take no lock, and do nothing when no session records. */
#ifndef RECORD_DEVICE_HOOKS_H
#define RECORD_DEVICE_HOOKS_H

#include <scopetab/device.h>

#include "record/spool.h"

/* The end of a call path. A zeroed one is unknown. */
typedef struct CapturedScopes {
    uint64_t innermost; /* a token of the recording */
    uint32_t levels;    /* how many scopes, from that one outwards */
} CapturedScopes;

/* The calling thread's open scopes, without those that were already open at `start`. For example,
 * in serve > linear > addmm, after a start in serve > begin_capture, they are linear > addmm. */
CapturedScopes record_scopes_since(sctab_launch start);

/* Makes a launch's work belong to copies of `scopes` under the launch's own scope. The copies have
 * no calls and no CPU time. False, with the launch unchanged, if the scopes are unknown or are
 * those of an earlier recording. */
bool record_launch_extend(sctab_launch *launch, CapturedScopes scopes);

typedef struct DeviceWait {
    uint16_t kind; /* a WaitKind of base/vocabulary.h, or WAIT_EVENT_RECORDED */
    uint16_t device;
    uint32_t stream;
    uint64_t event; /* a wait is for the last recording of this event before it */
} DeviceWait;

/* Adds to the timeline. `call` is from sctab_device_launch, inside the call that asked. */
void record_wait(sctab_launch call, DeviceWait wait);

/* Replaces a figure of the whole process. 0 means that there is none. */
void record_device_figure(DeviceFigure figure, uint64_t value);
/* The models of the devices, a line each, from which a report knows their peaks. */
void record_device_names(const char *name);

/* `watcher`, unless it is NULL, is called just before each step ends, on the thread that ends it
 * and outside the recorder. */
typedef void StepWatcher(uint64_t next_step);
void record_watch_steps(StepWatcher *watcher);
/* For sctab_step: numbers the step, and calls the watcher. */
void record_step_ends(void);

#endif
