/* A lock-free queue of full chunks, and the choice between using one again and making another. */
#include "record/ring.h"

#define CHUNK_BYTES (16 << 10)

/* An entry of the queue is its position, counted from 1 and never wrapped, above a chunk's index.
 * So an entry from an earlier lap of the slots cannot pass for the current one. */
#define INDEX_BITS 22

static uint64_t entry_position(uint64_t entry) {
    return entry >> INDEX_BITS;
}

static SpoolRing *ring_find(Recording *recording) {
    Spool *spool = recording->spool;
    SpoolRing *ring = ACQUIRE(spool->ring);
    if (ring)
        return ring;
    size_t chunk_bytes = max_u64(CHUNK_BYTES, region_page_bytes());
    uint64_t capacity = max_u64(spool->limits.timeline_bytes / chunk_bytes, 2);
    SpoolRing *made = recording_pages(recording, sizeof *made + capacity * sizeof *made->slots);
    if (!made)
        return NULL;
    made->capacity = capacity;
    made->chunk_words = (chunk_bytes - sizeof(SpoolRingChunk)) / 8;
    return SWAP_IF(spool->ring, &ring, made) ? made : ring;
}

/* The queue has a slot for every chunk, so it is never full. A thread that finds the last slot
 * filled moves the tail on for the one that filled it. */
static void queue_push(SpoolRing *ring, const SpoolRingChunk *chunk) {
    for (bool pushed = false; !pushed;) {
        uint64_t tail = ACQUIRE(ring->tail), *slot = &ring->slots[tail % ring->capacity].entry;
        uint64_t entry = ACQUIRE(*slot);
        pushed = entry_position(entry) <= tail &&
                 SWAP_IF(*slot, &entry, (tail + 1) << INDEX_BITS | chunk->index);
        SWAP_IF(ring->tail, &tail, tail + 1);
    }
}

/* Takes the oldest chunk, if it was filled by `latest_ns`. */
static SpoolRingChunk *queue_pop(SpoolRing *ring, uint64_t latest_ns) {
    for (;;) {
        uint64_t head = ACQUIRE(ring->head);
        uint64_t entry = ACQUIRE(ring->slots[head % ring->capacity].entry);
        if (entry_position(entry) <= head)
            return NULL;
        SpoolRingChunk *chunk = ACQUIRE(ring->slots[entry & ((1U << INDEX_BITS) - 1)].chunk);
        if (LOAD(chunk->filled.raw_ns) > latest_ns && ACQUIRE(ring->head) == head)
            return NULL;
        if (SWAP_IF(ring->head, &head, head + 1))
            return chunk;
    }
}

static SpoolRingChunk *chunk_make(Recording *recording, SpoolRing *ring) {
    uint64_t index = LOAD(ring->made);
    do {
        /* The program may have lowered RLIMIT_AS. Half of our share of it is the table's. */
        if (index == ring->capacity || index * ring->chunk_words * 8 >= region_share_bytes() / 2)
            return NULL;
    } while (!SWAP_IF(ring->made, &index, index + 1));
    SpoolRingChunk *chunk = recording_pages(recording, sizeof *chunk + ring->chunk_words * 8);
    if (chunk) {
        chunk->index = index;
        PUBLISH(ring->slots[index].chunk, chunk);
    }
    return chunk;
}

/* A reader that sees any word change has first seen the sequence number go, and the loss noted. */
static SpoolRingChunk *chunk_empty(SpoolRing *ring, SpoolRingChunk *chunk) {
    if (!chunk)
        return NULL;
    uint64_t filled = LOAD(chunk->filled.ticks), lost_until = LOAD(ring->lost_until);
    while (lost_until < filled && !SWAP_IF(ring->lost_until, &lost_until, filled)) {
    }
    PUBLISH(chunk->sequence, 0);
    for (uint64_t i = 0, count = ring->chunk_words; i < count; i++)
        PUBLISH(chunk->words[i], 0);
    return chunk;
}

bool ring_chunk_next(SpoolTree *tree) {
    Recording *recording = tree->recording;
    SpoolRing *ring = ring_find(recording);
    if (!ring)
        return false;
    uint64_t ticks = recording_ticks(recording);
    uint64_t now_ns = recording->settings.clock_ns ? ticks : clock_raw_ns();
    SpoolRingChunk *full = tree->ring_chunk;
    tree->ring_chunk = NULL;
    tree->event_at = tree->event_end = NULL;
    if (full) {
        STORE(full->filled.ticks, ticks);
        STORE(full->filled.raw_ns, now_ns);
        queue_push(ring, full);
    }
    uint64_t expired_ns = now_ns - min_u64(now_ns, recording->spool->limits.keep_last_ns);
    SpoolRingChunk *chunk = chunk_empty(ring, queue_pop(ring, expired_ns));
    if (!chunk)
        chunk = chunk_make(recording, ring);
    if (!chunk)
        chunk = chunk_empty(ring, queue_pop(ring, UINT64_MAX));
    if (!chunk)
        return false;
    PUBLISH(chunk->tree, tree->root.number);
    PUBLISH(chunk->last_end, tree->last_end);
    PUBLISH(chunk->sequence, FETCH_ADD(ring->sequences, 1) + 1);
    tree->ring_chunk = chunk;
    tree->event_at = chunk->words;
    tree->event_end = chunk->words + ring->chunk_words;
    return true;
}
