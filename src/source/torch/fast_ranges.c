/* Two things keep these ranges silent. Python code asks a flag before it opens one, so the flag is
 * set. And _RecordFunctionFast asks for the profiler's state in C++, which cannot be faked safely,
 * so its two methods are wrapped and the range is recorded here. */
#include "source/torch/fast_ranges.h"

#include "base/os/import_slots.h"
#include "source/python/api.h"
#include "source/torch/operators.h"

static bool wanted;

/* ---- torch.autograd.profiler._is_profiler_enabled ---- */

#define PROFILER_MODULE "torch.autograd.profiler"
#define FLAG_SETTER "_set_is_profiler_enabled"

static struct {
    PyObject *setter; /* PyTorch's */
    bool programs_wish;
} flag;

static PyObject *flag_update(void) {
    PyObject *value = py.PyBool_FromLong(flag.programs_wish || wanted);
    PyObject *result = py.PyObject_CallFunctionObjArgs(flag.setter, value, NULL);
    py.Py_DecRef(value);
    return result;
}

/* It stands in for the setter, with which torch.profiler would clear the flag when it stops. */
static PyObject *flag_set(PyObject *unused, PyObject *value) {
    (void)unused;
    flag.programs_wish = py.PyObject_IsTrue(value) == 1;
    return flag_update();
}

static void flag_take_over(void) {
    static PyMethodDef definition = {FLAG_SETTER, flag_set, METH_O, NULL};
    PyObject *value = python_global(PROFILER_MODULE, "_is_profiler_enabled");
    flag.setter = value ? python_global(PROFILER_MODULE, FLAG_SETTER) : NULL;
    py.Py_IncRef(flag.setter);
    PyObject *ours = flag.setter ? py.PyCFunction_NewEx(&definition, NULL, NULL) : NULL;
    if (ours) {
        flag.programs_wish = py.PyObject_IsTrue(value) == 1;
        py.PyDict_SetItemString(python_module_globals(PROFILER_MODULE), FLAG_SETTER, ours);
    }
    python_succeeded(ours);
}

/* ---- _RecordFunctionFast ---- */

static struct {
    PyMethod *enter, *exit;
    size_t name_at; /* the name is the object's first member */
} range;

static PyObject *range_enter(PyObject *self, PyObject *argument) {
    TorchThread *thread = wanted && SCTAB_RECORDING() ? torch_thread() : NULL;
    uint64_t begun = thread ? thread->begun : 0;
    PyObject *result = range.enter(self, argument);
    /* While torch.profiler is on, PyTorch has reported the range itself. */
    if (!thread || !result || thread->begun != begun)
        return result;
    PyObject *name = MEMBER(PyObject *, self, range.name_at);
    const char *text = name ? py.PyUnicode_AsUTF8(name) : NULL;
    OpenCall *call = text ? open_calls_push(&thread->fast_ranges) : NULL;
    if (call)
        *call = (OpenCall){.identity = self, .token = operator_begin_named(thread, text)};
    else
        py.PyErr_Clear();
    return result;
}

static PyObject *range_exit(PyObject *self, PyObject *argument) {
    TorchThread *thread = torch_this_thread;
    uint64_t token = thread ? open_calls_remove(&thread->fast_ranges, self) : 0;
    if (token)
        operator_end_named(thread, token);
    return range.exit(self, argument);
}

static bool name_is_first_member(PyObject *type) {
    PyObject *name = py.PyUnicode_InternFromString("scopetab");
    PyObject *trial = name ? py.PyObject_CallFunctionObjArgs(type, name, NULL) : NULL;
    range.name_at = trial ? python_header_bytes() : 0;
    bool is_first = trial && MEMBER(PyObject *, trial, range.name_at) == name;
    python_succeeded(trial);
    py.Py_DecRef(name);
    return is_first;
}

bool torch_method_wrap(PyObject *type, const char *name, bool keywords, PyMethod *wrapper,
                       PyMethod **original) {
    enum { METH_KEYWORDS = 2, METH_NOARGS = 4, SLOT_METHODS = 64 /* Py_tp_methods */ };
    PyMethodDef *method = type ? py.PyType_GetSlot(type, SLOT_METHODS) : NULL;
    py.PyErr_Clear();
    while (method && method->name && strcmp(method->name, name) != 0)
        method++;
    if (!method || !method->name)
        return false;
    *original = method->function;
    bool fits = keywords ? method->flags == (METH_VARARGS | METH_KEYWORDS)
                         : method->flags == METH_NOARGS || method->flags == METH_VARARGS;
    return fits && os_slot_write((AnyFunction **)&method->function, (AnyFunction *)wrapper);
}

/* The wrappers stay for good, since a range may be open when a session stops. */
static void range_methods_wrap(void) {
    PyObject *type = python_global("torch._C._profiler", "_RecordFunctionFast");
    bool wrapped = type && name_is_first_member(type) &&
                   torch_method_wrap(type, "__exit__", false, range_exit, &range.exit) &&
                   torch_method_wrap(type, "__enter__", false, range_enter, &range.enter);
    py.PyErr_Clear();
    if (type && !wrapped)
        record_warn("torch_compiled_ranges", 1,
                    "process whose PyTorch has an unknown _RecordFunctionFast, so torch.compile's "
                    "graphs and kernels have no ranges of their own");
}

void fast_ranges_configure(bool on) {
    static bool prepared;
    if (on == wanted)
        return;
    wanted = on;
    if (!prepared) {
        prepared = true;
        flag_take_over();
        range_methods_wrap();
    }
    if (flag.setter)
        python_succeeded(flag_update());
}
