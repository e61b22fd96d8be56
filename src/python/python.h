/* What both extension modules share. They use only the stable ABI of CPython 3.10, so one build
 * serves every later version. Include this before any other header. */
#ifndef PYTHON_PYTHON_H
#define PYTHON_PYTHON_H

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

/* Newer headers leave out the new reference here, which None needs before 3.12. */
#undef Py_RETURN_NONE
#define Py_RETURN_NONE return Py_NewRef(Py_None)

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A new reference to something that the package defines in Python, or NULL. */
static inline PyObject *python_import(const char *module_name, const char *name) {
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

/* Raises the class of scopetab/_errors.py that has this name, and gives NULL. A message may hold a
 * file's name, which need not be UTF-8. */
static inline PyObject *python_fail(const char *class_name, const char *message) {
    PyObject *text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
    PyObject *type = text ? python_import("scopetab._errors", class_name) : NULL;
    if (type)
        PyErr_SetObject(type, text);
    Py_XDECREF(type);
    Py_XDECREF(text);
    return NULL;
}

#endif
