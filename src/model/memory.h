/* How allocations and frees make net changes and peaks, in a trace and in a window.
 *
 * A MemoryLevel starts at zero with its call or process. Its peak is the highest that it has been:
 * +8, -8, +5 leave a level of 5 and a peak of 8. The recorder finds the same peaks while the calls
 * are still open, so that they survive a crash: see record/memory.c. */
#ifndef MODEL_MEMORY_H
#define MODEL_MEMORY_H

#include "model/profile.h"

/* Continues a level with a stretch that had its own, such as a child call that has ended. */
static inline void memory_level_append(MemoryLevel *level, MemoryLevel next) {
    level->peak_bytes = max_i64(level->peak_bytes, add_i64(level->current_bytes, next.peak_bytes));
    level->current_bytes = add_i64(level->current_bytes, next.current_bytes);
}

/* An allocation or, with negative bytes, a free. */
static inline void memory_level_add(MemoryLevel *level, int64_t bytes) {
    memory_level_append(level, (MemoryLevel){bytes, bytes});
}

/* Charges an allocation or a free to its innermost span. False when memory runs out. */
static inline bool node_add_memory(Node *node, uint32_t space, int64_t bytes) {
    if (!node_extra(node))
        return false;
    NodeMemory *memory = &node->extra->memory[space];
    memory->self_net_bytes = add_i64(memory->self_net_bytes, bytes);
    memory->self_allocated_bytes = add_i64(memory->self_allocated_bytes, max_i64(bytes, 0));
    return true;
}

/* Keeps the peak of one call that has ended, if it is the highest. False when memory runs out. */
static inline bool node_add_peak(Node *node, uint32_t space, int64_t peak_bytes) {
    if (peak_bytes <= 0)
        return true;
    if (!node_extra(node))
        return false;
    NodeMemory *memory = &node->extra->memory[space];
    memory->peak_bytes = max_i64(memory->peak_bytes, peak_bytes);
    return true;
}

#endif
