/* Asking Python to report each call and return. Both need the GIL, and may be repeated. */
#ifndef SOURCE_PYTHON_EVENTS_H
#define SOURCE_PYTHON_EVENTS_H

#include <stdbool.h>

/* False if other tools have taken every way of doing so. */
bool python_events_start(void);
void python_events_stop(void);

#endif
