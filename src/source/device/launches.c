/* A ring kept in order of id. A table indexed by id would be simpler, but calls that launch nothing
 * use up ids too, and one polling thread would wipe it in a moment. */
#include "source/device/launches.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/os/cpu_basics.h"
#include "base/os/pages.h"

/* Ids are compared by their difference, which holds while all those kept are this close. */
#define ID_SPAN (1U << 30)

static atomic_bool locked;
static LaunchEntry *ring;
static uint64_t first, end; /* positions, which only grow */

/* A waiter that has tried this often sleeps, in case the holder has lost its CPU. */
enum { LOCK_TRIES = 2000 };

static NOINLINE void lock_wait(void) {
    for (unsigned tries = 1; locked || atomic_exchange(&locked, true); tries++) {
        if (tries % LOCK_TRIES == 0) {
            int programs_errno = errno;
            /* Unlike nanosleep, the bare call is no point at which a thread can be cancelled. */
            syscall(SYS_nanosleep, &(struct timespec){0, 1000}, NULL);
            errno = programs_errno;
        }
    }
}

/* A spin lock: it is held for nanoseconds, and costs half of a mutex, as its release is a store. */
ALWAYS_INLINE void lock_take(void) {
    if (UNLIKELY(atomic_exchange_explicit(&locked, true, memory_order_acquire)))
        lock_wait();
}

ALWAYS_INLINE void lock_release(void) {
    atomic_store_explicit(&locked, false, memory_order_release);
}

static LaunchEntry *entry_at(uint64_t position) {
    return &ring[position % LAUNCHES_KEPT];
}

static bool id_before(uint32_t a, uint32_t b) {
    return (int32_t)(a - b) < 0;
}

bool launches_open(void) {
    LaunchEntry *fresh = os_pages_alloc(LAUNCHES_KEPT * sizeof *fresh);
    lock_take();
    ring = fresh;
    lock_release();
    return fresh != NULL;
}

void launches_close(void) {
    lock_take();
    os_pages_free(ring, LAUNCHES_KEPT * sizeof *ring);
    ring = NULL;
    first = end = 0;
    lock_release();
}

static bool id_is_far(uint32_t a, uint32_t b) {
    return a - b + ID_SPAN >= 2 * ID_SPAN;
}

/* Makes room at the right place. */
static LaunchEntry *ring_insert(uint32_t id) {
    if (end - first == LAUNCHES_KEPT)
        first++;
    /* The oldest entry is long out of the cache, so it is looked at only when the top bits move. */
    if (first < end && (entry_at(end - 1)->id ^ id) >= ID_SPAN / 2)
        while (first < end && id_is_far(entry_at(first)->id, id))
            first++;
    uint64_t position = end++;
    for (; position > first && id_before(id, entry_at(position - 1)->id); position--)
        *entry_at(position) = *entry_at(position - 1);
    __builtin_prefetch(entry_at(end + 8), 1);
    return entry_at(position);
}

void launches_note(uint32_t id, sctab_launch launch) {
    lock_take();
    if (ring) {
        LaunchEntry *entry = ring_insert(id);
        /* Word by word: copied whole, the launch would go through the stack and stall. */
        STORE(entry->launch.opaque[0], launch.opaque[0]);
        STORE(entry->launch.opaque[1], launch.opaque[1]);
        entry->id = id;
        entry->withdrawn = false;
    }
    lock_release();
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
    lock_take();
    uint64_t position = ring_search(id);
    if (position < end && entry_at(position)->id == id)
        entry_at(position)->withdrawn = true;
    lock_release();
}

static void window_fill(LaunchWindow *window, uint32_t id) {
    lock_take();
    uint64_t position = ring_search(id);
    window->at = 0;
    window->count = min_u64(end - position, COUNT_OF(window->entries));
    for (size_t i = 0; i < window->count; i++)
        window->entries[i] = *entry_at(position + i);
    lock_release();
}

static bool window_seek(LaunchWindow *window, uint32_t id) {
    while (window->at < window->count && id_before(window->entries[window->at].id, id))
        window->at++;
    return window->at < window->count && window->entries[window->at].id == id;
}

const LaunchEntry *launches_search(LaunchWindow *window, uint32_t id) {
    if (!window_seek(window, id)) {
        window_fill(window, id);
        if (!window_seek(window, id))
            return NULL;
    }
    return &window->entries[window->at];
}
