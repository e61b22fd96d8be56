/* What cuda.c drives: cupti/ in a build with the toolkit's headers, absent/ in one without. The
 * caller makes one call at a time, and flushes and stops only what started. */
#ifndef SOURCE_CUDA_BACKEND_H
#define SOURCE_CUDA_BACKEND_H

#include <scopetab/scopetab.h>

#include "base/error.h"

/* `at_exit` is called when the process exits, while CUDA still works. A failure leaves nothing
 * attached. */
bool backend_start(const sctab_options *options, void (*at_exit)(void), Error *error);
void backend_flush(void);
void backend_wait(void);
void backend_stop(void);
void backend_forked(void);

#endif
