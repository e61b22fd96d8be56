/* Looking up PyTorch's functions by their C++ names, and trying its layout. */
#include "source/torch/library.h"

#include <stdlib.h>

#include "base/os/cpu_basics.h"
#include "base/os/library.h"
#include "source/python/api.h"

Torch torch;

static int major, minor;

#define FIND(field, symbol)                                                                        \
    ((torch.field = (__typeof__(torch.field))os_library_symbol(torch.library, symbol)) != NULL)

static bool functions_find(void) {
    return FIND(add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") &&
           FIND(remove_callback, "_ZN2at14removeCallbackEm") &&
           FIND(name, "_ZNK2at14RecordFunction4nameEv") &&
           FIND(is_async, "_ZNK2at14RecordFunction7isAsyncEv");
}

static void version_read(void) {
    PyObject *version = python_global("torch.version", "__version__");
    const char *text = version ? py.PyUnicode_AsUTF8(version) : NULL;
    py.PyErr_Clear();
    strncpy(torch.version, text ? text : "", sizeof torch.version - 1);
    char *end;
    major = (int)strtol(torch.version, &end, 10);
    minor = *end == '.' ? (int)strtol(end + 1, NULL, 10) : -1;
}

TorchState torch_load(void) {
    static TorchState state;
    if (state != TORCH_NOT_IMPORTED || !python_module_globals("torch") ||
        !python_module_globals("torch.nn") || !python_module_globals("torch.autograd"))
        return state;
    version_read();
    torch.library = os_library_loaded("libtorch_cpu.");
    /* Callbacks had other members before 2.0. */
    state = torch.library && major >= 2 && functions_find() ? TORCH_LOADED : TORCH_UNUSABLE;
    return state;
}

/* c10::string_view starts with its text, and std::string_view with its length. */
const char *torch_element_type_name(uint16_t type, size_t *length) {
    const uintptr_t *words = torch.element_types[type].name;
    *length = min_u64(words[0], words[1]);
    return (const char *)max_u64(words[0], words[1]); // NOLINT(performance-no-int-to-ptr)
}

/* ---- The trial: FloatTensor(2, 3).as_strided((3, 2), (1, 3), 0) ----
 *
 * The layout may be wrong, so no pointer is followed until the words beside it are as expected. */

enum { TYPE_FLOAT = 6 };

static bool trial_passed;

static bool tensor_is_as_made(const char *tensor) {
    const TorchLayout *layout = &torch.layout;
    const TorchSizes *sizes = &MEMBER(TorchSizes, tensor, layout->sizes_at);
    size_t length;
    const char *type = torch_element_type_name(TYPE_FLOAT, &length);
    return sizes->count == 2 && sizes->here[0] == 2 && sizes->here[1] == 3 &&
           MEMBER(uint16_t, tensor, layout->element_type_at) == TYPE_FLOAT &&
           !torch_sizes_are_custom(layout, tensor) && length == 5 && memcmp(type, "float", 5) == 0;
}

static bool inputs_are_as_passed(TorchValues inputs) {
    /* The dispatcher keeps them on its stack, a little above this function's frame. */
    bool on_stack = (uintptr_t)inputs.items - cpu_stack_pointer() < 1 << 16;
    if (inputs.count != 4 || !on_stack || inputs.items[0].tag != TAG_TENSOR ||
        inputs.items[1].tag != torch.layout.list_tag || inputs.items[3].tag != TAG_INT)
        return false;
    TorchValues list = torch_list_items(&torch.layout, &inputs.items[1]);
    return list.count == 2 && list.items[0].tag == TAG_INT && list.items[0].integer == 3 &&
           tensor_is_as_made(inputs.items[0].object);
}

static TorchContext *trial_begin(const RecordFunction *function) {
    if (!trial_passed && strcmp(torch.name(function), "aten::as_strided") == 0) {
        int64_t sequence = MEMBER(int64_t, function, torch.layout.sequence_at);
        trial_passed = (sequence == -1 || sequence == (int64_t)torch.next_sequence()) &&
                       MEMBER(uint64_t, function, torch.layout.forward_thread_at) == 0 &&
                       inputs_are_as_passed(MEMBER(TorchValues, function, torch.layout.inputs_at));
    }
    return NULL;
}

TORCH_START_CALLBACK(trial_start, trial_begin);

static void trial_run(void) {
    PyObject *type = python_global("torch", "FloatTensor");
    PyObject *tensor = type ? py.PyObject_CallMethod(type, "__call__", "ii", 2, 3) : NULL;
    uint64_t handle = torch.add_thread_callback((TorchCallback){.start = trial_start,
                                                                .sampling_probability = 1,
                                                                .scopes[SCOPE_FUNCTION] = true,
                                                                .needs_inputs = true});
    python_succeeded(
        tensor ? py.PyObject_CallMethod(tensor, "as_strided", "(ii)(ii)i", 3, 2, 1, 3, 0) : NULL);
    torch.remove_callback(handle);
    py.Py_DecRef(tensor);
}

static bool layout_functions_find(void) {
    typedef const TorchElementType *TypeTable(void);
    TypeTable *types =
        (TypeTable *)os_library_symbol(torch.library, "_ZN6caffe28TypeMeta13typeMetaDatasEv");
    torch.element_types = types ? types() : NULL;
    return types &&
           FIND(add_thread_callback,
                "_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE") &&
           FIND(thread_id, "_ZN2at14RecordFunction15currentThreadIdEv") &&
           FIND(next_sequence, "_ZN2at15sequence_number4peekEv") &&
           FIND(is_tensor_list, "_ZNK3c106IValue12isTensorListEv") &&
           FIND(undefined_tensor, "_ZN3c1019UndefinedTensorImpl10_singletonE");
}

bool torch_layout_is_known(void) {
    static bool tried;
    if (!tried) {
        tried = true;
        PyObject *new_strings = python_global("torch._C", "_GLIBCXX_USE_CXX11_ABI");
        bool old_strings = new_strings && py.PyObject_IsTrue(new_strings) == 0;
        if (torch_layout_find(&torch.layout, major, minor, old_strings) && layout_functions_find())
            trial_run();
    }
    return trial_passed;
}
