/* Hardware counter values in an event's arguments. Both give false when memory runs out. */
#ifndef IMPORT_CHROME_COUNTERS_H
#define IMPORT_CHROME_COUNTERS_H

#include "import/fold/trace.h"

/* Adds to `readings` those of a PyTorch counter range, given its arguments from their `{` on. */
bool readings_add(Trace *trace, Text arguments);

/* Adds to `counter_sums` the object that --format chrome writes on one kernel of a call path. A
 * sum that makes no sense has no launches. */
bool readings_add_sums(Trace *trace, Text sums);

#endif
