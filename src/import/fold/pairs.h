/* Making spans of the events that come in two halves. */
#ifndef IMPORT_FOLD_PAIRS_H
#define IMPORT_FOLD_PAIRS_H

#include "import/fold/trace.h"

/* Gives each begin's span its duration, and makes a record of each async pair. A second call does
 * nothing. False when memory runs out. */
bool pairs_match(Trace *trace);

#endif
