/* Hooks into Python's start-up and into its imports. */
#include "source/python/interpreter.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/cpu_basics.h"
#include "base/os/library.h"

/* One for PyTorch and one for Python calls. */
#define CLIENTS 2

/* ---- Start-up ----
 *
 * Python makes each built-in module by calling a function from a table, PyImport_Inittab. It always
 * makes `_codecs`, before `site` and whatever its flags are. So that entry is pointed here. */

typedef struct BuiltinModule {
    const char *name;
    PyObject *(*make)(void);
} BuiltinModule;

static struct {
    void (*tasks[CLIENTS])(void);
    PyObject *(*make_codecs)(void);
    bool started, exiting;
} startup;

static void exit_note(void) {
    startup.exiting = true;
}

/* By the time that the session stops at exit, PyTorch's globals have been destroyed, and a thread
 * that will never run again may hold the GIL. */
static void started_note(void) {
    if (!startup.started)
        atexit(exit_note);
    startup.started = true;
}

static PyObject *codecs_make(void) {
    if (!startup.started) {
        started_note();
        for (size_t i = 0; i < CLIENTS && startup.tasks[i]; i++)
            startup.tasks[i]();
    }
    return startup.make_codecs();
}

static void task_defer(void (*task)(void)) {
    size_t at = 0;
    while (at < CLIENTS - 1 && startup.tasks[at] && startup.tasks[at] != task)
        at++;
    startup.tasks[at] = task;
    BuiltinModule **table =
        startup.make_codecs ? NULL : os_library_symbol(NULL, "PyImport_Inittab");
    for (BuiltinModule *module = table ? *table : NULL; module && module->name; module++) {
        if (strcmp(module->name, "_codecs") == 0) {
            startup.make_codecs = module->make;
            module->make = codecs_make;
        }
    }
}

/* The program may have an exception on its way, which must survive. */
static void call_aside(void (*task)(void)) {
    PyObject *type, *value, *traceback;
    py.PyErr_Fetch(&type, &value, &traceback);
    task();
    py.PyErr_Restore(type, value, traceback);
}

void python_run(void (*task)(void)) {
    if (startup.exiting || !python_api_load())
        return;
    if (!py.Py_IsInitialized()) {
        if (!startup.started)
            task_defer(task);
        return;
    }
    int state = py.PyGILState_Ensure();
    started_note();
    call_aside(task);
    py.PyGILState_Release(state);
}

/* ---- Imports ----
 *
 * Every import of a new module calls importlib's _find_and_load. While somebody watches, that name
 * holds a C function, which adds no frame to tracebacks. */

#define IMPORTLIB "_frozen_importlib"
#define IMPORT_FUNCTION "_find_and_load"

static struct {
    bool (*watchers[CLIENTS])(void);
    PyObject *ours, *original;
} imports;

static PyObject *import_and_look(PyObject *original, PyObject *arguments);

static void import_function_update(void) {
    static PyMethodDef definition = {IMPORT_FUNCTION, import_and_look, METH_VARARGS, NULL};
    bool wanted = false;
    for (size_t i = 0; i < CLIENTS; i++)
        wanted = wanted || imports.watchers[i];
    PyObject *globals = python_module_globals(IMPORTLIB);
    PyObject *current = globals ? py.PyDict_GetItemString(globals, IMPORT_FUNCTION) : NULL;
    if (wanted && current && !imports.ours) {
        imports.original = current; /* `ours` holds the reference */
        imports.ours = py.PyCFunction_NewEx(&definition, current, NULL);
        if (imports.ours)
            py.PyDict_SetItemString(globals, IMPORT_FUNCTION, imports.ours);
    } else if (!wanted && current && current == imports.ours) {
        /* If another tool has wrapped ours meanwhile, it stays, and only passes calls on. */
        py.PyDict_SetItemString(globals, IMPORT_FUNCTION, imports.original);
        py.Py_DecRef(imports.ours);
        imports.ours = NULL;
    }
    py.PyErr_Clear();
}

static void watchers_call(void) {
    for (size_t i = 0; i < CLIENTS; i++) {
        /* A watcher is off the list while it runs, since it may import. In a free-threaded
         * Python, only one of the threads that import gets it. */
        bool (*attach)(void) = EXCHANGE(imports.watchers[i], NULL);
        if (attach && !attach())
            PUBLISH(imports.watchers[i], attach);
        else if (attach)
            import_function_update();
    }
}

static PyObject *import_and_look(PyObject *original, PyObject *arguments) {
    PyObject *module = py.PyObject_Call(original, arguments, NULL);
    if (module && py.Py_IsInitialized())
        watchers_call();
    return module;
}

void python_watch_imports(bool (*attach)(void)) {
    python_unwatch_imports(attach);
    if (attach())
        return;
    imports.watchers[imports.watchers[0] != NULL] = attach;
    import_function_update();
}

void python_unwatch_imports(bool (*attach)(void)) {
    for (size_t i = 0; i < CLIENTS; i++)
        if (imports.watchers[i] == attach)
            imports.watchers[i] = NULL;
    import_function_update();
}
