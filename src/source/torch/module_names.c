/* Walking trees of modules, and remembering each module's name for as long as it lives. */
#include "source/torch/module_names.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/vec.h"
#include "record/framework.h"

#define PATH_BYTES 512
/* torch.compile's wrapper keeps the real module under this name, which paths leave out. */
#define COMPILED_CHILD "_orig_mod"
/* A search of all Python objects takes tens of milliseconds. */
#define MOST_SEARCHES 8

typedef struct KnownModule {
    const ModuleName *name;
    uint64_t walk; /* the latest that came by */
    bool is_root;
    bool was_called; /* a root's first call makes its paths win over those from other roots */
    bool wraps_compiled;
} KnownModule;

static struct {
    PyObject *type;
    /* A module's address, to a tuple: bytes that hold its KnownModule, and a weak reference whose
     * callback removes the entry. */
    PyObject *known;
    PyObject *children_key, *compiled_key;
    uint64_t walks, searches;
    void *names; /* a search tree */
} modules;

/* ---- Names ---- */

static int path_compare(const void *left, const void *right) {
    return strcmp(left, right);
}

static ModuleName *name_make(const char *path) {
    size_t path_bytes = strlen(path) + 1, text_bytes = 2 * path_bytes + DETAILS;
    ModuleName *name = malloc(sizeof *name + path_bytes + text_bytes);
    if (!name)
        return NULL;
    char *text = name->path + path_bytes;
    memcpy(name->path, path, path_bytes);
    framework_spell(text, text_bytes, (const char *[DETAILS]){"", "", path}, path);
    name->scope_text = text;
    name->hash = label_hash(text, strlen(text));
    if (tsearch(name->path, &modules.names, path_compare))
        return name;
    free(name);
    return NULL;
}

static const ModuleName *name_intern(const char *path) {
    char **found = tfind(path, &modules.names, path_compare);
    if (found)
        return (const ModuleName *)(*found - offsetof(ModuleName, path));
    bool outermost = thread_own_work_begin();
    const ModuleName *name = name_make(path);
    thread_own_work_end(outermost);
    return name;
}

/* ---- Known modules ---- */

static KnownModule *known_find(const void *module) {
    PyObject *key = py.PyLong_FromVoidPtr((void *)module);
    PyObject *entry = key ? py.PyDict_GetItem(modules.known, key) : NULL;
    py.Py_DecRef(key);
    return entry ? (KnownModule *)py.PyBytes_AsString(py.PyTuple_GetItem(entry, 0)) : NULL;
}

/* The callback is known.pop with the key bound, so it runs as known.pop(key, reference). */
static KnownModule *known_add(PyObject *module, const ModuleName *name) {
    PyObject *key = py.PyLong_FromVoidPtr(module), *pop = python_attribute(modules.known, "pop");
    PyObject *forget = key && pop ? py.PyMethod_New(pop, key) : NULL;
    PyObject *reference = forget ? py.PyWeakref_NewRef(module, forget) : NULL;
    KnownModule known = {.name = name};
    PyObject *bytes = reference ? py.PyBytes_FromStringAndSize((char *)&known, sizeof known) : NULL;
    PyObject *entry = bytes ? py.PyTuple_Pack(2, bytes, reference) : NULL;
    if (!entry || py.PyDict_SetItem(modules.known, key, entry) != 0)
        py.PyErr_Clear();
    PyObject *made[] = {entry, bytes, reference, forget, pop, key};
    for (size_t i = 0; i < COUNT_OF(made); i++)
        py.Py_DecRef(made[i]);
    return known_find(module);
}

/* ---- Trees of modules ---- */

static bool is_module(PyObject *object) {
    PyObject *type = py.PyObject_Type(object);
    bool is = py.PyType_IsSubtype(type, modules.type);
    py.Py_DecRef(type);
    return is;
}

/* A new reference, or NULL. It passes by the class's own __getattr__. */
static PyObject *plain_attribute(PyObject *object, PyObject *name) {
    PyObject *value = py.PyObject_GenericGetAttr(object, name);
    if (!value)
        py.PyErr_Clear();
    return value;
}

/* Steps through a dictionary of children, which may be NULL. `at` starts at 0. */
static PyObject *child_next(PyObject *children, ssize_t *at, const char **name) {
    PyObject *key, *child;
    while (children && py.PyDict_Next(children, at, &key, &child)) {
        *name = py.PyUnicode_AsUTF8(key);
        if (*name && is_module(child))
            return child;
        py.PyErr_Clear();
    }
    return NULL;
}

typedef struct Walk {
    uint64_t number;
    bool renames; /* modules that already have a name */
} Walk;

