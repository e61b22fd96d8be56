/* Call events from sys.monitoring or, before Python 3.12, from a profile function on each thread.
 */
#include "source/python/events.h"

#include "base/os/library.h"
#include "source/python/calls.h"
#include "source/python/interpreter.h"
#include "source/python/wrap.h"

static bool listening;

/* ---- sys.monitoring ---- */

static const struct {
    const char *name;
    PyVectorcall *callback;
} events[] = {
    {"PY_START", python_call_begins}, {"PY_RESUME", python_call_begins},
    {"PY_THROW", python_call_begins}, {"PY_RETURN", python_call_ends},
    {"PY_YIELD", python_call_ends},   {"PY_UNWIND", python_call_ends},
};

static int tool;

static PyObject *never_called(PyObject *self, PyObject *argument) {
    (void)self, (void)argument;
    return py.none;
}

/* A built-in function that Python enters directly, without its usual checks of the arguments. The
 * callbacks return None without a reference, since None is immortal from 3.12. */
static PyObject *callback_make(PyVectorcall *callback) {
    static PyMethodDef definition = {"scopetab", never_called, METH_O, NULL};
    PyObject *function = py.PyCFunction_NewEx(&definition, NULL, NULL);
    if (function)
        *vectorcall_place(function) = callback;
    return function;
}

static bool callbacks_register(PyObject *monitoring, bool on) {
    PyObject *bits = python_attribute(monitoring, "events");
    long all = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(events); i++) {
        long bit = python_attribute_integer(bits, events[i].name);
        PyObject *callback = on ? callback_make(events[i].callback) : py.none;
        ok = python_succeeded(
            py.PyObject_CallMethod(monitoring, "register_callback", "ilN", tool, bit, callback));
        all |= on ? bit : 0;
    }
    py.Py_DecRef(bits);
    return ok &&
           python_succeeded(py.PyObject_CallMethod(monitoring, "set_events", "il", tool, all));
}

static void monitoring_stop(void) {
    PyObject *monitoring = py.PySys_GetObject("monitoring");
    callbacks_register(monitoring, false);
    python_succeeded(py.PyObject_CallMethod(monitoring, "free_tool_id", "i", tool));
}

/* Ids 0 to 2 and 5 are meant for debuggers, coverage, cProfile and optimisers. */
static bool monitoring_start(void) {
    PyObject *monitoring = py.PySys_GetObject("monitoring");
    for (tool = 4; tool >= 3; tool--) {
        if (!python_succeeded(
                py.PyObject_CallMethod(monitoring, "use_tool_id", "is", tool, "scopetab")))
            continue;
        if (callbacks_register(monitoring, true))
            return true;
        monitoring_stop();
    }
    return false;
}

/* ---- Profile functions ---- */

enum { TRACE_CALL = 0, TRACE_RETURN = 3 };

/* Each thread removes it itself, so that a profile function that the program has set since stays.
 */
static int profile_function(PyObject *unused, PyObject *frame, int event, PyObject *argument) {
    (void)unused, (void)argument;
    if (!listening) {
        py.PyEval_SetProfile(NULL, NULL);
    } else if (event == TRACE_CALL || event == TRACE_RETURN) {
        PyObject *code = py.PyFrame_GetCode(frame);
        (event == TRACE_CALL ? python_call_begins : python_call_ends)(NULL, &code, 1, NULL);
        py.Py_DecRef(code);
    }
    return 0;
}

static PyVectorcall thread_bootstrap;
static FunctionWrap bootstrap_wrap = {.wrapper = thread_bootstrap};

static PyObject *thread_bootstrap(PyObject *callable, PyObject *const *arguments,
                                  size_t flagged_count, PyObject *keywords) {
    if (listening)
        py.PyEval_SetProfile(profile_function, NULL);
    return bootstrap_wrap.original(callable, arguments, flagged_count, keywords);
}

static bool new_threads_follow(void) {
    PyObject *bootstrap = python_attribute(python_global("threading", "Thread"), "_bootstrap");
    bool wrapped = wrap_install(&bootstrap_wrap, bootstrap);
    py.Py_DecRef(bootstrap);
    return wrapped;
}

static bool profile_function_is_taken(void) {
    PyObject *get = py.PySys_GetObject("getprofile");
    PyObject *current = get ? py.PyObject_CallFunctionObjArgs(get, NULL) : NULL;
    return python_succeeded(current) && current != py.none;
}

static bool profiling_start(void) {
    typedef int Setter(void *thread, PyTracer *function, PyObject *argument);
    Setter *set = (Setter *)os_library_symbol(NULL, "_PyEval_SetProfile");
    if (!set || profile_function_is_taken())
        return false;
    for (void *thread = py.PyInterpreterState_ThreadHead(py.PyInterpreterState_Get()); thread;
         thread = py.PyThreadState_Next(thread))
        set(thread, profile_function, NULL);
    py.PyErr_Clear();
    python_watch_imports(new_threads_follow);
    return true;
}

static void profiling_stop(void) {
    python_unwatch_imports(new_threads_follow);
    wrap_remove(&bootstrap_wrap);
}

bool python_events_start(void) {
    if (listening)
        return true;
    listening = true;
    listening = py.minor >= 12 ? monitoring_start() : profiling_start();
    return listening;
}

void python_events_stop(void) {
    if (!listening)
        return;
    listening = false;
    if (py.minor >= 12)
        monitoring_stop();
    else
        profiling_stop();
}
