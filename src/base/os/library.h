/* Platform layer: shared libraries opened at run time. None is ever closed, and the program's
 * dlerror() is left as it was. */
#ifndef BASE_OS_LIBRARY_H
#define BASE_OS_LIBRARY_H

#include "base/error.h"
#include "base/util.h"

/* `name` is a path, or a file name for the loader to look for. Its symbols stay private. */
void *os_library_open(const char *name, Error *error);
/* A library that the process has already loaded and whose file name starts so, or NULL. */
void *os_library_loaded(const char *prefix);
/* NULL if there is no such symbol. A NULL library means the program and what it links. */
void *os_library_symbol(void *library, const char *name);
/* The file that an open library came from. */
const char *os_library_path(void *library);

#endif
