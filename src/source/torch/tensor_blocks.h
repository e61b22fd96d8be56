/* The live blocks of PyTorch's allocators. A free counts only if the allocation did, in the same
 * recording. Any thread may call these. */
#ifndef SOURCE_TORCH_TENSOR_BLOCKS_H
#define SOURCE_TORCH_TENSOR_BLOCKS_H

#include <scopetab/scopetab.h>

void tensor_block_allocated(sctab_space space, const void *address, size_t size_bytes);
void tensor_block_freed(sctab_space space, const void *address);

/* For when frees will no longer be reported. */
void tensor_blocks_forget(void);
/* In the child of a fork. */
void tensor_blocks_forked(void);

#endif
