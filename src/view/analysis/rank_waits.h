/* What the ranks and steps views say about waiting in collectives. Both take the slowest rank from
 * here, so they agree. */
#ifndef VIEW_ANALYSIS_RANK_WAITS_H
#define VIEW_ANALYSIS_RANK_WAITS_H

#include "analyse/timeline/ranks.h"
#include "view/options.h"
#include "view/table.h"

/* The total `slowest_rank`, and notes on who waited and what the last rank did instead. */
void rank_waits_footer_add(Table *table, const RankSet *set, TimeUnit unit);

/* One rank's waiting inside the calls of one name. */
typedef struct NameWaiting {
    uint32_t rank; /* a position in RankSet.ranks */
    NameId name;   /* the profile's */
    int64_t waiting_ns;
    bool communicates; /* the name is communication, and not only a span around some */
} NameWaiting;

typedef VEC(NameWaiting) NameWaitings;

/* Fills an empty list, ordered by rank and name, which the caller frees. With `device` it is the
 * waiting in each name's CUDA total, and otherwise in its CPU total. `causes` is from
 * profile_causes under --across-threads, or else NULL. False when memory runs out. */
bool name_waitings_build(NameWaitings *list, const RankSet *set, const LoopSurvey *survey,
                         const NodeId *causes, bool device);

/* NULL if there is none. */
const NameWaiting *name_waitings_find(const NameWaitings *list, uint32_t rank, NameId name);

#endif
