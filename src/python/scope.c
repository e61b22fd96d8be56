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

enum { METHOD_ENTER, METHOD_EXIT, HOT_METHODS };

typedef struct Scope {
    PyObject_HEAD PyObject *name;
    const char *text; /* lies in `name` */
    sctab_site site;
    /* Its methods, bound once; NULL unless it is a known scope. They refer back to the scope, which
     * does no harm, since a known one is never freed. */
    PyObject *bound[HOT_METHODS];
} Scope;

/* Stands for __enter__ or __exit__ in the type. Binding a method allocates an object, which `with`
 * would do twice each time; this hands out Scope.bound instead. */
typedef struct HotMethod {
    PyObject_HEAD PyObject *plain; /* the method that it replaces */
    int position;
} HotMethod;

static const char *const hot_method_names[HOT_METHODS] = {"__enter__", "__exit__"};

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
    if (PyDict_Size(known_scopes) >= KNOWN_SCOPES_MAX || !PyUnicode_CheckExact(name))
        return (PyObject *)scope;
    sctab_libraries_look_(); /* a new name is rare, and comes after the imports that it measures */
    bool ok = PyDict_SetItem(known_scopes, name, (PyObject *)scope) == 0;
    for (int i = 0; ok && i < HOT_METHODS; i++) {
        scope->bound[i] = PyObject_GetAttrString((PyObject *)scope, hot_method_names[i]);
        ok = scope->bound[i] != NULL;
    }
    if (!ok)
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

static PyObject *hot_method_get(PyObject *self, PyObject *instance, PyObject *type) {
    const HotMethod *method = (HotMethod *)self;
    if (instance && Py_TYPE(instance) == scope_type && ((Scope *)instance)->bound[method->position])
        return Py_NewRef(((Scope *)instance)->bound[method->position]);
    descrgetfunc get = (descrgetfunc)PyType_GetSlot(Py_TYPE(method->plain), Py_tp_descr_get);
    return get(method->plain, instance, type);
}

static bool hot_methods_install(void) {
    static PyType_Slot hot_slots[] = {{Py_tp_descr_get, hot_method_get}, {0}};
    static PyType_Spec spec = {"scopetab._record.HotMethod", sizeof(HotMethod), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, hot_slots};
    PyObject *type = PyType_FromSpec(&spec);
    bool ok = type != NULL;
    for (int i = 0; ok && i < HOT_METHODS; i++) {
        HotMethod *method = (HotMethod *)PyType_GenericAlloc((PyTypeObject *)type, 0);
        if (method) {
            method->position = i;
            method->plain = PyObject_GetAttrString((PyObject *)scope_type, hot_method_names[i]);
        }
        ok = method && method->plain &&
             PyObject_SetAttrString((PyObject *)scope_type, hot_method_names[i],
                                    (PyObject *)method) == 0;
        Py_XDECREF((PyObject *)method);
    }
    Py_XDECREF(type);
    return ok;
}

bool scope_type_add(PyObject *module) {
    static PyType_Spec spec = {"scopetab.Scope", sizeof(Scope), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    if (pthread_key_create(&open_scopes_key, free) != 0) {
        PyErr_NoMemory();
        return false;
    }
    known_scopes = PyDict_New();
    scope_type = known_scopes ? (PyTypeObject *)PyType_FromSpec(&spec) : NULL;
    return scope_type && hot_methods_install() &&
           PyModule_AddObjectRef(module, "Scope", (PyObject *)scope_type) == 0;
}
