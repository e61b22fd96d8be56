/* Replacing a function's vectorcall pointer (PEP 590). */
#include "source/python/wrap.h"

#include "base/os/library.h"

/* How every type object goes on after its header. */
typedef struct TypeStart {
    ssize_t item_count;
    const char *name;
    ssize_t basic_bytes, item_bytes;
    void (*deallocate)(PyObject *);
    ssize_t vectorcall_at;
} TypeStart;

PyVectorcall **vectorcall_place(PyObject *function) {
    PyObject *type = py.PyObject_Type(function);
    ssize_t at = ((const TypeStart *)((char *)type + python_header_bytes()))->vectorcall_at;
    py.Py_DecRef(type);
    return (PyVectorcall **)((char *)function + at);
}

/* From 3.12, Python wants to be told, so that it stops bypassing the pointer. */
static void vectorcall_set(PyObject *function, PyVectorcall *call) {
    typedef void Setter(PyObject *, PyVectorcall *);
    Setter *set = (Setter *)os_library_symbol(NULL, "PyFunction_SetVectorcall");
    if (set)
        set(function, call);
    else
        *vectorcall_place(function) = call;
}

bool wrap_install(FunctionWrap *wrap, PyObject *function) {
    if (wrap->function)
        return true;
    PyObject *type = function ? py.PyObject_Type(function) : NULL;
    py.Py_DecRef(type);
    if (!function || type != py.function_type)
        return false;
    py.Py_IncRef(function);
    wrap->function = function;
    wrap->original = *vectorcall_place(function);
    vectorcall_set(function, wrap->wrapper);
    return true;
}

void wrap_remove(FunctionWrap *wrap) {
    if (!wrap->function || *vectorcall_place(wrap->function) != wrap->wrapper)
        return;
    vectorcall_set(wrap->function, wrap->original);
    py.Py_DecRef(wrap->function);
    wrap->function = NULL;
}
