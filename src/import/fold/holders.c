/* Matching each free to its allocation by address. */
#include "import/fold/holders.h"

#include "base/hash.h"
#include "model/holdings.h"

/* A process's memory in one space. */
typedef struct Heap {
    int64_t level_bytes, peak_bytes;
    size_t peak_end; /* how many records had been replayed when the peak was first reached */
} Heap;

/* One address of one heap. */
typedef struct Place {
    int64_t address;
    size_t heap;
    const Allocation *live; /* or NULL */
} Place;

typedef struct Replay {
    const Folding *folding;
    const Allocation *all;
    Heap *heaps;       /* by process, then space */
    Holding *holdings; /* by node, then space */
    VEC(Place) places;
    Index index;
} Replay;

static size_t heap_of(const Replay *replay, const Allocation *record) {
    uint32_t thread = replay->folding->trace->tracks.items[record->track].thread;
    return (size_t)replay->folding->profile->threads.items[thread].process * MEMORY_SPACES +
           record->space;
}

/* NULL when memory runs out. */
static Place *place_find(Replay *replay, size_t heap, int64_t address) {
    uint64_t hash = hash_numbers((uint64_t)address, heap);
    INDEX_EACH (at, &replay->index, hash)
        if (at < replay->places.count && replay->places.items[at].address == address &&
            replay->places.items[at].heap == heap)
            return &replay->places.items[at];
    bool ok = index_add(&replay->index, hash, (uint32_t)replay->places.count) &&
              vec_push(&replay->places, (Place){address, heap, NULL});
    return ok ? &replay->places.items[replay->places.count - 1] : NULL;
}

/* Counts the place's block, which the record at `end` frees; SIZE_MAX if none does. */
static void block_count(Replay *replay, const Place *place, size_t end) {
    const Allocation *block = place->live;
    if (!block)
        return;
    size_t peak_end = replay->heaps[place->heap].peak_end;
    bool at_peak = (size_t)(block - replay->all) < peak_end && end >= peak_end;
    holding_add(&replay->holdings[(size_t)block->node * MEMORY_SPACES + block->space],
                (Holding){{[HELD_AT_PEAK] = at_peak ? block->bytes : 0,
                           [HELD_AT_END] = end == SIZE_MAX ? block->bytes : 0,
                           [HELD_ALLOCATED] = block->bytes,
                           [HELD_ALLOCATIONS] = 1}});
}

static bool replay_run(Replay *replay, size_t count) {
    for (size_t at = 0; at < count; at++) {
        Heap *heap = &replay->heaps[heap_of(replay, &replay->all[at])];
        heap->level_bytes = add_i64(heap->level_bytes, replay->all[at].bytes);
        if (heap->level_bytes > heap->peak_bytes)
            *heap = (Heap){heap->level_bytes, heap->level_bytes, at + 1};
    }
    for (size_t at = 0; at < count; at++) {
        const Allocation *record = &replay->all[at];
        if (record->address == ID_ABSENT || !record->bytes)
            continue;
        Place *place = place_find(replay, heap_of(replay, record), record->address);
        if (!place)
            return false;
        /* A new block at a live one's address means that the trace lacks that one's free. */
        block_count(replay, place, at);
        place->live = record->bytes > 0 ? record : NULL;
    }
    VEC_EACH (place, &replay->places)
        block_count(replay, place, SIZE_MAX);
    return true;
}

bool holders_find(Folding *folding, const Allocation *all, size_t count) {
    Profile *profile = folding->profile;
    size_t slots = profile->nodes.count * MEMORY_SPACES;
    Replay replay = {.folding = folding,
                     .all = all,
                     .heaps = calloc(profile->processes.count * MEMORY_SPACES + 1, sizeof(Heap)),
                     .holdings = calloc(slots + 1, sizeof(Holding))};
    bool ok = replay.heaps && replay.holdings && replay_run(&replay, count);
    for (size_t at = 0; ok && at < slots; at++)
        ok = holding_is_empty(replay.holdings[at]) ||
             profile_add_holding(profile, (NodeId)(at / MEMORY_SPACES), at % MEMORY_SPACES,
                                 replay.holdings[at]);
    free(replay.heaps);
    free(replay.holdings);
    vec_free(&replay.places);
    index_free(&replay.index);
    return ok;
}
