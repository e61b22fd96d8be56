/* Finding the nn.Module that a span belongs to. */
#ifndef IMPORT_FOLD_MODULES_H
#define IMPORT_FOLD_MODULES_H

#include "import/fold/trace.h"

/* Gives module frames and backward functions types that have an origin. Spans must still be where
 * they were stored. A second call does nothing. False when memory runs out. */
bool modules_assign(Trace *trace);

#endif
