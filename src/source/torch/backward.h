/* Which module each backward function came from. These need torch_layout_is_known.
 *
 * Autograd numbers the functions that each thread makes during the forward pass, and reports that
 * number and thread when it runs one. */
#ifndef SOURCE_TORCH_BACKWARD_H
#define SOURCE_TORCH_BACKWARD_H

#include "source/torch/module_names.h"
#include "source/torch/thread.h"

/* Gives the functions that the thread has made since its last call of this to its innermost module.
 * Call it before that module changes. */
void backward_note(TorchThread *thread);

/* NULL if the function was made outside any module. Any thread may ask. */
const ModuleName *backward_origin(const RecordFunction *function);

#endif
