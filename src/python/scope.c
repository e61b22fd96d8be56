/* `with scope("name")` costs a dictionary lookup and two calls, and allocates nothing.
 *
 * One Scope serves all uses of its name, in any thread and at any depth, so the token that ends a
 * use is kept in a stack that belongs to the thread. Decorating and `async with` are not as hot,
 * and are left to scopetab/_scopes.py. */
#include "python/scope.h"

#include <pthread.h>
#include <scopetab/scopetab.h>

/* Names past this many, such as f"request {id}", get a new Scope each time. */
enum { KNOWN_SCOPES_MAX = 4096 };

typedef struct Scope {
    PyObject_HEAD PyObject *name;
    const char *text; /* lies in `name` */
    sctab_site site;
} Scope;

typedef struct OpenScope {
    const Scope *scope; /* only compared, never followed */
    sctab_token token;
} OpenScope;

typedef struct OpenScopes {
    size_t count, capacity;
    OpenScope items[];
} OpenScopes;

static PyTypeObject *scope_type;
static PyObject *known_scopes;
static pthread_key_t open_scopes_key; /* its destructor frees a thread's stack */

const char *scope_name_text(PyObject *name) {
    if (!PyUnicode_Check(name)) {
        PyErr_Format(PyExc_TypeError, "a name must be a str, not %R", (PyObject *)Py_TYPE(name));
        return NULL;
    }
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(name, &length);
    if (text && strlen(text) != (size_t)length) {
        PyErr_SetString(PyExc_ValueError, "a name cannot hold a zero character");
        return NULL;
    }
    return text;
}

static PyObject *package_call(const char *function_name, PyObject *first, PyObject *second) {
    PyObject *function = python_import("scopetab._scopes", function_name);
    PyObject *result =
        function ? PyObject_CallFunctionObjArgs(function, first, second, NULL) : NULL;
    Py_XDECREF(function);
    return result;
}

static PyObject *scope_make(PyObject *name) {
    const char *text = scope_name_text(name);
    Scope *scope = text ? (Scope *)PyType_GenericAlloc(scope_type, 0) : NULL;
    if (!scope)
        return NULL;
    scope->name = Py_NewRef(name);
    scope->text = text;
    if (PyDict_Size(known_scopes) < KNOWN_SCOPES_MAX &&
        PyDict_SetItem(known_scopes, name, (PyObject *)scope) != 0)
        Py_CLEAR(scope);
    return (PyObject *)scope;
}

PyObject *scope_get(PyObject *module, PyObject *name) {
    (void)module;
    if (!PyUnicode_CheckExact(name))
        return PyCallable_Check(name) ? package_call("decorate_by_own_name", name, NULL)
                                      : scope_make(name);
    PyObject *known = PyDict_GetItemWithError(known_scopes, name);
    return known ? Py_NewRef(known) : scope_make(name);
}

static void scope_free(PyObject *self) {
    Py_XDECREF(((Scope *)self)->name);
    PyObject_Free(self);
    Py_DECREF((PyObject *)scope_type);
}

static OpenScopes *open_scopes_grow(OpenScopes *open) {
    size_t count = open ? open->count : 0, capacity = count * 2 + 16;
    OpenScopes *grown = realloc(open, sizeof *grown + capacity * sizeof *grown->items);
    if (!grown)
        return NULL;
    grown->count = count;
    grown->capacity = capacity;
    /* This can fail only the first time, when there is no stack to lose. */
    if (pthread_setspecific(open_scopes_key, grown) == 0)
        return grown;
    free(grown);
    return NULL;
}

static PyObject *scope_enter(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)arguments, (void)count;
    if (SCTAB_RECORDING()) {
        Scope *scope = (Scope *)self;
        OpenScopes *open = pthread_getspecific(open_scopes_key);
        if (!open || open->count == open->capacity)
            open = open_scopes_grow(open);
        if (!open)
            return PyErr_NoMemory();
        open->items[open->count++] =
            (OpenScope){scope, sctab_scope_begin(&scope->site, scope->text)};
    }
    return Py_NewRef(self);
}

/* The use that ends is the latest of this Scope. It is on top unless generators took turns, and
 * absent if it began while nothing recorded. */
static PyObject *scope_exit(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)arguments, (void)count;
    OpenScopes *open = pthread_getspecific(open_scopes_key);
    for (size_t at = open ? open->count : 0; at-- > 0;) {
        if (open->items[at].scope != (Scope *)self)
            continue;
        sctab_scope_end(open->items[at].token);
        if (at != --open->count)
            memmove(&open->items[at], &open->items[at + 1],
                    (open->count - at) * sizeof *open->items);
        break;
    }
    Py_RETURN_NONE;
}

static PyObject *scope_enter_async(PyObject *self, PyObject *unused) {
    (void)unused;
    return package_call("enter_async", self, NULL);
}

static PyObject *scope_exit_async(PyObject *self, PyObject *unused) {
    (void)unused;
    return package_call("exit_async", self, NULL);
}

static PyObject *scope_decorate(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"function", NULL};
    PyObject *function;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:scope", names, &function))
        return NULL;
    return package_call("decorate", self, function);
}

static PyObject *scope_name(PyObject *self, void *unused) {
    (void)unused;
    return Py_NewRef(((Scope *)self)->name);
}

static PyObject *scope_describe(PyObject *self) {
    return PyUnicode_FromFormat("scopetab.scope(%R)", ((Scope *)self)->name);
}

#define FAST_METHOD(function) ((PyCFunction)(void (*)(void))(function))

static PyMethodDef methods[] = {
    {"__enter__", FAST_METHOD(scope_enter), METH_FASTCALL, NULL},
    {"__exit__", FAST_METHOD(scope_exit), METH_FASTCALL, NULL},
    {"__aenter__", scope_enter_async, METH_NOARGS, NULL},
    {"__aexit__", scope_exit_async, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {{.name = "name", .get = scope_name}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_doc, "What scopetab.scope gives."},
    {Py_tp_dealloc, scope_free},
    {Py_tp_call, scope_decorate},
    {Py_tp_repr, scope_describe},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

bool scope_type_add(PyObject *module) {
    static PyType_Spec spec = {
        "scopetab.Scope", sizeof(Scope), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE, slots};
    if (pthread_key_create(&open_scopes_key, free) != 0) {
        PyErr_NoMemory();
        return false;
    }
    known_scopes = PyDict_New();
    scope_type = known_scopes ? (PyTypeObject *)PyType_FromSpec(&spec) : NULL;
    return scope_type && PyModule_AddObjectRef(module, "Scope", (PyObject *)scope_type) == 0;
}
