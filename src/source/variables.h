/* Environment variables through which `scopetab run` talks to the library. Those that stand for a
 * field of sctab_options are in session/options.c. */
#ifndef SOURCE_VARIABLES_H
#define SOURCE_VARIABLES_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The folder in which the run's processes make their spools. */
#define RUN_VARIABLE "SCOPETAB_RUN"

/* Its subfolder for processes that have become another user: see record/note.h. */
#define GUESTS_VARIABLE "SCOPETAB_RUN_GUESTS"

/* Patterns that choose among instrumented functions. */
#define INCLUDE_VARIABLE "SCOPETAB_INCLUDE"
#define EXCLUDE_VARIABLE "SCOPETAB_EXCLUDE"

/* SCTAB_TORCH, SCTAB_TENSORS and SCTAB_PYTHON_CALLS. */
#define TORCH_VARIABLE "SCOPETAB_TORCH"
#define TENSORS_VARIABLE "SCOPETAB_TENSORS"
#define PYTHON_CALLS_VARIABLE "SCOPETAB_PYTHON_CALLS"

/* Set, and neither empty nor 0. */
static inline bool variable_is_set(const char *name) {
    const char *text = secure_getenv(name);
    return text && *text && strcmp(text, "0") != 0;
}

#endif
