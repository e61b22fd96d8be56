/* Profiles, options and output, between Python's objects and scopetab's. A function that fails has
 * set an exception. */
#ifndef PYTHON_CONVERT_H
#define PYTHON_CONVERT_H

#include "python/python.h"

#include "model/profile.h"
#include "view/options.h"

/* An object that owns the profile. After a failure the profile has been freed. */
PyObject *profile_wrap(Profile *profile);
/* An "O&" converter: `result` is a const Profile **. */
int profile_unwrap(PyObject *object, void *result);

/* Applies a tuple of (name, value) pairs of bytes, which must outlive the options. A name is looked
 * for in `own`, which may be NULL, and then among the report options that `taken` lists, or all of
 * them if it is NULL. */
bool options_take(PyObject *pairs, const Option *own, void *own_target, ReportOptions *options,
                  const char *taken);

/* A stream into memory. */
typedef struct Capture {
    FILE *stream;
    char *bytes;
    size_t size_bytes;
} Capture;

bool capture_open(Capture *capture);
/* Closes the stream. Gives what was written if it is `wanted`, and else NULL with no exception. */
PyObject *capture_close(Capture *capture, bool wanted);

#endif
