/* What CUPTI's callbacks say of graphs, passed on to device/graph_launches.h and graph_nodes.h. */
#ifndef SOURCE_CUDA_CUPTI_GRAPHS_H
#define SOURCE_CUDA_CUPTI_GRAPHS_H

#include "source/cuda/cupti/nvidia.h"

/* With `follow_nodes`, enables the resource callbacks that lead from a capture to its records. */
bool graphs_start(const Nvidia *nvidia, CUpti_SubscriberHandle subscriber, bool follow_nodes,
                  Error *error);

/* For the driver's cuGraphLaunch and cuGraphExecUpdate. */
void graphs_launch_enters(void);
void graphs_launch_succeeded(const CUpti_CallbackData *call);
void graphs_update_succeeded(const CUpti_CallbackData *call);

/* `data` may be NULL. */
void graphs_resource_seen(CUpti_CallbackId id, const CUpti_GraphData *data);

#endif
