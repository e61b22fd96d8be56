/* Reading the ring of --keep-last, which record/ring.h describes, and finding where it begins. */
#include "collect/collector.h"

/* A private copy, since the program may use the chunk again at any moment. */
typedef struct ChunkCopy {
    uint64_t sequence, tree, last_end, filled;
    uint64_t *words;
} ChunkCopy;

typedef VEC(ChunkCopy) ChunkCopies;

/* Leaves out a chunk that was emptied meanwhile. False when memory runs out. */
static bool chunk_copy(ChunkCopies *copies, const SpoolRingChunk *chunk, uint64_t count) {
    ChunkCopy copy = {.sequence = ACQUIRE(chunk->sequence), .words = malloc(count * 8 + 8)};
    if (!copy.words)
        return false;
    copy.tree = ACQUIRE(chunk->tree);
    copy.last_end = ACQUIRE(chunk->last_end);
    copy.filled = ACQUIRE(chunk->filled.ticks);
    for (uint64_t i = 0; i < count; i++)
        copy.words[i] = ACQUIRE(chunk->words[i]);
    bool whole = copy.sequence && ACQUIRE(chunk->sequence) == copy.sequence;
    if (whole && vec_push(copies, copy))
        return true;
    free(copy.words);
    return !whole;
}

static bool chunks_copy(Collector *collector, const SpoolRing *pointer, uint64_t words,
                        ChunkCopies *copies) {
    const SpoolRing *ring = collector_at(collector, pointer, sizeof *ring);
    /* A damaged count must not ask for more than the spool could hold. */
    uint64_t made =
        min_u64(ACQUIRE(ring->made), collector->source->size_bytes / max_u64(words * 8, 4096));
    if (!collector_at(collector, pointer, sizeof *ring + made * sizeof *ring->slots))
        return true;
    for (uint64_t i = 0; i < made; i++) {
        const SpoolRingChunk *chunk =
            collector_at(collector, ACQUIRE(ring->slots[i].chunk), sizeof *chunk + words * 8);
        if (chunk && !chunk_copy(copies, chunk, words))
            return false;
    }
    return true;
}

/* Each thread's events in their order, since one may refer to the one before. */
static int copy_compare(const void *left, const void *right) {
    const ChunkCopy *a = left, *b = right;
    return a->tree != b->tree ? COMPARE(a->tree, b->tree) : COMPARE(a->sequence, b->sequence);
}

/* The time to keep counts back from the last event and not from the end, so that a long hang does
 * not push out what led up to it. */
static uint64_t wanted_from(const Collector *collector, const ChunkCopies *copies) {
    uint64_t latest = 0;
    VEC_EACH (tree, &collector->trees)
        latest = max_u64(latest, LOAD((*tree)->last_end));
    VEC_EACH (copy, copies)
        latest = max_u64(latest, copy->filled);
    latest = min_u64(latest, collector->events_until);
    Uint128 keep = ((Uint128)collector->spool->limits.keep_last_ns << SCALE_BITS) /
                   max_u64(collector->ns_per_tick, 1);
    return keep < latest ? latest - (uint64_t)keep : 0;
}

static bool beginning_find(Collector *collector, const SpoolRing *ring, const ChunkCopies *copies) {
    uint64_t wanted = max_u64(wanted_from(collector, copies), collector->spool->start.ticks);
    uint64_t lost_until = min_u64(ACQUIRE(ring->lost_until), collector->events_until);
    uint64_t from = max_u64(wanted, lost_until);
    if (from == collector->spool->start.ticks)
        return true;
    collector->events_from = from;
    collector->profile->processes.items[0].events_from_ns = collector_time_ns(collector, from);
    /* A chunk is let go by the other clock, so a small shortfall is only rounding. */
    uint64_t slack_ns = min_u64(collector->spool->limits.keep_last_ns / 100, 1000000);
    int64_t missing_ns = collector_ns(collector, from - wanted);
    return profile_warn(collector->profile, "timeline_short", (uint64_t)missing_ns > slack_ns,
                        "process whose timeline is shorter than --keep-last asks for, since "
                        "--max-timeline has no room for more");
}

bool ring_collect(Collector *collector) {
    const SpoolRing *pointer = ACQUIRE(collector->spool->ring);
    const SpoolRing *ring = collector_at(collector, pointer, sizeof *ring);
    if (!ring)
        return true;
    uint64_t words = min_u64(ring->chunk_words, 1 << 20);
    ChunkCopies copies = {0};
    bool ok =
        chunks_copy(collector, pointer, words, &copies) && beginning_find(collector, ring, &copies);
    vec_sort(&copies, copy_compare);
    VEC_EACH (copy, &copies) {
        ok = ok && event_words_read(collector, copy->words, words, &copy->last_end);
        free(copy->words);
    }
    vec_free(&copies);
    return ok;
}
