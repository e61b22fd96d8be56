/* The ranges that PyTorch opens only while it believes that its own profiler is on: those of
 * torch.compile's graphs and kernels, and any other _RecordFunctionFast. */
#ifndef SOURCE_TORCH_FAST_RANGES_H
#define SOURCE_TORCH_FAST_RANGES_H

#include <stdbool.h>

/* Needs the GIL. */
void fast_ranges_configure(bool on);

#endif
