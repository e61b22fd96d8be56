/* PyTorch's operators, autograd functions and record_function ranges, as scopes. */
#ifndef SOURCE_TORCH_OPERATORS_H
#define SOURCE_TORCH_OPERATORS_H

#include "source/torch/thread.h"

typedef struct OperatorOptions {
    bool on;
    bool shapes, origins; /* each needs torch_layout_is_known */
} OperatorOptions;

/* Adds, replaces or removes PyTorch's callbacks. Calls that are open still end. Needs the GIL. */
void operators_configure(OperatorOptions options);

/* For an operator that PyTorch does not report. The first gives a token for the second. */
uint64_t operator_begin_named(TorchThread *thread, const char *name);
void operator_end_named(TorchThread *thread, uint64_t token);

#endif
