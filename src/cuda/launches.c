/* A ring kept in order of id. A table indexed by id would be simpler, but calls that launch nothing
 * use up ids too, and one polling thread would wipe it in a moment. */
#include "cuda/launches.h"

#include <pthread.h>

#include "base/os_pages.h"

/* Ids are compared by their difference, which holds while all those kept are this close. */
#define ID_SPAN (1U << 30)

typedef struct Entry {
    sctab_launch launch;
    uint32_t id;
} Entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry *ring;
static uint64_t first, end; /* positions, which only grow */
static uint64_t expected;   /* the position after the last one found */

static Entry *entry_at(uint64_t position) {
    return &ring[position % LAUNCHES_KEPT];
}

static bool id_before(uint32_t a, uint32_t b) {
    return (int32_t)(a - b) < 0;
}

bool launches_open(void) {
    Entry *fresh = os_pages_alloc(LAUNCHES_KEPT * sizeof *fresh);
    pthread_mutex_lock(&lock);
    ring = fresh;
    pthread_mutex_unlock(&lock);
    return fresh != NULL;
}

void launches_close(void) {
    pthread_mutex_lock(&lock);
    os_pages_free(ring, LAUNCHES_KEPT * sizeof *ring);
    ring = NULL;
    first = end = expected = 0;
    pthread_mutex_unlock(&lock);
}

static bool id_is_far(uint32_t a, uint32_t b) {
    return a - b + ID_SPAN >= 2 * ID_SPAN;
}

static void ring_insert(Entry entry) {
    if (end - first == LAUNCHES_KEPT)
        first++;
    /* The oldest entry is long out of the cache, so it is looked at only when the top bits move. */
    if (first < end && (entry_at(end - 1)->id ^ entry.id) >= ID_SPAN / 2)
        while (first < end && id_is_far(entry_at(first)->id, entry.id))
            first++;
    uint64_t position = end++;
    for (; position > first && id_before(entry.id, entry_at(position - 1)->id); position--)
        *entry_at(position) = *entry_at(position - 1);
    *entry_at(position) = entry;
}

void launches_note(uint32_t id, sctab_launch launch) {
    pthread_mutex_lock(&lock);
    if (ring)
        ring_insert((Entry){launch, id});
    pthread_mutex_unlock(&lock);
}

/* The only position that could hold the id; `end` if there is none. */
static uint64_t ring_search(uint32_t id) {
    if (expected >= first && expected < end && entry_at(expected)->id == id)
        return expected;
    if (expected > first && entry_at(expected - 1)->id == id)
        return expected - 1;
    uint64_t low = first, high = end;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (id_before(entry_at(middle)->id, id))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool launches_find(uint32_t id, sctab_launch *launch) {
    pthread_mutex_lock(&lock);
    uint64_t position = ring_search(id);
    bool found = position < end && entry_at(position)->id == id;
    if (found) {
        *launch = entry_at(position)->launch;
        expected = position + 1;
    }
    pthread_mutex_unlock(&lock);
    return found;
}
