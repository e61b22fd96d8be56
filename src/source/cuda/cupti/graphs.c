/* A node is created inside the call that is being captured, so under that call's scopes. Cloning
 * and instantiating a graph clone its nodes, and a record has the id of the last clone. */
#include "source/cuda/cupti/graphs.h"

#include "base/os/clock.h"
#include "source/cuda/cupti/calls.h"
#include "source/cuda/cupti/captures.h"
#include "source/device/graph_launches.h"
#include "source/device/graph_nodes.h"

static const Nvidia *nvidia;
static CUptiResult (*executable_id_get)(CUgraphExec, uint32_t *); /* NULL in an early CUPTI 12 */
static __thread uint64_t launch_entered_ns __attribute__((tls_model("initial-exec")));

bool graphs_start(const Nvidia *libraries, CUpti_SubscriberHandle subscriber, bool follow_nodes,
                  Error *error) {
    static const CUpti_CallbackId ids[] = {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                                           CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                                           CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING};
    if (!nvidia) {
        nvidia = libraries;
        executable_id_get = (CUptiResult(*)(CUgraphExec, uint32_t *))os_library_symbol(
            nvidia->cupti_library, "cuptiGetGraphExecId");
    }
    for (size_t i = 0; follow_nodes && i < COUNT_OF(ids); i++)
        if (!CUPTI_TRY(nvidia, error, cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                       ids[i]))
            return false;
    return true;
}

/* Of the executable graph that is the call's first argument; 0 if unknown. Only success shows that
 * the handle is one that CUPTI may be asked about. */
static uint32_t executable_id(const CUpti_CallbackData *call) {
    uint32_t id = 0;
    bool known = executable_id_get &&
                 executable_id_get(CALL_FIRST_ARGUMENT(CUgraphExec, call), &id) == CUPTI_SUCCESS;
    return known ? id : 0;
}

void graphs_launch_enters(void) {
    launch_entered_ns = clock_raw_ns();
}

void graphs_launch_succeeded(const CUpti_CallbackData *call) {
    graph_launches_note(executable_id(call), launch_entered_ns, sctab_device_launch());
}

void graphs_update_succeeded(const CUpti_CallbackData *call) {
    graph_nodes_replaced(executable_id(call), clock_raw_ns());
}

static bool node_id(CUgraphNode node, uint64_t *id) {
    return node && nvidia->cupti.cuptiGetGraphNodeId(node, id) == CUPTI_SUCCESS;
}

void graphs_resource_seen(CUpti_CallbackId id, const CUpti_GraphData *data) {
    uint64_t node, original;
    uint32_t graph;
    if (!data)
        return;
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
        if (captures_active() && node_id(data->node, &node))
            graph_nodes_captured(node, record_scopes_since(captures_start_on_thread()));
    } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
        if (node_id(data->node, &node) && node_id(data->originalNode, &original))
            graph_nodes_cloned(node, original);
    } else if (id == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING) {
        if (data->graph && nvidia->cupti.cuptiGetGraphId(data->graph, &graph) == CUPTI_SUCCESS)
            graph_nodes_destroyed(graph);
    }
}
