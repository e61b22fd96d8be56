/* The order of the stages. */
#include "import/writers/writers.h"

#include "import/writers/stages.h"

bool writers_apply(Trace *trace) {
    Arrows arrows = {.trace = trace};
    bool ok = trace_settle(trace) && rank_labels_find(trace) && roles_apply(trace) &&
              untimed_drop(trace) && joined_ids_separate(trace, &arrows) &&
              owners_link(trace, &arrows) && nested_work_split(trace);
    vec_free(&arrows.list);
    vec_free(&trace->flows);
    vec_free(&trace->named_owners);
    return ok;
}
