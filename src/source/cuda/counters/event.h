/* From a name to an event of a catalogue, and back. */
#ifndef SOURCE_CUDA_COUNTERS_EVENT_H
#define SOURCE_CUDA_COUNTERS_EVENT_H

#include "source/cuda/counters/catalogue.h"

/* Fills in the default stat and device, and sets both flags. An error gives the valid choices. */
bool event_find(const Catalogue *catalogue, const EventName *name, sctab_event *event,
                Error *error);

/* Decodes an id, and checks it against the catalogue as far as its flags claim. */
bool event_of_id(const Catalogue *catalogue, uint32_t id, sctab_event *event, Error *error);

/* These take an event of the catalogue. PAPI's spelling has no prefix, and the qualifiers of
 * qlmask. NVIDIA's has the default stat if the event's does not suit. */
EventText event_papi_name(const Catalogue *catalogue, const sctab_event *event);
EventText event_metric(const Catalogue *catalogue, const sctab_event *event);

/* The next of a name's stats, then of its devices. False after the last. */
bool event_next_qualifier(const Catalogue *catalogue, sctab_event *event);

#endif
