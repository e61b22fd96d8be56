/* A ring kept in order of id. A table indexed by id would be simpler, but calls that launch nothing
 * use up ids too, and one polling thread would wipe it in a moment. */
#include "source/device/launches.h"

#include <pthread.h>

#include "base/os/pages.h"

/* Ids are compared by their difference, which holds while all those kept are this close. */
#define ID_SPAN (1U << 30)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LaunchEntry *ring;
static uint64_t first, end; /* positions, which only grow */

static LaunchEntry *entry_at(uint64_t position) {
    return &ring[position % LAUNCHES_KEPT];
}

static bool id_before(uint32_t a, uint32_t b) {
    return (int32_t)(a - b) < 0;
}

bool launches_open(void) {
    LaunchEntry *fresh = os_pages_alloc(LAUNCHES_KEPT * sizeof *fresh);
    pthread_mutex_lock(&lock);
    ring = fresh;
    pthread_mutex_unlock(&lock);
    return fresh != NULL;
}

void launches_close(void) {
    pthread_mutex_lock(&lock);
    os_pages_free(ring, LAUNCHES_KEPT * sizeof *ring);
    ring = NULL;
    first = end = 0;
    pthread_mutex_unlock(&lock);
}

static bool id_is_far(uint32_t a, uint32_t b) {
    return a - b + ID_SPAN >= 2 * ID_SPAN;
}

static void ring_insert(LaunchEntry entry) {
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
        ring_insert((LaunchEntry){launch, id, false});
    pthread_mutex_unlock(&lock);
}

/* The first position whose id is not before this one; `end` if there is none. */
static uint64_t ring_search(uint32_t id) {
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

void launches_withdraw(uint32_t id) {
    pthread_mutex_lock(&lock);
    uint64_t position = ring_search(id);
    if (position < end && entry_at(position)->id == id)
        entry_at(position)->withdrawn = true;
    pthread_mutex_unlock(&lock);
}

static void window_fill(LaunchWindow *window, uint32_t id) {
    pthread_mutex_lock(&lock);
    uint64_t position = ring_search(id);
    window->at = 0;
    window->count = min_u64(end - position, COUNT_OF(window->entries));
    for (size_t i = 0; i < window->count; i++)
        window->entries[i] = *entry_at(position + i);
    pthread_mutex_unlock(&lock);
}

static bool window_seek(LaunchWindow *window, uint32_t id) {
    while (window->at < window->count && id_before(window->entries[window->at].id, id))
        window->at++;
    return window->at < window->count && window->entries[window->at].id == id;
}

const LaunchEntry *launches_find(LaunchWindow *window, uint32_t id) {
    if (!window_seek(window, id)) {
        window_fill(window, id);
        if (!window_seek(window, id))
            return NULL;
    }
    return &window->entries[window->at];
}
