/* Collectives matched across ranks, and the rank that the others wait for.
 *
 * A collective ends at once on all ranks, so the shortest of its durations is the transfer, and the
 * rest of any other is that rank's waiting. Only durations are compared, since the clocks of hosts
 * differ. Ranks can be added one profile at a time, and little but their collectives is kept. */
#ifndef ANALYSE_TIMELINE_RANKS_H
#define ANALYSE_TIMELINE_RANKS_H

#include "analyse/activity.h"
#include "analyse/timeline/survey.h"

/* One rank's part in one collective. Without a timeline, its part in all calls of one name. */
typedef struct Collective {
    int64_t step;     /* its step's number, or COLLECTIVE_NO_STEP */
    int64_t asked_ns; /* when the host asked for it, which places it in a step */
    int64_t start_ns, duration_ns;
    int64_t waiting_ns; /* once matched */
    NameId name;        /* in RankSet.names */
    uint32_t rank;      /* a position in RankSet.ranks */
    NodeId node;        /* in the profile that it came from */
    bool counted;       /* it is not in a step that the caller left out */
    bool matched;
} Collective;

#define COLLECTIVE_NO_STEP INT64_MIN

typedef struct NameTime {
    NameId name;
    int64_t time_ns;
} NameTime;

enum { RANK_NAMES_KEPT = 48 };

/* Where a rank's time went: self time on the host, and the time of device work by its owner. */
typedef enum Processor { PROCESSOR_HOST, PROCESSOR_DEVICE, PROCESSORS } Processor;

typedef struct RankTimes {
    int64_t number; /* the rank; or the process id, with `by_pid` */
    bool by_pid;
    int64_t steps, steps_ns;                   /* of the steps that count */
    int64_t waiting_ns, transfer_ns, arrivals; /* `arrivals` counts the times that it came last */
    int64_t steps_waiting_ns;                  /* the part of its waiting that lies in steps */
    NameTime costliest[PROCESSORS][RANK_NAMES_KEPT];
} RankTimes;

typedef struct ProcessorTimes {
    int64_t ns[PROCESSORS];
} ProcessorTimes;

/* A zeroed one is empty. */
typedef struct RankSet {
    Names names;
    VEC(RankTimes) ranks;
    VEC(Collective) collectives;
    VEC(ProcessorTimes) sums; /* by name, over all ranks */
    int64_t matched, unmatched;
    bool from_totals; /* some rank had no timeline, so waiting is a lower bound */
} RankSet;

/* Adds a process to the rank that it has, and gives that rank's position, or UINT32_MAX when memory
 * runs out. With `all_steps` outliers count too; otherwise they, and what lies between steps, are
 * left out. */
uint32_t ranks_add(RankSet *set, const LoopSurvey *survey, uint32_t process, const StepTimes *steps,
                   bool all_steps);
/* Once all ranks are added: fills in who waited how long. It reorders the collectives. */
void ranks_match(RankSet *set);
void ranks_free(RankSet *set);

/* Adds every process of a profile that has steps or collectives, and matches them. */
bool ranks_of_profile(RankSet *set, const LoopSurvey *survey, const StepTimes *steps);

/* The rank whose steps take longest once its waiting is taken off; without steps, the one that
 * waits least. NULL if there are fewer than two ranks, or nothing tells them apart. */
const RankTimes *ranks_slowest(const RankSet *set);
/* The mean waiting of the ranks other than this one. */
int64_t ranks_others_waiting_ns(const RankSet *set, const RankTimes *rank);
/* What the rank did instead of arriving, if it was this late in all: the name on which it spent
 * most beyond the mean of the others, with that excess. Device work is preferred, since a slow
 * device also slows the calls that launch on it. Communication, steps and waits for the device are
 * no candidates. The name is NAME_EMPTY if none accounts for a fifth of the lateness. `processor`
 * may be NULL. */
NameTime ranks_cause(const RankSet *set, const RankTimes *rank, int64_t late_ns,
                     Processor *processor);

/* Drops the events that matching collectives does not need, so that the timelines of many ranks fit
 * in memory together. False when memory runs out. */
bool timeline_keep_collectives(Profile *profile, const char *communication);

#endif
