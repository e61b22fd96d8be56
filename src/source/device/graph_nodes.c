/* Graphs in order of id, each with an array of its nodes. When memory runs out a node stays
 * unknown, which its records then report. */
#include "source/device/graph_nodes.h"

#include <pthread.h>
#include <string.h>

#include "base/vec.h"
#include "record/recorder.h"

/* A larger number would mean that ids are not made as we expect. */
enum { NODES_MAX = 1 << 22 };

typedef struct Graph {
    uint32_t id;
    uint64_t replaced_ns; /* UINT64_MAX until then */
    VEC(CapturedScopes) nodes;
} Graph;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(Graph) graphs;
static uint32_t destroyed[GRAPHS_KEPT_DESTROYED]; /* a ring of ids; 0 where there is none */
static size_t destroyed_count;

static bool state_lock(void) {
    pthread_mutex_lock(&lock);
    return thread_own_work_begin();
}

static void state_unlock(bool outermost) {
    thread_own_work_end(outermost);
    pthread_mutex_unlock(&lock);
}

static int graph_compare(const void *id, const void *graph) {
    return COMPARE(*(const uint32_t *)id, ((const Graph *)graph)->id);
}

static Graph *graph_find(uint32_t id) {
    return graphs.count ? bsearch(&id, graphs.items, graphs.count, sizeof(Graph), graph_compare)
                        : NULL;
}

static Graph *graph_add(uint32_t id) {
    if (!vec_reserve(&graphs, graphs.count + 1))
        return NULL;
    size_t at = graphs.count++;
    for (; at > 0 && graphs.items[at - 1].id > id; at--)
        graphs.items[at] = graphs.items[at - 1];
    graphs.items[at] = (Graph){.id = id, .replaced_ns = UINT64_MAX};
    return &graphs.items[at];
}

static void graph_remove(Graph *graph) {
    vec_free(&graph->nodes);
    graphs.count--;
    memmove(graph, graph + 1, (size_t)(graphs.items + graphs.count - graph) * sizeof *graph);
}

static CapturedScopes node_get(uint64_t node, uint64_t start_ns) {
    const Graph *graph = graph_find((uint32_t)(node >> 32));
    bool known = graph && (uint32_t)node < graph->nodes.count && start_ns < graph->replaced_ns;
    return known ? graph->nodes.items[(uint32_t)node] : (CapturedScopes){0};
}

static void node_set(uint64_t node, CapturedScopes scopes) {
    size_t number = (uint32_t)node;
    Graph *graph = graph_find((uint32_t)(node >> 32));
    if (!graph && scopes.innermost)
        graph = graph_add((uint32_t)(node >> 32));
    if (!graph || number >= NODES_MAX || !vec_reserve(&graph->nodes, number + 1))
        return;
    while (graph->nodes.count <= number)
        graph->nodes.items[graph->nodes.count++] = (CapturedScopes){0};
    graph->nodes.items[number] = scopes;
}

void graph_nodes_captured(uint64_t node, CapturedScopes scopes) {
    bool outermost = state_lock();
    node_set(node, scopes);
    state_unlock(outermost);
}

void graph_nodes_cloned(uint64_t node, uint64_t original) {
    bool outermost = state_lock();
    node_set(node, node_get(original, 0));
    state_unlock(outermost);
}

void graph_nodes_replaced(uint32_t id, uint64_t time_ns) {
    pthread_mutex_lock(&lock);
    Graph *graph = graph_find(id);
    if (graph)
        graph->replaced_ns = min_u64(graph->replaced_ns, time_ns);
    pthread_mutex_unlock(&lock);
}

void graph_nodes_destroyed(uint32_t id) {
    bool outermost = state_lock();
    if (graph_find(id)) {
        uint32_t *slot = &destroyed[destroyed_count++ % GRAPHS_KEPT_DESTROYED];
        Graph *oldest = *slot ? graph_find(*slot) : NULL;
        if (oldest)
            graph_remove(oldest);
        *slot = id;
    }
    state_unlock(outermost);
}

CapturedScopes graph_nodes_find(uint64_t node, uint64_t start_ns) {
    pthread_mutex_lock(&lock);
    CapturedScopes scopes = node_get(node, start_ns);
    pthread_mutex_unlock(&lock);
    return scopes;
}

void graph_nodes_forget(void) {
    bool outermost = state_lock();
    VEC_EACH (graph, &graphs)
        vec_free(&graph->nodes);
    vec_free(&graphs);
    memset(destroyed, 0, sizeof destroyed);
    state_unlock(outermost);
}
