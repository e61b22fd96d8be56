/* The latest launches of graphs, for work whose record names its graph and not its launch. Any
 * thread may call these. Times are those of sctab_now_ns. */
#ifndef SOURCE_DEVICE_GRAPH_LAUNCHES_H
#define SOURCE_DEVICE_GRAPH_LAUNCHES_H

#include <scopetab/device.h>

#include "base/util.h"

#define GRAPH_LAUNCHES_KEPT (1U << 15)

/* Graph 0 is no graph: it is never noted or found. */
void graph_launches_note(uint32_t graph, uint64_t time_ns, sctab_launch launch);

/* The graph's last launch before the work started. That is the right one unless the graph was
 * launched again while this work was still waiting to run. */
bool graph_launches_find(uint32_t graph, uint64_t start_ns, sctab_launch *launch);

void graph_launches_forget(void);

#endif
