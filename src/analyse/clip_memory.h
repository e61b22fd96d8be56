/* The memory figures of a profile that analyse/clip.h has cut down. */
#ifndef ANALYSE_CLIP_MEMORY_H
#define ANALYSE_CLIP_MEMORY_H

#include "model/profile.h"

/* Gives nodes that have no memory figures those of the timeline's events, and sets each process's
 * level, counted from zero. False when memory runs out. */
bool memory_recount(Profile *profile);

#endif
