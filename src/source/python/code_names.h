/* What is known about each Python function. It is kept on the function's code object, and freed
 * with it. All of these need the GIL. */
#ifndef SOURCE_PYTHON_CODE_NAMES_H
#define SOURCE_PYTHON_CODE_NAMES_H

#include "source/python/api.h"

typedef enum CodeRole {
    CODE_PLAIN,
    /* Importing PyTorch, or compiling a model, takes more call paths than a session has room for.
     * So the outermost function of an import or of a compilation stands for all of it. */
    CODE_FOLDS,
    /* The top level of one of the program's own modules, which is recorded even during an import.
     */
    CODE_OWN_MODULE,
    /* With nothing around it, this is the program: the text of `python -c`, or runpy. */
    CODE_ENTRY,
} CodeRole;

typedef struct CodeName {
    uint64_t hash;
    CodeRole role;
    char text[]; /* as in PyTorch's traces: "train.py(12): forward" */
} CodeName;

typedef struct CodeSlot {
    int (*get)(PyObject *code, ssize_t index, void **value);
    ssize_t index;
} CodeSlot;

extern CodeSlot code_slot __attribute__((visibility("hidden")));

/* Before the others. False if Python has no room left on its code objects. */
bool code_names_prepare(void);

const CodeName *code_name_make(PyObject *code);

/* NULL when memory runs out. */
ALWAYS_INLINE const CodeName *code_name(PyObject *code) {
    void *name = NULL;
    code_slot.get(code, code_slot.index, &name);
    return LIKELY(name) ? name : code_name_make(code);
}

#endif
