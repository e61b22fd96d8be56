/* A ring in order of time. Its pages are taken at the first launch of a graph. */
#include "source/device/graph_launches.h"

#include <pthread.h>

#include "base/os/pages.h"

/* The device's times are converted to ours, so work can seem to start just before its launch. */
enum { CLOCK_ERROR_NS = 100000 };

typedef struct GraphLaunch {
    sctab_launch launch;
    uint64_t time_ns;
    uint32_t graph;
} GraphLaunch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GraphLaunch *ring;
static uint64_t end; /* a position, which only grows */

static GraphLaunch *entry_at(uint64_t position) {
    return &ring[position % GRAPH_LAUNCHES_KEPT];
}

static uint64_t first_position(void) {
    return end - min_u64(end, GRAPH_LAUNCHES_KEPT);
}

void graph_launches_note(uint32_t graph, uint64_t time_ns, sctab_launch launch) {
    pthread_mutex_lock(&lock);
    if (graph && !ring)
        ring = os_pages_alloc(GRAPH_LAUNCHES_KEPT * sizeof *ring);
    if (graph && ring) {
        uint64_t position = end++;
        for (; position > first_position() && entry_at(position - 1)->time_ns > time_ns; position--)
            *entry_at(position) = *entry_at(position - 1);
        *entry_at(position) = (GraphLaunch){launch, time_ns, graph};
    }
    pthread_mutex_unlock(&lock);
}

static const GraphLaunch *last_before(uint32_t graph, uint64_t time_ns) {
    uint64_t low = first_position(), high = end;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (entry_at(middle)->time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > first_position())
        if (entry_at(low)->graph == graph)
            return entry_at(low);
    return NULL;
}

bool graph_launches_find(uint32_t graph, uint64_t start_ns, sctab_launch *launch) {
    pthread_mutex_lock(&lock);
    const GraphLaunch *found = graph ? last_before(graph, start_ns) : NULL;
    if (graph && !found)
        found = last_before(graph, start_ns + CLOCK_ERROR_NS);
    if (found)
        *launch = found->launch;
    pthread_mutex_unlock(&lock);
    return found != NULL;
}

void graph_launches_forget(void) {
    pthread_mutex_lock(&lock);
    os_pages_free(ring, GRAPH_LAUNCHES_KEPT * sizeof *ring);
    ring = NULL;
    end = 0;
    pthread_mutex_unlock(&lock);
}
