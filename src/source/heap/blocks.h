/* The program's heap blocks, for --memory. A block counts with the size that was asked for. A free
 * counts only if the allocation did, in the same recording. All of these keep errno. */
#ifndef SOURCE_HEAP_BLOCKS_H
#define SOURCE_HEAP_BLOCKS_H

#include "source/hooks.h"

/* After an allocation, and before a free. The block may be NULL. */
void block_allocated(void *block, size_t size_bytes);
void block_freeing(void *block);

/* True if the block's allocation has been counted, and so its free will be. */
bool block_is_counted(const void *block);

/* Calls `reallocate`, and counts what it did. */
void *block_reallocate(Reallocator *reallocate, void *block, size_t size_bytes);

#endif
