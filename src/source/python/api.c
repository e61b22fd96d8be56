/* Looking up CPython's functions, and reading its objects without raising. */
#include "source/python/api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/library.h"
#include "record/hooks.h"
#include "record/recorder.h"

#define OLDEST_MINOR 10

PythonApi py;

static bool symbols_find(void) {
    bool found = true;
#define FIND(result, name, ...)                                                                    \
    py.name = (result(*)(__VA_ARGS__))os_library_symbol(NULL, #name);                              \
    found = found && py.name;
    PYTHON_FUNCTIONS(FIND)
#undef FIND
    py.none = os_library_symbol(NULL, "_Py_NoneStruct");
    py.function_type = os_library_symbol(NULL, "PyFunction_Type");
    return found && py.none && py.function_type;
}

bool python_api_load(void) {
    if (py.minor)
        return true;
    /* In a program that is no Python the loader allocates a message, which must not be counted. */
    bool outermost = thread_own_work_begin();
    const char *(*version)(void) = (const char *(*)(void))os_library_symbol(NULL, "Py_GetVersion");
    thread_own_work_end(outermost);
    if (!version)
        return false;
    const char *text = version();
    int minor = strncmp(text, "3.", 2) == 0 ? (int)strtol(text + 2, NULL, 10) : 0;
    if (minor < OLDEST_MINOR || !symbols_find()) {
        record_warn("python_unsupported", 1,
                    "process whose Python is not CPython 3.10 or later, so its PyTorch operators "
                    "and Python calls are not recorded");
        return false;
    }
    py.free_threaded = strstr(text, "free-threading") != NULL;
    py.minor = minor;
    return true;
}

bool python_gil_require(void) {
    if (py.free_threaded)
        record_warn_set("python_free_threaded", true,
                        "process with a free-threaded Python, in which Python calls and modules "
                        "are not recorded; use a Python that has the GIL for those");
    return !py.free_threaded;
}

PyObject *python_attribute(PyObject *object, const char *name) {
    PyObject *value = object ? py.PyObject_GetAttrString(object, name) : NULL;
    if (!value)
        py.PyErr_Clear();
    return value;
}

long python_attribute_integer(PyObject *object, const char *name) {
    PyObject *value = python_attribute(object, name);
    long number = value ? py.PyLong_AsLong(value) : -1;
    py.PyErr_Clear();
    py.Py_DecRef(value);
    return number;
}

void python_attribute_text(PyObject *object, const char *name, char *text, size_t size_bytes) {
    PyObject *value = python_attribute(object, name);
    const char *found = value ? py.PyUnicode_AsUTF8(value) : NULL;
    snprintf(text, size_bytes, "%s", found ? found : "");
    py.PyErr_Clear();
    py.Py_DecRef(value);
}

bool python_succeeded(PyObject *result) {
    if (!result)
        py.PyErr_Clear();
    py.Py_DecRef(result);
    return result != NULL;
}

/* It reads the module's dictionary, since asking a lazy module for an attribute would load it. */
PyObject *python_module_globals(const char *module) {
    PyObject *found = py.PyDict_GetItemString(py.PyImport_GetModuleDict(), module);
    PyObject *globals = found ? py.PyModule_GetDict(found) : NULL;
    if (!globals) {
        py.PyErr_Clear();
        return NULL;
    }
    PyObject *spec = py.PyDict_GetItemString(globals, "__spec__");
    return python_attribute_integer(spec, "_initializing") == 1 ? NULL : globals;
}

PyObject *python_global(const char *module, const char *name) {
    PyObject *globals = python_module_globals(module);
    return globals ? py.PyDict_GetItemString(globals, name) : NULL;
}

/* None is a header and nothing else. A build without the GIL has a longer one. */
size_t python_header_bytes(void) {
    PyObject *type = py.PyObject_Type(py.none);
    long size_bytes = python_attribute_integer(type, "__basicsize__");
    py.Py_DecRef(type);
    return (size_t)size_bytes;
}
