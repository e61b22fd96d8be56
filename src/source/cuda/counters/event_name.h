/* The grammar of a counter's name: [cuda:::]NAME[:stat=S][:device=N]. It needs no catalogue. */
#ifndef SOURCE_CUDA_COUNTERS_EVENT_NAME_H
#define SOURCE_CUDA_COUNTERS_EVENT_NAME_H

#include "source/cuda/counters/event_id.h"

#define EVENT_PREFIX "cuda:::"

/* Room for any name with its qualifiers; NVIDIA's longest is 150 characters. */
enum { EVENT_NAME_BYTES = 256 };

typedef struct EventName {
    char metric[EVENT_NAME_BYTES]; /* as written: it may hold a stat, in NVIDIA's way */
    int stat, device;              /* QUALIFIER_NONE where there is no such qualifier */
} EventName;

bool event_name_parse(const char *text, EventName *name, Error *error);

#endif
