/* Each call of an nn.Module as a scope. */
#ifndef SOURCE_TORCH_MODULES_H
#define SOURCE_TORCH_MODULES_H

#include <stdbool.h>

/* `origins` also notes each module's autograd functions, and needs torch_layout_is_known. False if
 * Module.__call__ cannot be wrapped. Needs the GIL. */
bool modules_configure(bool on, bool origins);

#endif
