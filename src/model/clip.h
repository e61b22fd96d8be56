/* Cutting a profile down to windows of time. */
#ifndef MODEL_CLIP_H
#define MODEL_CLIP_H

#include "model/intervals.h"

/* Rebuilds the trees and the timeline from the events in `windows`, one set for each process.
 *
 * A call counts once if any of it is inside, with only that part of its time, so self times still
 * add up; in the timeline it has one event for each window. Device work is kept whole if its launch
 * is inside. False when memory runs out; the profile is then only fit to be freed. */
bool profile_clip(Profile *profile, const Intervals *windows);

#endif
