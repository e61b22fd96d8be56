/* The figures that findings are drawn from. They are gathered one profile at a time and hold no
 * event but the collectives, so any number of ranks fits in memory. */
#ifndef ANALYSE_FINDINGS_FACTS_H
#define ANALYSE_FINDINGS_FACTS_H

#include "analyse/flops/flops.h"
#include "analyse/timeline/ranks.h"
#include "analyse/timeline/split.h"

/* Times of one worker, each over all the steps that count. The first ones are the parts of a step,
 * with a usual step standing in for each slow one. */
typedef enum WorkerFigure {
    WORKER_SLOW_EXCESS = PARTS, /* what the slow steps took beyond that */
    WORKER_TIME,                /* the sum of all the above */
    WORKER_PAGEABLE,            /* of the copies, those from or to pageable memory */
    WORKER_STALL, /* of the host's part, the device's idle time after a sync in mid-step */
    WORKER_IDLE,  /* of the host's part, the device's other idle time that recurs */
    WORKER_FIGURES
} WorkerFigure;

/* Where a worker's steps come from. */
typedef enum StepSource {
    STEPS_NONE, /* its whole run stands for one */
    STEPS_MARKED,
    STEPS_OPTIMIZER, /* each call of Optimizer.step ends one */
} StepSource;

typedef struct MemoryGrowth {
    int64_t bytes, peak_bytes;
    int64_t steps, rising_steps;
} MemoryGrowth;

typedef struct SlowSteps {
    int64_t count, longest_ns;
    int64_t number;   /* of the longest; -1 if unknown */
    NameTime cause;   /* what grew most in it, or NAME_EMPTY */
    bool only_waited; /* that was waiting for another rank */
} SlowSteps;

/* A process that drives a training loop or a device. Names are in Facts.names. */
typedef struct Worker {
    int64_t ns[WORKER_FIGURES];
    int64_t steps, warm_up_ns; /* a first step that was far slower does not count */
    int64_t launches, loader_calls, stalls;
    StepSource source;
    int32_t rank;
    uint32_t position; /* in Facts.ranks; UINT32_MAX for a pool */
    bool has_device, has_operators;
    bool estimated; /* from totals, for want of a timeline */
    NameId loader, pageable_copy, staller;
    SlowSteps slow;
    MemoryGrowth growth[MEMORY_SPACES];
} Worker;

/* Sums by name over all workers. */
typedef enum NameCost {
    COST_HOST,          /* self time on the CPU, outside the loader and calls that wait */
    COST_COMPUTE,       /* compute kernels by their operator; without a device, operators */
    COST_COMMUNICATION, /* collectives */
    COST_ROOFLINE,      /* named with their shapes: operators that have a roofline */
    COST_FLOOR,         /* the least time that the roofline allows those */
    COSTS
} NameCost;

typedef struct NameCosts {
    int64_t ns[COSTS];
} NameCosts;

enum { TOP_NAMES = 3 };

/* What samples say about a whole program. */
typedef struct Sampled {
    int64_t wall_ns, cpu_ns; /* 0 without samples */
    int64_t runnable_ns;     /* at most this long, some thread ran or was ready to */
    NameTime functions[TOP_NAMES];
    bool has_waits;       /* they were sampled, though there may be none */
    NameTime wait;        /* the stack that was blocked longest, as "read < fread < load" */
    int64_t contended_ns; /* the mean time blocked, if all working threads mostly were */
    int64_t working_threads;
    /* The threads that share the busiest thread's costliest function. */
    int64_t peers, busiest_tid, busiest_ns, busiest_blocked_ns, peers_mean_ns, peers_least_ns;
    NameId shared_function;
} Sampled;

/* Zeroed, it has none. */
typedef struct Facts {
    const char *communication, *peak; /* the options of those names, or NULL */
    Names names;
    VEC(Worker) workers;
    VEC(NameCosts) costs; /* by name; it may be shorter than `names` */
    RankSet ranks;
    Sampled sampled;
    bool has_pool; /* the trees of workers were merged into one: see model/merge.h */
    bool counters_replayed;
} Facts;

/* False when memory runs out. */
bool facts_add(Facts *facts, const Profile *profile);
void facts_free(Facts *facts);

/* A figure's mean over the workers. */
int64_t facts_mean_ns(const Facts *facts, int figure);
/* The worker with the most of a figure; NULL if there are none. */
const Worker *facts_most(const Facts *facts, int figure);
/* The costliest names, padded with times of 0. Gives the sum over all names. */
int64_t facts_top(const Facts *facts, NameCost cost, NameTime top[TOP_NAMES]);

/* Keeps `top` in order, largest first. */
void top_names_offer(NameTime top[TOP_NAMES], NameTime offer);

/* value * numerator / denominator, without overflow; 0 if the denominator is not above 0. */
static inline int64_t scaled_i64(int64_t value, int64_t numerator, int64_t denominator) {
    Int128 result = denominator > 0 ? (Int128)value * numerator / denominator : 0;
    return result > INT64_MAX ? INT64_MAX : result < 0 ? 0 : (int64_t)result;
}

#endif
