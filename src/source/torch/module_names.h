/* Naming each nn.Module by its path from the root model. All of these need the GIL.
 *
 * No Python code runs meanwhile, since torch.compile would try to compile it. */
#ifndef SOURCE_TORCH_MODULE_NAMES_H
#define SOURCE_TORCH_MODULE_NAMES_H

#include "source/python/api.h"

/* It lasts as long as the process, so any thread may read it without the GIL. */
typedef struct ModuleName {
    uint64_t hash;
    const char *scope_text; /* for framework_begin: the path, as both name and origin */
    char path[];            /* "encoder.layers.3.attn"; of a root, its class */
} ModuleName;

/* Forgets all modules. False when memory runs out. */
bool module_names_reset(PyObject *module_type);

/* `enclosing` is the address of the module whose call this one is inside, or NULL. Gives NULL for a
 * module that should have no row. `compiled` says whether torch.compile runs it. */
const ModuleName *module_name_find(PyObject *module, const void *enclosing, bool *compiled);

#endif
