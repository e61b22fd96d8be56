/* The counters that a user asked for, from a list of names and presets with commas. */
#ifndef SOURCE_CUDA_COUNTERS_COUNTER_SET_H
#define SOURCE_CUDA_COUNTERS_COUNTER_SET_H

#include "source/cuda/counters/event.h"

typedef struct Counter {
    EventText metric; /* NVIDIA's spelling */
    uint32_t nameid;  /* in the catalogue that the list was read with */
    int device;       /* the only one to count on, or QUALIFIER_NONE for all that have it */
    bool from_preset; /* so a device may well lack it */
} Counter;

typedef VEC(Counter) CounterSet;

/* Adds each counter that the set lacks. Without a catalogue it only checks the grammar. The caller
 * frees the set, also after a failure. */
bool counter_set_add(CounterSet *set, const Catalogue *catalogue, const char *list, Error *error);

/* Adds what collection needs besides: the kernel's duration. It is the only time that a measured
 * kernel has, and the weight of its rates and ratios. */
bool counter_set_add_duration(CounterSet *set, const Catalogue *catalogue, Error *error);

/* Fills `metrics`, which has room for the whole set, with what to count on a device. Gives how
 * many. The texts are the set's. */
size_t counter_set_on_device(const CounterSet *set, const Catalogue *catalogue, uint32_t device,
                             const char **metrics);

/* How many passes the set needs on the device that needs most. */
bool counter_set_passes(const CounterSet *set, const Catalogue *catalogue, size_t *passes,
                        Error *error);

/* Checks a list as far as this machine allows: against its devices, which initialises the driver;
 * failing that, against every chip; without NVIDIA's library, for its grammar. */
bool counters_check(const char *list, Error *error);

#endif
