/* Each loan has a slot, whose place in the table gives the buffer's size. */
#include "source/device/buffers.h"

#include <stdatomic.h>

#include "base/os/pages.h"

typedef uint8_t *_Atomic Slot;

static Slot lent[BUFFERS_LARGE + BUFFERS_SMALL];
static Slot spare[4]; /* large ones: a fresh buffer costs a page fault for every 19 kernels */
static atomic_size_t loans;

/* The place of the slot that changed, or `count` if none held `before`. */
static size_t slot_replace(Slot *slots, size_t count, uint8_t *before, uint8_t *after) {
    size_t at = 0;
    for (; at < count; at++) {
        uint8_t *expected = before;
        if (slots[at] == before && atomic_compare_exchange_strong(&slots[at], &expected, after))
            break;
    }
    return at;
}

static size_t slot_bytes(size_t at) {
    return at < BUFFERS_LARGE ? BUFFER_LARGE_BYTES : BUFFER_SMALL_BYTES;
}

uint8_t *buffers_lend(size_t *size_bytes) {
    static uint8_t reserved;
    size_t at = loans < COUNT_OF(lent) ? slot_replace(lent, COUNT_OF(lent), NULL, &reserved)
                                       : COUNT_OF(lent);
    if (at == COUNT_OF(lent))
        return NULL;
    uint8_t *buffer = NULL;
    for (size_t i = 0; at < BUFFERS_LARGE && !buffer && i < COUNT_OF(spare); i++)
        buffer = atomic_exchange(&spare[i], NULL);
    lent[at] = buffer = buffer ? buffer : os_pages_alloc(slot_bytes(at));
    if (buffer) {
        loans++;
        *size_bytes = slot_bytes(at);
    }
    return buffer;
}

void buffers_take_back(uint8_t *buffer, bool reuse) {
    size_t at = buffer ? slot_replace(lent, COUNT_OF(lent), buffer, NULL) : COUNT_OF(lent);
    if (at == COUNT_OF(lent))
        return;
    loans--;
    if (!reuse || at >= BUFFERS_LARGE ||
        slot_replace(spare, COUNT_OF(spare), NULL, buffer) == COUNT_OF(spare))
        os_pages_free(buffer, slot_bytes(at));
}

bool buffers_are_lent(void) {
    return loans != 0;
}

void buffers_free_spares(void) {
    for (size_t i = 0; i < COUNT_OF(spare); i++)
        os_pages_free(atomic_exchange(&spare[i], NULL), BUFFER_LARGE_BYTES);
}
