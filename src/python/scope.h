/* The object behind `with scopetab.scope(name)`. */
#ifndef PYTHON_SCOPE_H
#define PYTHON_SCOPE_H

#include "python/python.h"

/* Adds the type Scope to the module. False with an exception set. */
bool scope_type_add(PyObject *module);

/* scopetab.scope: the Scope for a name, or for a function that function inside a scope. */
PyObject *scope_get(PyObject *module, PyObject *name);

/* The UTF-8 of a str, which lasts as long as the str; or NULL with an exception set. */
const char *scope_name_text(PyObject *name);

#endif
