/* The scopes under which each node of a graph was captured. A node's id has its graph's id in the
 * upper half, and a small number in the lower. Any thread may call these. */
#ifndef SOURCE_DEVICE_GRAPH_NODES_H
#define SOURCE_DEVICE_GRAPH_NODES_H

#include "record/device_hooks.h"

/* Records arrive after their graph is destroyed, so this many destroyed graphs are remembered. */
#define GRAPHS_KEPT_DESTROYED 2048

void graph_nodes_captured(uint64_t node, CapturedScopes scopes);
void graph_nodes_cloned(uint64_t node, uint64_t original);
/* From this time on, the graph's nodes keep their ids but stand for other work. */
void graph_nodes_replaced(uint32_t id, uint64_t time_ns);
void graph_nodes_destroyed(uint32_t id);

/* For work that started at this time. Zeroed if the node's capture is unknown. */
CapturedScopes graph_nodes_find(uint64_t node, uint64_t start_ns);

void graph_nodes_forget(void);

#endif
