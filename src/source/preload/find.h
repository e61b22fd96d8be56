/* Finding the process's recorder from a preloaded library. */
#ifndef SOURCE_PRELOAD_FIND_H
#define SOURCE_PRELOAD_FIND_H

#include "source/hooks.h"

/* The hooks of the first copy of libscopetab in the process, started. Without one, it loads the one
 * beside this library. If that fails it gives NULL, and the profile counts the process as lost.
 * It keeps errno and dlerror(). */
const Hooks *hooks_find(void);

/* The path of the loaded file that holds the address; empty if unknown. */
const char *owner_of(const void *address);

#endif
