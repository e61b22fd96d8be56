/* Formatting of error messages. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(Error *error, const char *format, ...) {
    Error made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    *error = made;
}

void error_format_errno(Error *error, const char *format, ...) {
    int cause = errno;
    Error made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    error_format(error, "%s: %s", made.message, strerror(cause));
    errno = cause;
}
