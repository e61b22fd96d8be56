/* The sizes of live blocks, in a map with one byte for each 8 of the heap.
 *
 * A block's bytes in the map are its own, so threads need no lock. The first is 0 where no block
 * starts, a small size plus one, or LONG_SIZE: such a block is long enough to own the next bytes,
 * which hold 7 bits of its size each and have the top bit set. */
#include "source/heap/blocks.h"

#include <errno.h>

#include <scopetab/scopetab.h>

#include "base/os/pages.h"
#include "record/cost.h"
#include "record/hooks.h"
#include "record/recorder.h"

enum { LONG_SIZE = 127, SIZE_DIGITS = 7 };

/* An address is split in three: a branch, a leaf in it, and a slot in that. A leaf takes 2 MB of
 * address space for 16 MB of heap, so the map grows with the heap and RLIMIT_AS leaves it room. */
enum { ADDRESS_BITS = 48, BRANCH_BITS = 36, LEAF_BITS = 24 };

#define LARGEST_PAGE_BYTES 65536
#define BRANCHES ((size_t)1 << (ADDRESS_BITS - BRANCH_BITS))
#define LEAVES ((size_t)1 << (BRANCH_BITS - LEAF_BITS))
#define LEAF_SLOTS ((size_t)1 << (LEAF_BITS - 3))

typedef struct Leaf {
    uint8_t slots[LEAF_SLOTS + LARGEST_PAGE_BYTES]; /* the last block's digits may spill over */
    struct Leaf *next;
} Leaf;

static struct {
    Leaf *all;
    uintptr_t epoch;     /* of the recorder, when `generation` was last checked */
    uint64_t generation; /* of the recording that the map is about */
    Leaf **branches[BRANCHES];
} map;

/* Puts zeroed pages at *place unless another thread is first. True if this call did. */
static NOINLINE bool pages_install(void **place, size_t size_bytes) {
    int programs_errno = errno;
    void *made = os_pages_alloc(size_bytes), *none = NULL;
    if (made)
        os_pages_keep_small(made, size_bytes);
    bool installed = made && SWAP_IF(*place, &none, made);
    if (!installed)
        os_pages_free(made, size_bytes);
    errno = programs_errno;
    return installed;
}

static uint8_t *slot_find(const void *block, bool make) {
    uintptr_t address = (uintptr_t)block % (UINT64_C(1) << ADDRESS_BITS);
    Leaf ***branch = &map.branches[address >> BRANCH_BITS];
    if (make && !ACQUIRE(*branch))
        pages_install((void **)branch, LEAVES * sizeof(Leaf *));
    Leaf **leaves = ACQUIRE(*branch);
    Leaf **place = leaves ? &leaves[(address >> LEAF_BITS) % LEAVES] : NULL;
    if (make && place && !ACQUIRE(*place) && pages_install((void **)place, sizeof(Leaf))) {
        Leaf *made = ACQUIRE(*place);
        made->next = LOAD(map.all);
        while (!SWAP_IF(map.all, &made->next, made)) {
        }
    }
    Leaf *leaf = place ? ACQUIRE(*place) : NULL;
    return leaf ? &leaf->slots[address / 8 % LEAF_SLOTS] : NULL;
}

/* A new session, a reset and a fork each start a new recording, which has allocated nothing. */
static NOINLINE void map_follow_recording(void) {
    int programs_errno = errno;
    uintptr_t epoch = ACQUIRE(recorder_epoch);
    Recording *recording = recorder_acquire();
    if (recording && EXCHANGE(map.generation, recording->generation) != recording->generation)
        for (Leaf *leaf = ACQUIRE(map.all); leaf; leaf = leaf->next)
            os_pages_clear(leaf->slots, sizeof leaf->slots);
    recording_release(recording);
    STORE(map.epoch, epoch);
    errno = programs_errno;
}

/* Removes the block. Gives its size plus one, or 0 if it was not there. */
static uint64_t map_take(const void *block) {
    if (UNLIKELY(LOAD(map.epoch) != LOAD(recorder_epoch)) && !thread_is_inside())
        map_follow_recording();
    uint8_t *slot = slot_find(block, false);
    uint64_t first = slot ? LOAD(*slot) : 0, size_bytes = 0;
    if (!first || first > LONG_SIZE)
        return 0;
    STORE(*slot, 0);
    for (int i = 0; first == LONG_SIZE && i < SIZE_DIGITS; i++)
        size_bytes |= (uint64_t)(LOAD(slot[1 + i]) & 0x7F) << 7 * i;
    return first == LONG_SIZE ? size_bytes + 1 : first;
}

static bool map_put(const void *block, uint64_t size_bytes) {
    uint8_t *slot = slot_find(block, true);
    if (!slot)
        return false;
    bool is_long = size_bytes + 1 >= LONG_SIZE;
    for (int i = 0; is_long && i < SIZE_DIGITS; i++)
        STORE(slot[1 + i], (uint8_t)(0x80 | size_bytes >> 7 * i));
    STORE(*slot, (uint8_t)(is_long ? LONG_SIZE : size_bytes + 1));
    return true;
}

static void taken_report(uint64_t taken) {
    if (taken > 1 && !thread_is_inside())
        sctab_freed(SCTAB_HOST, taken - 1);
}

static void block_note(void *block, size_t size_bytes) {
    /* It is there if its free went by unseen, or if one function of the allocator calls another. */
    uint64_t taken = map_take(block);
    bool counted = taken == size_bytes + 1;
    if (!counted)
        taken_report(taken);
    if (thread_is_inside() || !(SCTAB_RECORDING() || recorder_is_paused()))
        return;
    if (!map_put(block, size_bytes))
        record_warn("memory_untracked", 1, "allocation left out, for lack of memory to track it");
    else if (!counted)
        sctab_allocated(SCTAB_HOST, size_bytes);
}

void block_allocated(void *block, size_t size_bytes) {
    if (!block)
        return;
    uint64_t timed_from = cost_sample_begin();
    block_note(block, size_bytes);
    if (UNLIKELY(timed_from))
        cost_sample_end(timed_from);
}

void block_freeing(void *block) {
    if (!block)
        return;
    uint64_t timed_from = cost_sample_begin();
    taken_report(map_take(block));
    if (UNLIKELY(timed_from))
        cost_sample_end(timed_from);
}

bool block_is_counted(const void *block) {
    const uint8_t *slot = slot_find(block, false);
    return slot && LOAD(*slot) && LOAD(*slot) <= LONG_SIZE;
}

void *block_reallocate(Reallocator *reallocate, void *block, size_t size_bytes) {
    /* Afterwards the address may already be another thread's. */
    uint64_t taken = block ? map_take(block) : 0;
    void *moved = reallocate(block, size_bytes);
    if (moved || !size_bytes)
        taken_report(taken);
    else if (taken)
        map_put(block, taken - 1);
    block_allocated(moved, size_bytes);
    return moved;
}
