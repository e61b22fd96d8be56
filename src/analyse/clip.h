/* Cutting a profile down to windows of time. */
#ifndef ANALYSE_CLIP_H
#define ANALYSE_CLIP_H

#include "model/intervals.h"

typedef struct ClipRequest {
    const Intervals *windows; /* one set for each process */
    const Timeline *events;   /* the profile's own, or those of the profile that it is a copy of */
    bool keep_events;         /* otherwise the profile is left with figures alone */
} ClipRequest;

/* Rebuilds the trees and the timeline from the events inside the windows.
 *
 * A call counts once for each window that it meets, with only that part of its time, so self
 * times still add up and figures agree with events. Device work is kept whole if its launch
 * is inside. Samples and other measures have no times, so they stay only if all events do.
 *
 * False when memory runs out; the profile is then only fit to be freed. */
bool profile_clip(Profile *profile, const ClipRequest *request);

#endif