/* A module that is shared keeps the first of its paths, as in named_modules. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the model, and a path has a greatest length
static void tree_name_all(Walk walk, PyObject *module, const char *path, bool is_root) {
    KnownModule *known = known_find(module);
    if (known && known->walk == walk.number)
        return;
    if (!known || walk.renames) {
        const ModuleName *name = name_intern(path);
        known = !name ? NULL : known ? known : known_add(module, name);
        if (!known)
            return;
        known->name = name;
        known->is_root = is_root;
    }
    known->walk = walk.number;
    PyObject *children = plain_attribute(module, modules.children_key), *child;
    const char *key;
    for (ssize_t at = 0; (child = child_next(children, &at, &key));) {
        char longer[PATH_BYTES];
        if (strcmp(key, COMPILED_CHILD) == 0) {
            known->wraps_compiled = true;
            tree_name_all(walk, child, path, is_root);
        } else if (snprintf(longer, sizeof longer, "%s%s%s", is_root ? "" : path,
                            is_root ? "" : ".", key) < PATH_BYTES) {
            tree_name_all(walk, child, longer, false);
        }
    }
    py.Py_DecRef(children);
}

static void root_name_all(PyObject *root, bool renames) {
    PyObject *children = plain_attribute(root, modules.children_key);
    PyObject *real = children ? py.PyDict_GetItemString(children, COMPILED_CHILD) : NULL;
    PyObject *type = py.PyObject_Type(real ? real : root);
    char class_name[128];
    python_attribute_text(type, "__name__", class_name, sizeof class_name);
    py.Py_DecRef(type);
    py.Py_DecRef(children);
    tree_name_all((Walk){++modules.walks, renames}, root, class_name, true);
}

static void children_list(PyObject *module, PyObject *into) {
    PyObject *children = plain_attribute(module, modules.children_key), *child;
    const char *name;
    for (ssize_t at = 0; (child = child_next(children, &at, &name));) {
        PyObject *key = py.PyLong_FromVoidPtr(child);
        if (key)
            py.PyDict_SetItem(into, key, py.none);
        py.Py_DecRef(key);
    }
    py.Py_DecRef(children);
}

/* A module does not know its parent, and the root may never be called: model.generate() calls only
 * its parts. So this finds every root among the garbage collector's objects. */
static void all_roots_name(void) {
    PyObject *collector = py.PyImport_ImportModule("gc");
    bool outermost = thread_own_work_begin();
    PyObject *objects = collector ? py.PyObject_CallMethod(collector, "get_objects", NULL) : NULL;
    thread_own_work_end(outermost);
    PyObject *with_parent = objects ? py.PyDict_New() : NULL;
    ssize_t count = with_parent ? py.PyList_Size(objects) : 0;
    VEC(PyObject *) found = {0};
    for (ssize_t i = 0; i < count; i++) {
        PyObject *object = py.PyList_GetItem(objects, i);
        if (is_module(object) && vec_push(&found, object))
            children_list(object, with_parent);
    }
    VEC_EACH (module, &found) {
        PyObject *key = py.PyLong_FromVoidPtr(*module);
        if (key && !py.PyDict_GetItem(with_parent, key))
            root_name_all(*module, false);
        py.Py_DecRef(key);
    }
    vec_free(&found);
    py.PyErr_Clear();
    py.Py_DecRef(with_parent);
    py.Py_DecRef(objects);
    py.Py_DecRef(collector);
}

/* ---- Looking up ---- */

/* While it compiles, torch.compile calls modules of its own making. */
static bool thread_is_compiling(void) {
    PyObject *context = python_attribute(python_global("torch._guards", "_TLS"), "tracing_context");
    py.Py_DecRef(context);
    return context && context != py.none;
}

static NOINLINE KnownModule *module_meet(PyObject *module, const void *enclosing) {
    /* A __del__ may call a module late in Python's exit, when asking for sys.modules aborts. */
    if (!py.Py_IsInitialized() || !is_module(module) || thread_is_compiling())
        return NULL;
    const KnownModule *outer = enclosing ? known_find(enclosing) : NULL;
    if (outer) /* the module may have been added to it since; being known, it is alive */
        tree_name_all((Walk){++modules.walks, false}, (PyObject *)enclosing, outer->name->path,
                      outer->is_root);
    else if (modules.searches++ < MOST_SEARCHES)
        all_roots_name();
    if (!known_find(module))
        root_name_all(module, false);
    KnownModule *known = known_find(module);
    if (!known)
        framework_warn_no_memory();
    return known;
}

/* Module.compile() compiles in place, at any time. */
static bool is_compiled_in_place(PyObject *module) {
    PyObject *call = modules.compiled_key ? plain_attribute(module, modules.compiled_key) : NULL;
    py.Py_DecRef(call);
    return call && call != py.none;
}

const ModuleName *module_name_find(PyObject *module, const void *enclosing, bool *compiled) {
    KnownModule *known = known_find(module);
    if (!known && !(known = module_meet(module, enclosing)))
        return NULL;
    if (known->is_root && !known->was_called)
        root_name_all(module, true);
    known->was_called = true;
    *compiled = known->wraps_compiled || is_compiled_in_place(module);
    return known->name;
}

bool module_names_reset(PyObject *module_type) {
    if (!modules.type) {
        py.Py_IncRef(module_type);
        modules.type = module_type;
        modules.known = py.PyDict_New();
        modules.children_key = py.PyUnicode_InternFromString("_modules");
        if (python_succeeded(python_attribute(module_type, "_compiled_call_impl")))
            modules.compiled_key = py.PyUnicode_InternFromString("_compiled_call_impl");
        py.PyErr_Clear();
    }
    if (modules.known)
        py.PyDict_Clear(modules.known);
    modules.searches = 0;
    return modules.known && modules.children_key;
}
