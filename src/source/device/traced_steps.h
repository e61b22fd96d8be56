/* Tracing a device in one step of N. Each step that ends untraced gets the mark UNTRACED_MARK, so
 * that any part of the profile can tell which steps its device figures cover. */
#ifndef SOURCE_DEVICE_TRACED_STEPS_H
#define SOURCE_DEVICE_TRACED_STEPS_H

#include "base/util.h"

/* Turns tracing on or off, and gives false if it must stay as it is for now. It is called at the
 * end of a step, by one thread at a time, and again for each further step that is not traced. */
typedef bool TracingSwitch(bool on);

/* Call it with tracing on. The current step is traced, and then each whose number is a multiple of
 * `every`. With 0 or 1 it does nothing. */
void traced_steps_start(uint64_t every, TracingSwitch *change);
/* Once it returns, the switch is no longer called. */
void traced_steps_stop(void);
/* The same for the child of a fork, with no lock. */
void traced_steps_forked(void);

#endif
