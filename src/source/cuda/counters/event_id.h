/* The 32-bit event id: its fields, and the names of its stats. */
#ifndef SOURCE_CUDA_COUNTERS_EVENT_ID_H
#define SOURCE_CUDA_COUNTERS_EVENT_ID_H

#include <scopetab/counters.h>

#include "base/error.h"

enum { STAT_COUNT = SCTAB_STAT_RATIO + 1, DEVICE_LIMIT = 1 << SCTAB_DEVICE_WIDTH };

/* For a stat or a device that a name leaves open. */
#define QUALIFIER_NONE (-1)

extern const char *const stat_names[STAT_COUNT];

/* QUALIFIER_NONE unless the text is a stat's name. */
int stat_find(const char *text, size_t length);

/* As the public functions, without the check of `size`. */
bool event_encode(const sctab_event *event, uint32_t *id, Error *error);
bool event_decode(uint32_t id, sctab_event *event, Error *error);

#endif
