/* Chunks of events, and the forms of an event that take more than a word. */
#include "record/events.h"

#include "base/os/region.h"

#define CHUNK_MAX_BYTES (256 << 10)

static bool chunk_add(SpoolTree *tree) {
    Spool *spool = tree->recording->spool;
    SpoolChunk *last = tree->last_chunk;
    size_t size_bytes =
        last ? min_u64(2 * (sizeof *last + last->count * 8), CHUNK_MAX_BYTES) : region_page_bytes();
    uint64_t used_bytes = LOAD(spool->timeline_bytes);
    do {
        uint64_t left_bytes = spool->limits.timeline_bytes - used_bytes;
        size_bytes = min_u64(size_bytes, left_bytes & ~(region_page_bytes() - 1));
        if (!size_bytes)
            return false;
    } while (!SWAP_IF(spool->timeline_bytes, &used_bytes, used_bytes + size_bytes));
    SpoolChunk *chunk = recording_pages(tree->recording, size_bytes);
    if (!chunk)
        return false;
    chunk->count = (size_bytes - sizeof *chunk) / 8;
    PUBLISH(*(last ? &last->next : &tree->first_chunk), chunk);
    tree->last_chunk = chunk;
    tree->event_at = chunk->words;
    tree->event_end = chunk->words + chunk->count;
    return true;
}

bool event_append(const SpoolNode *node, unsigned kind, uint64_t small, const uint64_t *words,
                  size_t count) {
    SpoolTree *tree = node->tree;
    if ((size_t)(tree->event_end - tree->event_at) <= count && !chunk_add(tree)) {
        /* Once one event is lost all are, so that the timeline has an end and no holes. */
        tree->event_end = tree->event_at;
        tree_incident(tree, INCIDENT_TIMELINE_CAP, NULL, 1);
        return false;
    }
    uint64_t *at = tree->event_at;
    for (size_t i = 0; i < count; i++)
        STORE(at[i + 1], words[i]);
    PUBLISH(*at, (uint64_t)kind << 60 | (uint64_t)node->number << EVENT_SMALL_BITS | small);
    tree->event_at = at + count + 1;
    return true;
}

void event_span(const SpoolNode *node, uint64_t end, uint64_t duration) {
    if (event_try_span(node->tree, node, end, duration))
        return;
    uint64_t words[] = {end, duration};
    if (duration >> EVENT_SMALL_BITS ? event_append(node, EVENT_LONG, 0, words, 2)
                                     : event_append(node, EVENT_SPAN, duration, words, 1))
        node->tree->last_end = end;
}
