/* Chunks of events, and the forms of an event that take more than a word. */
#include "record/events.h"

#include "base/os/region.h"
#include "record/invariant.h"
#include "record/ring.h"

#define CHUNK_MAX_BYTES (256 << 10)

static SpoolChunk *chunk_link(SpoolTree *tree, size_t size_bytes) {
    SpoolChunk *chunk = recording_pages(tree->recording, size_bytes), *last = tree->last_chunk;
    if (!chunk)
        return NULL;
    INVARIANT(!last || last < chunk); /* a reader takes any other order for damage */
    chunk->count = (size_bytes - sizeof *chunk) / 8;
    PUBLISH(*(last ? &last->next : &tree->first_chunk), chunk);
    tree->last_chunk = chunk;
    return chunk;
}

static bool chunk_add(SpoolTree *tree) {
    Spool *spool = tree->recording->spool;
    if (spool->limits.keep_last_ns)
        return ring_chunk_next(tree);
    if (LOAD(spool->timeline_full))
        return false;
    SpoolChunk *last = tree->last_chunk;
    size_t size_bytes =
        last ? min_u64(2 * (sizeof *last + last->count * 8), CHUNK_MAX_BYTES) : region_page_bytes();
    /* The program may have lowered RLIMIT_AS since the start. Half of our share is the table's. */
    uint64_t cap_bytes = min_u64(spool->limits.timeline_bytes, region_share_bytes() / 2);
    uint64_t used_bytes = LOAD(spool->timeline_bytes);
    do {
        uint64_t left_bytes = cap_bytes - min_u64(used_bytes, cap_bytes);
        size_bytes = min_u64(size_bytes, left_bytes & ~(region_page_bytes() - 1));
        if (!size_bytes)
            return false;
    } while (!SWAP_IF(spool->timeline_bytes, &used_bytes, used_bytes + size_bytes));
    SpoolChunk *chunk = chunk_link(tree, size_bytes);
    if (!chunk)
        return false;
    tree->event_at = chunk->words;
    tree->event_end = chunk->words + chunk->count;
    return true;
}

/* Room for an event of `count` words after its first, in the present chunk or in a new one. */
static bool room_find(SpoolTree *tree, size_t count) {
    if ((size_t)(tree->event_end - tree->event_at) > count || chunk_add(tree))
        return true;
    /* Once one event is lost all are, so that the timeline has an end and no holes. */
    tree->event_end = tree->event_at;
    return false;
}

/* Gives the place after the event. */
static uint64_t *event_write(uint64_t *at, const SpoolNode *node, unsigned kind, uint64_t small,
                             const uint64_t *words, size_t count) {
    INVARIANT(kind && kind < 8 && !(small >> EVENT_SMALL_BITS));
    for (size_t i = 0; i < count; i++)
        STORE(at[i + 1], words[i]);
    PUBLISH(*at, (uint64_t)kind << 60 | (uint64_t)node->number << EVENT_SMALL_BITS | small);
    return at + count + 1;
}

/* Notes when the timeline filled, unless that is known already. Gives the time that stands. A ring
 * never fills for good, and gives 0. */
static uint64_t timeline_fill(Spool *spool, uint64_t time) {
    if (spool->limits.keep_last_ns)
        return 0;
    uint64_t known = LOAD(spool->timeline_full);
    return !known && SWAP_IF(spool->timeline_full, &known, time) ? time : known;
}

bool event_append(const SpoolNode *node, unsigned kind, uint64_t small, const uint64_t *words,
                  size_t count) {
    SpoolTree *tree = node->tree;
    if (room_find(tree, count)) {
        tree->event_at = event_write(tree->event_at, node, kind, small, words, count);
        return true;
    }
    if (!LOAD(tree->recording->spool->timeline_full))
        timeline_fill(tree->recording->spool, recording_ticks(tree->recording));
    tree_incident(tree, INCIDENT_TIMELINE_CAP, NULL, 1);
    return false;
}

void event_work_lost(Spool *spool, uint64_t start_ns) {
    uint64_t known = LOAD(spool->timeline_lost_work_ns);
    while ((!known || start_ns < known) &&
           !SWAP_IF(spool->timeline_lost_work_ns, &known, start_ns)) {
    }
}

/* A span is written when it ends. Those that were open when the timeline filled, such as main, are
 * still written, past the cap: without them the part before that time would not be whole either. */
static bool late_span_append(const SpoolNode *node, const uint64_t words[2]) {
    SpoolTree *tree = node->tree;
    const SpoolChunk *last = tree->last_chunk;
    uintptr_t place = (uintptr_t)tree->late_at - (uintptr_t)last;
    if (!last || place > sizeof *last + (last->count - 3) * 8) {
        SpoolChunk *chunk = chunk_link(tree, region_page_bytes());
        if (!chunk)
            return false;
        tree->late_at = chunk->words;
    }
    tree->late_at = event_write(tree->late_at, node, EVENT_LONG, 0, words, 2);
    return true;
}

void event_span(const SpoolNode *node, uint64_t end, uint64_t duration) {
    SpoolTree *tree = node->tree;
    if (event_try_span(tree, node, end, duration))
        return;
    uint64_t words[] = {end, duration}, start = end - duration;
    bool is_long = duration >> EVENT_SMALL_BITS;
    if (room_find(tree, is_long ? 2 : 1)) {
        tree->event_at = is_long
                             ? event_write(tree->event_at, node, EVENT_LONG, 0, words, 2)
                             : event_write(tree->event_at, node, EVENT_SPAN, duration, words, 1);
        STORE(tree->last_end, end);
        return;
    }
    uint64_t full = timeline_fill(tree->recording->spool, max_u64(start, tree->last_end));
    if (start >= full || !late_span_append(node, words))
        tree_incident(tree, INCIDENT_TIMELINE_CAP, NULL, 1);
}
