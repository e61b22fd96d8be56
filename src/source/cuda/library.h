/* Finding NVIDIA's libraries and binding their functions. It needs none of NVIDIA's headers. Each
 * failure says what was missing and how to mend it. Libraries are never closed. */
#ifndef SOURCE_CUDA_LIBRARY_H
#define SOURCE_CUDA_LIBRARY_H

#include "base/os/library.h"

/* The driver's library. `version` gets the CUDA version that it supports, as in 12040. */
void *library_open_driver(int *version, Error *error);

/* The process's own CUPTI, or else the newest that the driver can serve. Open the driver first:
 * without one, CUPTI crashes. */
void *library_open_cupti(int driver_version, Error *error);

/* Another library that ships with CUPTI, such as "libnvperf_host.so". It needs no driver. The copy
 * beside a loaded CUPTI comes first. */
void *library_open_toolkit(const char *file, Error *error);

/* Tables of functions, typed by NVIDIA's own declarations:
 *
 *     #define CALLS(X) X(cuInit) X(cuDeviceGet)
 *     typedef struct Calls { CALLS(LIBRARY_FIELD) } Calls;
 *     static const char *const names[] = {CALLS(LIBRARY_NAME)};
 *     library_bind(library, names, COUNT_OF(names), &calls, error);
 *
 * A name that a header redefines, as cuda.h does to add _v2, is bound as redefined. */
#define LIBRARY_FIELD(function)                                                                    \
    __typeof__(function) *function; /* NOLINT(bugprone-macro-parentheses) */
#define LIBRARY_NAME(function) LIBRARY_QUOTE(function),
#define LIBRARY_QUOTE(function) #function

/* Fills `table`, a struct of `count` function pointers. False if the library lacks one. */
bool library_bind(void *library, const char *const *names, size_t count, void *table, Error *error);

#endif
