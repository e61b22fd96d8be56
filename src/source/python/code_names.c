/* Naming a code object, and telling the program's own code from installed code. */
#include "source/python/code_names.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/os/library.h"
#include "record/framework.h"

CodeSlot code_slot;
static int (*slot_set)(PyObject *code, ssize_t index, void *value);

static void *symbol_of_either(const char *from_3_12, const char *before) {
    return os_library_symbol(NULL, py.minor >= 12 ? from_3_12 : before);
}

bool code_names_prepare(void) {
    typedef ssize_t Request(void (*release)(void *));
    if (!code_slot.get) {
        Request *request = (Request *)symbol_of_either("PyUnstable_Eval_RequestCodeExtraIndex",
                                                       "_PyEval_RequestCodeExtraIndex");
        slot_set =
            (__typeof__(slot_set))symbol_of_either("PyUnstable_Code_SetExtra", "_PyCode_SetExtra");
        code_slot.get = (__typeof__(code_slot.get))symbol_of_either("PyUnstable_Code_GetExtra",
                                                                    "_PyCode_GetExtra");
        code_slot.index = request && slot_set && code_slot.get ? request(free) : -1;
    }
    return code_slot.index >= 0;
}

/* The path from the longest entry of sys.path that holds the file. */
static const char *path_shorten(const char *path) {
    PyObject *folders = py.PySys_GetObject("path");
    size_t longest = 0;
    for (ssize_t i = 0; folders && i < py.PyList_Size(folders); i++) {
        const char *folder = py.PyUnicode_AsUTF8(py.PyList_GetItem(folders, i));
        size_t length = folder ? strlen(folder) : 0;
        if (length && length >= longest && strncmp(path, folder, length) == 0 &&
            path[length] == '/')
            longest = length + 1;
    }
    py.PyErr_Clear();
    return path + longest;
}

static CodeRole role_find(const char *path, const char *function) {
    static const char *const folding[] = {"<frozen importlib._bootstrap",
                                          "/torch/_dynamo/convert_frame.py",
                                          "/torch/_inductor/compile_fx.py"};
    for (size_t i = 0; i < COUNT_OF(folding); i++)
        if (strstr(path, folding[i]))
            return CODE_FOLDS;
    if (strcmp(function, "<module>") != 0)
        return strcmp(function, "_run_module_as_main") == 0 ? CODE_ENTRY : CODE_PLAIN;
    bool installed = *path == '<' || strstr(path, "/site-packages/") ||
                     strstr(path, "/dist-packages/") || strstr(path, "/lib/python3") ||
                     strstr(path, "/lib64/python3") || strstr(path, "/torchinductor_");
    return installed ? CODE_ENTRY : CODE_OWN_MODULE;
}

const CodeName *code_name_make(PyObject *code) {
    char path[1024], function[256];
    python_attribute_text(code, "co_filename", path, sizeof path);
    python_attribute_text(code, "co_name", function, sizeof function);
    long line = python_attribute_integer(code, "co_firstlineno");
    const char *file = path_shorten(path);
    size_t size_bytes = strlen(file) + strlen(function) + sizeof "(-9223372036854775808): ";

    bool outermost = thread_own_work_begin();
    CodeName *name = malloc(sizeof *name + size_bytes);
    thread_own_work_end(outermost);
    if (name) {
        snprintf(name->text, size_bytes, "%s(%ld): %s", file, line, function);
        name->hash = label_hash(name->text, strlen(name->text));
        name->role = role_find(path, function);
    }
    if (name && slot_set(code, code_slot.index, name) == 0)
        return name;
    py.PyErr_Clear();
    free(name);
    framework_warn_no_memory();
    return NULL;
}
