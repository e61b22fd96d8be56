/* Growth of a hash index: open addressing, at most half full. */
#include "base/index.h"

#include <stdlib.h>

#include "base/os/pages.h"

static void slot_place(IndexSlot *slots, size_t mask, IndexSlot slot) {
    size_t at = slot.hash & mask;
    while (slots[at].position_plus_one)
        at = (at + 1) & mask;
    slots[at] = slot;
}

static bool index_grow(Index *index) {
    size_t mask = index->slots ? index->mask * 2 + 1 : 31;
    IndexSlot *slots = calloc(mask + 1, sizeof *slots);
    if (!slots)
        return false;
    os_pages_prefer_huge(slots, (mask + 1) * sizeof *slots);
    for (size_t i = 0; index->slots && i <= index->mask; i++)
        if (index->slots[i].position_plus_one)
            slot_place(slots, mask, index->slots[i]);
    free(index->slots);
    index->slots = slots;
    index->mask = mask;
    return true;
}

bool index_add(Index *index, uint64_t hash, uint32_t position) {
    if ((!index->slots || index->count * 2 > index->mask) && !index_grow(index))
        return false;
    slot_place(index->slots, index->mask, (IndexSlot){(uint32_t)hash, position + 1});
    index->count++;
    return true;
}

void index_free(Index *index) {
    free(index->slots);
    *index = (Index){0};
}
