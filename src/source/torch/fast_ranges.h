/* The ranges that PyTorch opens only while it believes that its own profiler is on: those of
 * torch.compile's graphs and kernels, and any other _RecordFunctionFast. */
#ifndef SOURCE_TORCH_FAST_RANGES_H
#define SOURCE_TORCH_FAST_RANGES_H

#include "source/python/api.h"

/* Needs the GIL. */
void fast_ranges_configure(bool on);

/* Makes a method of one of PyTorch's C types call `wrapper`. False if `type` is NULL, or has no
 * such method, or one that differs in whether it takes `keywords`. Needs the GIL. */
bool torch_method_wrap(PyObject *type, const char *name, bool keywords, PyMethod *wrapper,
                       PyMethod **original);

#endif
