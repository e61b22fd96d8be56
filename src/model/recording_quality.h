/* Measures that say how far a live recording can be trusted. */
#ifndef MODEL_RECORDING_QUALITY_H
#define MODEL_RECORDING_QUALITY_H

#include "model/measure.h"

typedef enum HookKind {
    HOOKS_FUNCTION,   /* of -finstrument-functions */
    HOOKS_EXCLUDED,   /* the same, of functions that --exclude leaves out */
    HOOKS_SCOPE,      /* of the program's own scopes */
    HOOKS_NVTX,       /* of pushed ranges */
    HOOKS_ALLOCATION, /* of --memory */
    HOOKS_OTHER,      /* of calls into a runtime, of operators, and so on */
    HOOK_KINDS
} HookKind;

/* The estimated time in each kind of hook. A scope carries the whole cost of its own calls, part of
 * which falls in its parent, and that of the excluded calls and allocations directly inside it. */
extern const Measure hook_measures[HOOK_KINDS];

/* On a root: the time, since the epoch, from which its process's timeline lacks events. */
extern const Measure measure_timeline_full;

/* That time for one process; INT64_MAX if its timeline is not known to have filled. */
int64_t timeline_full_ns(const Profile *profile, uint32_t process);

#endif
