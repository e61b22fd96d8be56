/* The three ways in which facts are taken from a profile. Each gives false when memory runs out. */
#ifndef ANALYSE_FINDINGS_GATHER_H
#define ANALYSE_FINDINGS_GATHER_H

#include "analyse/findings/facts.h"

/* One process, and the worker that is being made of it. */
typedef struct Gathering {
    Facts *facts;
    const LoopSurvey *survey;
    const ProcessSurvey *own;
    uint32_t process;
    Worker worker;
    /* With a timeline. A slow step's `outlier` is 1, and that of a step that does not count -1. */
    StepTimes steps;
    /* By node id, for the nodes of this process: self time, or the time of device work and
     * collectives, in the steps that are usual. */
    int64_t *usual_ns;
} Gathering;

/* After a sync, the device's idle time is put down to it for up to this many times as long as the
 * host had waited. Anything longer is the host's own slowness. */
#define STALL_REACH 4

/* What of a node's time `usual_ns` holds. */
static inline bool counts_whole_time(const Gathering *gathering, NodeId node) {
    return !kind_is_cpu_span(gathering->survey->profile->nodes.items[node].key.kind) ||
           survey_node_is(gathering->survey, node, ROLE_COLLECTIVE);
}

/* Fills gathering->steps and worker.source. */
bool steps_choose(Gathering *gathering, const StepTimes *marked);
bool gather_from_events(Gathering *gathering);
bool gather_from_trees(Gathering *gathering);
bool gather_from_samples(Facts *facts, const Profile *profile);

/* The name of the innermost operator around a call that waits, or the call's own. Operators that
 * only implement another, such as aten::_local_scalar_dense for aten::item, are passed over. */
NameId staller_name(Facts *facts, const LoopSurvey *survey, NodeId call);

#endif
