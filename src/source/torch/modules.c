/* A wrap around Module.__call__. PyTorch's own module hooks would break torch.compile's graphs. */
#include "source/torch/modules.h"

#include "source/python/wrap.h"
#include "source/torch/backward.h"

static bool recording_modules, with_origins;

static PyVectorcall module_call;
static FunctionWrap wrap = {.wrapper = module_call};

static void module_set(TorchThread *thread, const void *module, const ModuleName *name,
                       bool compiled) {
    if (LOAD(with_origins))
        backward_note(thread);
    thread->module = module;
    thread->module_name = name;
    thread->in_compiled_module = compiled;
}

static PyObject *module_call(PyObject *callable, PyObject *const *arguments, size_t flagged_count,
                             PyObject *keywords) {
    bool wanted = LOAD(recording_modules) && SCTAB_RECORDING() && vectorcall_count(flagged_count);
    TorchThread *thread = wanted ? torch_thread() : NULL;
    bool compiled = false;
    const ModuleName *name = thread && !thread->in_compiled_module
                                 ? module_name_find(arguments[0], thread->module, &compiled)
                                 : NULL;
    if (!name)
        return wrap.original(callable, arguments, flagged_count, keywords);

    const void *outer = thread->module;
    const ModuleName *outer_name = thread->module_name;
    module_set(thread, arguments[0], name, compiled);
    uint64_t token = framework_begin(name->hash, name->scope_text, STYLE_PYTHON);
    PyObject *result = wrap.original(callable, arguments, flagged_count, keywords);
    scope_end(token);
    module_set(thread, outer, outer_name, false);
    return result;
}

bool modules_configure(bool on, bool origins) {
    STORE(with_origins, origins);
    if (on == recording_modules)
        return true;
    PyObject *type = python_global("torch.nn", "Module");
    PyObject *call = python_attribute(type, "__call__");
    bool ok = call && module_names_reset(type) && (!on || wrap_install(&wrap, call));
    py.Py_DecRef(call);
    if (!on)
        wrap_remove(&wrap);
    STORE(recording_modules, on && ok);
    return ok;
}
