/* A hash index over an array that the caller owns: it maps a hash to candidate positions, and the
 * caller compares the keys. A zeroed Index is empty. */
#ifndef BASE_INDEX_H
#define BASE_INDEX_H

#include "base/util.h"

#define INDEX_NONE UINT32_MAX

typedef struct IndexSlot {
    uint32_t hash;
    uint32_t position_plus_one; /* 0 in an empty slot */
} IndexSlot;

typedef struct Index {
    IndexSlot *slots;
    size_t mask, count;
} Index;

/* False when memory runs out. */
bool index_add(Index *index, uint64_t hash, uint32_t position);
void index_free(Index *index);

/* For INDEX_EACH. */
static inline uint32_t index_next(const Index *index, uint32_t hash, uint32_t *probes) {
    while (index->slots) {
        IndexSlot slot = index->slots[(hash + (*probes)++) & index->mask];
        if (!slot.position_plus_one || slot.hash == hash)
            return slot.position_plus_one - 1;
    }
    return INDEX_NONE;
}

/* Declares `position` as each position that was added with this hash. */
#define INDEX_EACH(position, index, hash)                                                          \
    for (uint32_t probes_ = 0, position; /* NOLINT(bugprone-macro-parentheses) */                  \
         ((position) = index_next(index, (uint32_t)(hash), &probes_)) != INDEX_NONE;)

#endif
