/* Hardware counter values in an event's arguments. */
#ifndef IMPORT_CHROME_COUNTERS_H
#define IMPORT_CHROME_COUNTERS_H

#include "import/chrome/event.h"
#include "import/fold/trace.h"

/* Stores the values of the batch's events in the trace, and points each event's `amount` at its
 * own. Before that, the `detail` of a PyTorch counter range is its arguments from their `{` on, and
 * that of a kernel is the object of sums that --format chrome writes. False when memory runs out.
 */
bool counters_store(Trace *trace, Batch *batch);

#endif
