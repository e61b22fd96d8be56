/* The sizes and holders of live blocks, in a map with a slot of 4 bytes for each 16 of the heap.
 *
 * A block's slots are its own, so threads need no lock. A slot has a tag of 6 bits under a value.
 * In a block's first slot the value is its holder, and the tag a small size plus one, or TAG_LONG:
 * such a block is long enough to own the next two slots, whose values are its size. */
#include "source/heap/blocks.h"

#include <errno.h>

#include <scopetab/scopetab.h>

#include "base/os/pages.h"
#include "record/cost.h"
#include "record/hooks.h"
#include "record/recorder.h"
#include "source/heap/call_stack.h"

enum { TAG_BITS = 32 - SPOOL_HOLDER_BITS, TAG_SIZE_PART = (1 << TAG_BITS) - 1 };
enum { TAG_NONE = 0, TAG_LONG = TAG_SIZE_PART - 1 };

typedef struct Block {
    uint64_t size_bytes;
    HolderNumber holder;
    bool counted;
} Block;

/* An address is split in three: a branch, a leaf in it, and a slot in that. A leaf takes 4 MB of
 * address space for 16 MB of heap, so the map grows with the heap and RLIMIT_AS leaves it room.
 * Some allocators put small blocks at odd multiples of 8, and those have leaves of their own. */
enum { ADDRESS_BITS = 48, BRANCH_BITS = 36, LEAF_BITS = 24 };

#define LARGEST_PAGE_BYTES 65536
#define BRANCHES ((size_t)1 << (ADDRESS_BITS - BRANCH_BITS))
#define LEAVES ((size_t)1 << (BRANCH_BITS - LEAF_BITS))
#define LEAF_SLOTS ((size_t)1 << (LEAF_BITS - 4))

typedef struct Leaf {
    uint32_t slots[LEAF_SLOTS + LARGEST_PAGE_BYTES / 4]; /* the last block's size may spill over */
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

ALWAYS_INLINE Leaf ***branch_of(uintptr_t address) {
    return &map.branches[(address >> BRANCH_BITS) % BRANCHES];
}

/* NULL if its branch has not been made. */
ALWAYS_INLINE Leaf **leaf_place(uintptr_t address) {
    Leaf **leaves = ACQUIRE(*branch_of(address));
    return leaves ? &leaves[(address >> LEAF_BITS) % LEAVES * 2 + address / 8 % 2] : NULL;
}

ALWAYS_INLINE uint32_t *slot_find(const void *block) {
    Leaf **place = leaf_place((uintptr_t)block), *leaf = place ? ACQUIRE(*place) : NULL;
    return leaf ? &leaf->slots[(uintptr_t)block / 16 % LEAF_SLOTS] : NULL;
}

static NOINLINE uint32_t *slot_make(const void *block) {
    uintptr_t address = (uintptr_t)block;
    if (!leaf_place(address))
        pages_install((void **)branch_of(address), 2 * LEAVES * sizeof(Leaf *));
    Leaf **place = leaf_place(address);
    if (place && pages_install((void **)place, sizeof(Leaf))) {
        Leaf *made = ACQUIRE(*place);
        made->next = LOAD(map.all);
        while (!SWAP_IF(map.all, &made->next, made)) {
        }
    }
    return slot_find(block);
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

ALWAYS_INLINE bool slot_starts_block(uint32_t slot) {
    return (slot & TAG_SIZE_PART) != TAG_NONE && (slot & TAG_SIZE_PART) != TAG_SIZE_PART;
}

/* Removes the block from its slot, which may be NULL. */
ALWAYS_INLINE Block slot_take(uint32_t *slot) {
    if (UNLIKELY(LOAD(map.epoch) != LOAD(recorder_epoch)) && !thread_is_inside())
        map_follow_recording();
    uint32_t first = slot ? LOAD(*slot) : 0;
    if (!slot_starts_block(first))
        return (Block){0};
    STORE(*slot, 0);
    Block block = {(first & TAG_SIZE_PART) - 1, first >> TAG_BITS, true};
    if ((first & TAG_SIZE_PART) == TAG_LONG)
        block.size_bytes = LOAD(slot[1]) >> TAG_BITS | (uint64_t)(LOAD(slot[2]) >> TAG_BITS)
                                                           << SPOOL_HOLDER_BITS;
    return block;
}

ALWAYS_INLINE void slot_put(uint32_t *slot, Block block) {
    uint32_t tag = (uint32_t)min_u64(block.size_bytes + 1, TAG_LONG);
    if (tag == TAG_LONG) {
        STORE(slot[1], (uint32_t)block.size_bytes << TAG_BITS | TAG_SIZE_PART);
        STORE(slot[2],
              (uint32_t)(block.size_bytes >> SPOOL_HOLDER_BITS) << TAG_BITS | TAG_SIZE_PART);
    }
    STORE(*slot, block.holder << TAG_BITS | tag);
}

ALWAYS_INLINE void taken_report(Block taken) {
    if (taken.size_bytes && !thread_is_inside())
        record_block_freed(SCTAB_HOST, taken.size_bytes, taken.holder);
}

static NOINLINE void block_note(void *address, size_t size_bytes, const StackRegisters *hook) {
    /* It is there if its free went by unseen, or if one function of the allocator calls another. */
    uint32_t *slot = slot_find(address);
    Block block = slot_take(slot);
    bool counted = block.counted && block.size_bytes == size_bytes;
    if (!counted)
        taken_report(block);
    if (thread_is_inside() || !(SCTAB_RECORDING() || recorder_is_paused()))
        return;
    if (UNLIKELY(!slot) && !(slot = slot_make(address))) {
        record_warn("memory_untracked", 1, "allocation left out, for lack of memory to track it");
        return;
    }
    if (!counted) {
        CallStack stack;
        call_stack_take(&stack, hook);
        block = (Block){size_bytes, record_block_allocated(SCTAB_HOST, size_bytes, &stack), true};
    }
    slot_put(slot, block);
}

/* The stack begins with the caller of the function that this is inlined into. */
ALWAYS_INLINE void block_note_timed(void *block, size_t size_bytes) {
    if (!block)
        return;
    uint64_t timed_from = cost_sample_begin();
    StackRegisters registers = stack_registers();
    block_note(block, size_bytes, &registers);
    if (UNLIKELY(timed_from))
        cost_sample_end(timed_from);
}

void block_allocated(void *block, size_t size_bytes) {
    block_note_timed(block, size_bytes);
}

void block_freeing(void *block) {
    if (!block)
        return;
    uint64_t timed_from = cost_sample_begin();
    taken_report(slot_take(slot_find(block)));
    if (UNLIKELY(timed_from))
        cost_sample_end(timed_from);
}

bool block_is_counted(const void *block) {
    const uint32_t *slot = slot_find(block);
    return slot && slot_starts_block(LOAD(*slot));
}

void *block_reallocate(Reallocator *reallocate, void *block, size_t size_bytes) {
    /* Afterwards the address may already be another thread's. */
    uint32_t *slot = block ? slot_find(block) : NULL;
    Block taken = slot_take(slot);
    void *moved = reallocate(block, size_bytes);
    if (moved || !size_bytes)
        taken_report(taken);
    else if (taken.counted)
        slot_put(slot, taken);
    block_note_timed(moved, size_bytes);
    return moved;
}
