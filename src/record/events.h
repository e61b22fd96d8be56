/* Appending to a tree's timeline. An event that finds no room is counted, and the nodes' totals
 * do not depend on events. */
#ifndef RECORD_EVENTS_H
#define RECORD_EVENTS_H

#include "record/tree.h"

/* An event of `count` words after its first. False if it was lost. */
bool event_append(const SpoolNode *node, unsigned kind, uint64_t small, const uint64_t *words,
                  size_t count);

/* For device work that event_append has lost, which may have begun before the timeline filled. */
void event_work_lost(Spool *spool, uint64_t start_ns);

void event_span(const SpoolNode *node, uint64_t end, uint64_t duration);

/* The usual case of event_span, in one word. False if it did nothing. */
ALWAYS_INLINE bool event_try_span(SpoolTree *tree, const SpoolNode *node, uint64_t end,
                                  uint64_t duration) {
    uint64_t gap = end - tree->last_end, *at = tree->event_at;
    if (UNLIKELY(at == tree->event_end ||
                 (gap >> EVENT_GAP_BITS | duration >> EVENT_DURATION_BITS)))
        return false;
    PUBLISH(*at, node->event_tag | duration << EVENT_GAP_BITS | gap);
    tree->event_at = at + 1;
    STORE(tree->last_end, end);
    return true;
}

#endif
