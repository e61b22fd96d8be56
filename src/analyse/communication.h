/* Telling communication between ranks from computation. */
#ifndef ANALYSE_COMMUNICATION_H
#define ANALYSE_COMMUNICATION_H

#include "model/profile.h"

/* Whether a node is communication:
 *
 * - a kernel, by its own name (ncclDevKernel_AllReduce) or by the operator that launched it
 *   (_C_custom_ar::all_reduce);
 * - a copy, by the operator that launched it;
 * - a CPU span or an async span, by its own name (gloo:all_reduce, c10d::allreduce_).
 *
 * `user_pattern` adds names of either sort, in the syntax of base/pattern.h; it may be NULL. Kernel
 * names are long and each call searches them, so ask once a node and not once an event. */
bool node_is_communication(const Profile *profile, NodeId node, const char *user_pattern);

#endif
