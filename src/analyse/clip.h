/* Cutting a profile down to windows of time. */
#ifndef ANALYSE_CLIP_H
#define ANALYSE_CLIP_H

#include "model/intervals.h"

/* Rebuilds the trees and the timeline from the events in `windows`, one set for each process.
 *
 * A call counts once for each window that it meets, with only that part of its time, so self
 * times still add up and figures agree with events. Device work is kept whole if its launch
 * is inside. False when memory runs out; the profile is then only fit to be freed. */
bool profile_clip(Profile *profile, const Intervals *windows);

#endif
