/* The message behind sctab_error. */
#ifndef BASE_LAST_ERROR_H
#define BASE_LAST_ERROR_H

#include "base/error.h"

/* Keeps the message for the calling thread, and gives -1 for a public function to return. */
int last_error_set(const Error *error);

#endif
