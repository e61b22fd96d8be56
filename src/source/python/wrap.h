/* Running C code around every call of one Python function.
 *
 * The function object stays the same, with the same code: only the C pointer through which it is
 * called changes. So a wrap adds no frame, and nothing that inspects the function, such as
 * torch.compile, can tell. All of these need the GIL. */
#ifndef SOURCE_PYTHON_WRAP_H
#define SOURCE_PYTHON_WRAP_H

#include "source/python/api.h"

typedef struct FunctionWrap {
    PyVectorcall *wrapper;
    PyVectorcall *original; /* for the wrapper to call */
    PyObject *function;     /* NULL while the wrap is not installed */
} FunctionWrap;

/* False if `function` is not a function written in Python. */
bool wrap_install(FunctionWrap *wrap, PyObject *function);
/* If another tool has wrapped the function since, the wrapper stays and is still called. */
void wrap_remove(FunctionWrap *wrap);

/* Where a function, written in Python or in C, keeps that pointer. */
PyVectorcall **vectorcall_place(PyObject *function);

static inline size_t vectorcall_count(size_t flagged_count) {
    return flagged_count & SIZE_MAX >> 1;
}

#endif
