/* The part of CPython's C API that scopetab uses, looked up in the running process. So the library
 * needs no Python to build, and one binary serves every CPython from 3.10. */
#ifndef SOURCE_PYTHON_API_H
#define SOURCE_PYTHON_API_H

#include <sys/types.h>

#include "base/util.h"

typedef struct PyObject PyObject;

typedef PyObject *PyVectorcall(PyObject *callable, PyObject *const *arguments, size_t flagged_count,
                               PyObject *keywords);
typedef PyObject *PyMethod(PyObject *self, PyObject *argument);
typedef int PyTracer(PyObject *unused, PyObject *frame, int event, PyObject *argument);

typedef struct PyMethodDef {
    const char *name;
    PyMethod *function;
    int flags;
    const char *doc;
} PyMethodDef;

enum { METH_VARARGS = 1, METH_O = 8 };

// clang-format off
#define PYTHON_FUNCTIONS(F)                                                                        \
    F(int, Py_IsInitialized, void)                                                                 \
    F(void, Py_IncRef, PyObject *)                                                                 \
    F(void, Py_DecRef, PyObject *)                                                                 \
    F(int, PyGILState_Ensure, void)                                                                \
    F(void, PyGILState_Release, int)                                                               \
    F(void, PyErr_Clear, void)                                                                     \
    F(void, PyErr_Fetch, PyObject **, PyObject **, PyObject **)                                    \
    F(void, PyErr_Restore, PyObject *, PyObject *, PyObject *)                                     \
    F(PyObject *, PyObject_GetAttrString, PyObject *, const char *)                                \
    F(PyObject *, PyObject_GenericGetAttr, PyObject *, PyObject *)                                 \
    F(PyObject *, PyObject_Call, PyObject *, PyObject *, PyObject *)                               \
    F(PyObject *, PyObject_CallFunctionObjArgs, PyObject *, ...)                                   \
    F(PyObject *, PyObject_CallMethod, PyObject *, const char *, const char *, ...)                \
    F(PyObject *, PyObject_Type, PyObject *)                                                       \
    F(int, PyObject_IsTrue, PyObject *)                                                            \
    F(int, PyType_IsSubtype, PyObject *, PyObject *)                                               \
    F(void *, PyType_GetSlot, PyObject *, int)                                                     \
    F(PyObject *, PyCFunction_NewEx, PyMethodDef *, PyObject *, PyObject *)                        \
    F(PyObject *, PyMethod_New, PyObject *, PyObject *)                                            \
    F(PyObject *, PyWeakref_NewRef, PyObject *, PyObject *)                                        \
    F(PyObject *, PyImport_GetModuleDict, void)                                                    \
    F(PyObject *, PyImport_ImportModule, const char *)                                             \
    F(PyObject *, PyModule_GetDict, PyObject *)                                                    \
    F(PyObject *, PySys_GetObject, const char *)                                                   \
    F(PyObject *, PyDict_New, void)                                                                \
    F(void, PyDict_Clear, PyObject *)                                                              \
    F(PyObject *, PyDict_GetItem, PyObject *, PyObject *)                                          \
    F(PyObject *, PyDict_GetItemString, PyObject *, const char *)                                  \
    F(int, PyDict_SetItem, PyObject *, PyObject *, PyObject *)                                     \
    F(int, PyDict_SetItemString, PyObject *, const char *, PyObject *)                             \
    F(int, PyDict_Next, PyObject *, ssize_t *, PyObject **, PyObject **)                           \
    F(ssize_t, PyList_Size, PyObject *)                                                            \
    F(PyObject *, PyList_GetItem, PyObject *, ssize_t)                                             \
    F(PyObject *, PyTuple_Pack, ssize_t, ...)                                                      \
    F(PyObject *, PyTuple_GetItem, PyObject *, ssize_t)                                            \
    F(PyObject *, PyBool_FromLong, long)                                                           \
    F(PyObject *, PyLong_FromVoidPtr, void *)                                                      \
    F(long, PyLong_AsLong, PyObject *)                                                             \
    F(PyObject *, PyBytes_FromStringAndSize, const char *, ssize_t)                                \
    F(char *, PyBytes_AsString, PyObject *)                                                        \
    F(PyObject *, PyUnicode_InternFromString, const char *)                                        \
    F(const char *, PyUnicode_AsUTF8, PyObject *)                                                  \
    F(PyObject *, PyFrame_GetCode, PyObject *)                                                     \
    F(void, PyEval_SetProfile, PyTracer *, PyObject *)                                             \
    F(void *, PyInterpreterState_Get, void)                                                        \
    F(void *, PyInterpreterState_ThreadHead, void *)                                               \
    F(void *, PyThreadState_Next, void *)
// clang-format on

typedef struct PythonApi {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    PYTHON_FUNCTIONS(DECLARE)
#undef DECLARE
    PyObject *none, *function_type;
    int minor; /* 12 in Python 3.12 */
    bool free_threaded;
} PythonApi;

extern PythonApi py __attribute__((visibility("hidden")));

/* Fills in `py`. False if the process has no CPython, or, with a warning, one that is too old. */
bool python_api_load(void);

/* For features whose tables only the GIL guards. False, with a warning, in a build that has none.
 */
bool python_gil_require(void);

/* The rest needs the GIL, leaves no exception set, and takes NULL for an object that is missing. */

/* A new reference, or NULL. */
PyObject *python_attribute(PyObject *object, const char *name);
/* -1 if the attribute is missing or no integer. */
long python_attribute_integer(PyObject *object, const char *name);
/* Copies a string attribute, cut to fit. Empty if it is missing. */
void python_attribute_text(PyObject *object, const char *name, char *text, size_t size_bytes);
/* Drops the result of a call, or its exception. True if there was a result. */
bool python_succeeded(PyObject *result);

/* The globals of a module whose import has finished; else NULL. It never imports. Borrowed. */
PyObject *python_module_globals(const char *module);
/* One of them, borrowed. */
PyObject *python_global(const char *module, const char *name);

/* The size of the header that every object starts with. */
size_t python_header_bytes(void);

#endif
