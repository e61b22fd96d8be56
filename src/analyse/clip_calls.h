/* The part of a clip that needs to know which calls were open: spans and memory. */
#ifndef ANALYSE_CLIP_CALLS_H
#define ANALYSE_CLIP_CALLS_H

#include "analyse/clip.h"

typedef struct Clip {
    Profile *profile;
    const ClipRequest *request;
    Node *nodes;   /* the new figures, by the old ids */
    Timeline kept; /* the new events */
    bool lost_any; /* an event was cut or left out */
} Clip;

/* Counts the spans, allocations and frees inside the windows, and sets the processes' memory
 * levels. Beyond what it keeps, it takes 8 bytes an event. False when memory runs out. */
bool clip_calls(Clip *clip);

#endif
