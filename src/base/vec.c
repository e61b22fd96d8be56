/* Growth of arrays. */
#include "base/vec.h"

#include <string.h>

bool vec_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes) {
    size_t wanted = max_u64(max_u64(needed, *capacity + *capacity / 2), 8);
    size_t size_bytes;
    if (__builtin_mul_overflow(wanted, item_bytes, &size_bytes))
        return false;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, size_bytes);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}
