/* The habits of the programs that write traces, whatever the file format.
 *
 * Only PyTorch's Kineto says by category which events are device work. Other writers say it by the
 * names of their processes and threads, repeat the same work on summary tracks, and tie it to its
 * launch in ways of their own. This folder turns all that into what the fold expects. */
#ifndef IMPORT_WRITERS_WRITERS_H
#define IMPORT_WRITERS_WRITERS_H

#include "import/fold/trace.h"

/* An importer calls this between its last trace_add and trace_fold. False when memory runs out. */
bool writers_apply(Trace *trace);

#endif
