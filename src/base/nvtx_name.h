/* The annotations that PyTorch's emit_nvtx puts behind an operator's name, as in
 * "aten::mm, seq = 7, op_id = 12". Rows leave them out, live and from an Nsight Systems export. */
#ifndef BASE_NVTX_NAME_H
#define BASE_NVTX_NAME_H

#include "base/util.h"

/* The length of the text without them. `comma` is its first comma, or its end. */
size_t nvtx_name_length(const char *text, const char *comma);

#endif
