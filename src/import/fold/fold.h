/* Folding a trace's events into its profile's trees. */
#ifndef IMPORT_FOLD_FOLD_H
#define IMPORT_FOLD_FOLD_H

#include "import/fold/trace.h"

/* Uses the events up. False when memory runs out. */
bool trace_fold(Trace *trace, bool keep_events);

#endif
