/* What XLA says the same way in its Chrome traces and in its XSpace files. */
#ifndef IMPORT_WRITERS_XLA_H
#define IMPORT_WRITERS_XLA_H

#include "import/fold/event.h"

/* Sets a copy's bytes, and whether it is pageable, from its memcpy_details. */
void xla_copy_details_read(Text details, TraceEvent *event);

#endif
