/* A hash table of blocks by address, with linear probing. It lives outside the program's heap. */
#include "source/torch/tensor_blocks.h"

#include "base/os/pages.h"
#include "record/framework.h"
#include "record/holders.h"
#include "source/heap/blocks.h"

typedef struct TensorBlock {
    const void *address; /* NULL in an empty slot */
    uint64_t size_bytes;
    sctab_space space;
    HolderNumber holder;
    bool in_heap; /* the malloc tracker has counted its bytes, and will count their free */
} TensorBlock;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    TensorBlock *slots;
    size_t count, capacity;
    uintptr_t epoch;     /* of the recorder, when `generation` was last checked */
    uint64_t generation; /* of the recording that the table is about */
} table;

static size_t home_of(const void *address) {
    return hash_numbers((uintptr_t)address, 0) & (table.capacity - 1);
}

/* The block's slot, or the empty one where it would go. */
static TensorBlock *slot_find(sctab_space space, const void *address) {
    size_t at = home_of(address);
    while (table.slots[at].address &&
           (table.slots[at].address != address || table.slots[at].space != space))
        at = (at + 1) & (table.capacity - 1);
    return &table.slots[at];
}

static bool table_make_room(void) {
    if (2 * table.count < table.capacity)
        return true;
    TensorBlock *before = table.slots;
    size_t before_capacity = table.capacity, capacity = max_u64(2 * before_capacity, 1024);
    TensorBlock *slots = os_pages_alloc(capacity * sizeof *slots);
    if (!slots)
        return false;
    table.slots = slots;
    table.capacity = capacity;
    for (size_t i = 0; i < before_capacity; i++)
        if (before[i].address)
            *slot_find(before[i].space, before[i].address) = before[i];
    os_pages_free(before, before_capacity * sizeof *before);
    return true;
}

/* Removes the block and gives it, or an empty one. Later blocks move up to close the gap. */
static TensorBlock table_take(sctab_space space, const void *address) {
    TensorBlock *slot = table.count ? slot_find(space, address) : NULL;
    if (!slot || !slot->address)
        return (TensorBlock){0};
    TensorBlock taken = *slot;
    size_t mask = table.capacity - 1, gap = (size_t)(slot - table.slots);
    for (size_t at = (gap + 1) & mask; table.slots[at].address; at = (at + 1) & mask) {
        if (((at - home_of(table.slots[at].address)) & mask) >= ((at - gap) & mask)) {
            table.slots[gap] = table.slots[at];
            gap = at;
        }
    }
    table.slots[gap].address = NULL;
    table.count--;
    return taken;
}

static void table_clear(void) {
    os_pages_free(table.slots, table.capacity * sizeof *table.slots);
    table.slots = NULL;
    table.count = table.capacity = 0;
}

/* A new session, a reset and a fork each start a new recording, which has allocated nothing. */
static void table_lock(void) {
    pthread_mutex_lock(&lock);
    uintptr_t epoch = ACQUIRE(recorder_epoch);
    if (epoch == table.epoch)
        return;
    Recording *recording = recorder_acquire();
    if (recording && recording->generation != table.generation) {
        table.generation = recording->generation;
        table_clear();
    }
    recording_release(recording);
    table.epoch = epoch;
}

/* Every tensor's allocation and free comes through here. */
static void block_report(TensorBlock *block, bool freed) {
    if (!block->address)
        return;
    if (!block->in_heap && freed)
        record_block_freed(block->space, block->size_bytes, block->holder);
    else if (!block->in_heap)
        block->holder = record_block_allocated(block->space, block->size_bytes, NULL);
    int64_t bytes = (int64_t)block->size_bytes;
    framework_tensor_level_add(block->space, freed ? -bytes : bytes);
}

void tensor_block_allocated(sctab_space space, const void *address, size_t size_bytes) {
    if (!address || !size_bytes || !(SCTAB_RECORDING() || recorder_is_paused()))
        return;
    TensorBlock block = {address, size_bytes, space, HOLDER_NONE,
                         space == SCTAB_HOST && block_is_counted(address)};
    table_lock();
    TensorBlock earlier = table_take(space, address);
    bool kept = table_make_room();
    /* While torch.profiler tracks memory, a host block is reported twice. With another size, the
     * earlier block's free went by unseen. */
    if (kept && earlier.size_bytes == size_bytes && earlier.in_heap == block.in_heap) {
        block = earlier;
    } else {
        block_report(&earlier, true);
        if (kept)
            block_report(&block, false);
    }
    if (kept) {
        *slot_find(space, address) = block;
        table.count++;
    }
    pthread_mutex_unlock(&lock);
    if (!kept)
        framework_warn_no_memory();
}

void tensor_block_freed(sctab_space space, const void *address) {
    table_lock();
    TensorBlock block = table_take(space, address);
    pthread_mutex_unlock(&lock);
    block_report(&block, true);
}

void tensor_blocks_forget(void) {
    pthread_mutex_lock(&lock);
    table_clear();
    pthread_mutex_unlock(&lock);
}

/* Another thread may have been changing the table, so its pages are left as they are. */
void tensor_blocks_forked(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(&table, 0, sizeof table);
}
