/* A worker's facts from totals alone. Totals do not show what overlapped, so the split assumes that
 * the device's kinds of work follow each other, and that the loader and the collectives hide
 * nothing but take only the time that is left. */
#include "analyse/findings/gather.h"
#include "model/device_coverage.h"
#include "model/step_measures.h"

/* A few syncs in a step may all be at its end, where they are harmless. This many cannot be told
 * from a loop. */
enum { STALLS_IN_A_STEP = 8, RECURRING_LAUNCHES = 1000 };

typedef struct TreeFacts {
    Gathering *gathering;
    int64_t marks; /* the steps that the trees hold, the first one included */
    DeviceCoverage coverage;
    int64_t ns[PARTS];
    int64_t driving_ns; /* on the stepping thread, in operators and launches */
    int64_t waiting_ns; /* of that, in calls that wait for the device */
} TreeFacts;

static int64_t root_measure(const Gathering *gathering, const Measure *measure) {
    const Profile *profile = gathering->survey->profile;
    uint32_t stepper = gathering->own->stepper;
    NodeId root = stepper == THREAD_POOL ? profile->pool : profile->threads.items[stepper].root;
    const MeasureValue *value = root == NODE_NONE ? NULL
                                                  : node_measure(&profile->nodes.items[root],
                                                                 measure_find(profile, measure));
    return value ? max_i64(value->value, 0) : 0;
}

static void recorded_steps_read(Gathering *gathering) {
    Worker *worker = &gathering->worker;
    worker->steps = root_measure(gathering, &measure_steps);
    worker->ns[WORKER_TIME] = root_measure(gathering, &measure_steps_time);
    worker->ns[WORKER_SLOW_EXCESS] = root_measure(gathering, &measure_slow_steps_excess);
    worker->slow.count = root_measure(gathering, &measure_slow_steps);
    worker->slow.longest_ns = root_measure(gathering, &measure_longest_step);
    for (int space = 0; space < MEMORY_SPACES; space++) {
        worker->growth[space].steps = worker->steps;
        worker->growth[space].bytes = root_measure(gathering, &measure_step_growth[space]);
        worker->growth[space].rising_steps = root_measure(gathering, &measure_rising_steps[space]);
    }
}

static void steps_read(TreeFacts *trees) {
    Gathering *gathering = trees->gathering;
    const Profile *profile = gathering->survey->profile;
    Worker *worker = &gathering->worker;
    int64_t spans_ns = 0;
    VEC_EACH (id, &gathering->own->nodes) {
        const Node *node = &profile->nodes.items[*id];
        if (survey_node_is(gathering->survey, *id, ROLE_STEP) &&
            node->thread == gathering->own->stepper) {
            trees->marks = add_i64(trees->marks, (int64_t)min_u64(node->calls, INT64_MAX));
            spans_ns = add_i64(spans_ns, node->total_ns);
        }
    }
    recorded_steps_read(gathering);
    if (!worker->steps && spans_ns) {
        worker->steps = trees->marks;
        worker->ns[WORKER_TIME] = spans_ns;
    }
    worker->source = worker->steps && trees->marks ? STEPS_MARKED : STEPS_NONE;
    if (worker->source == STEPS_NONE) {
        worker->steps = trees->marks = 1;
        if (gathering->own->stepper != THREAD_POOL)
            worker->ns[WORKER_TIME] =
                interval_ns(profile->processes.items[gathering->process].life);
    }
}

/* A node's share of the steps that count. Its longest call is taken to be warm-up, and replaced by
 * a mean one. What ran only once in many steps is set-up. */
static int64_t steady_ns(const TreeFacts *trees, const Node *node) {
    const Worker *worker = &trees->gathering->worker;
    int64_t calls = (int64_t)min_u64(node->calls, INT64_MAX), total_ns = node->total_ns;
    if (calls == 1 && trees->marks > 2)
        return 0;
    if (calls > 2 && node->timing.count)
        total_ns = scaled_i64(distance_i64(node->timing.max_ns, total_ns), calls, calls - 1);
    return scaled_i64(total_ns, worker->steps, trees->marks);
}

static int64_t steady_calls(const TreeFacts *trees, const Node *node) {
    return scaled_i64((int64_t)min_u64(node->calls, INT64_MAX), trees->gathering->worker.steps,
                      trees->marks);
}

static void sum_add(int64_t *sum, int64_t value) {
    *sum = add_i64(*sum, value);
}

/* With --device-every, the steps that were traced stand for the others. */
static int64_t for_all_steps(const TreeFacts *trees, int64_t value) {
    int64_t steps = (int64_t)min_u64(trees->coverage.steps, INT64_MAX);
    int64_t traced = steps - (int64_t)min_u64(trees->coverage.untraced_steps, (uint64_t)steps);
    return traced && traced < steps ? scaled_i64(value, steps, traced) : value;
}

static void work_count(TreeFacts *trees, NodeId id) {
    const LoopSurvey *survey = trees->gathering->survey;
    const Node *node = &survey->profile->nodes.items[id];
    Worker *worker = &trees->gathering->worker;
    StepPart part = survey_node_is(survey, id, ROLE_COMMUNICATION) ? PART_COMMUNICATION
                    : node->key.kind == NODE_KERNEL                ? PART_COMPUTE
                                                                   : PART_COPY;
    int64_t time_ns = for_all_steps(trees, steady_ns(trees, node));
    sum_add(&trees->ns[part], time_ns);
    sum_add(&worker->launches, for_all_steps(trees, steady_calls(trees, node)));
    if (survey_node_is(survey, id, ROLE_PAGEABLE))
        sum_add(&worker->ns[WORKER_PAGEABLE], time_ns);
}

static void span_count(TreeFacts *trees, NodeId id, NodeId *staller) {
    const Gathering *gathering = trees->gathering;
    const LoopSurvey *survey = gathering->survey;
    const Node *nodes = survey->profile->nodes.items, *node = &nodes[id];
    Worker *worker = &trees->gathering->worker;
    int64_t time_ns = steady_ns(trees, node);
    bool stepping = node->thread == gathering->own->stepper;
    unsigned above = survey->roles[id].above;
    if (survey_node_is(survey, id, ROLE_COLLECTIVE)) {
        sum_add(&trees->ns[PART_COMMUNICATION], time_ns);
    } else if (stepping && survey_node_is(survey, id, ROLE_LOADER)) {
        sum_add(&trees->ns[PART_INPUT], time_ns);
        sum_add(&worker->loader_calls, steady_calls(trees, node));
    } else if (stepping && survey_node_is(survey, id, ROLE_OPERATOR | ROLE_LAUNCH) &&
               !(above & (ROLE_LOADER | ROLE_OPERATOR))) {
        sum_add(&trees->driving_ns, time_ns);
    }
    if (!survey_node_is(survey, id, ROLES_SYNC | ROLE_MEMCPY) || !(above & ROLE_OPERATOR))
        return;
    sum_add(&trees->waiting_ns, time_ns);
    if (survey_node_is(survey, id, ROLES_SYNC) &&
        steady_calls(trees, node) / STALLS_IN_A_STEP >= worker->steps) {
        sum_add(&worker->stalls, steady_calls(trees, node));
        sum_add(&worker->ns[WORKER_STALL], scaled_i64(time_ns, STALL_REACH, 1));
        *staller =
            *staller == NODE_NONE || node->total_ns > nodes[*staller].total_ns ? id : *staller;
    }
}

/* Steps that were slow for a cause that recurs, or because the device had to catch up, are left to
 * those causes. */
static void slow_steps_settle(TreeFacts *trees) {
    Worker *worker = &trees->gathering->worker;
    int64_t *excess_ns = &worker->ns[WORKER_SLOW_EXCESS];
    int64_t bursts_ns = max_i64(trees->ns[PART_INPUT], trees->ns[PART_COMMUNICATION]);
    if (worker->slow.count > 1 && bursts_ns > *excess_ns / 2)
        *excess_ns = 0;
    int64_t busy_ns = worker->has_device ? trees->ns[PART_COMPUTE] : 0;
    *excess_ns = min_i64(*excess_ns, distance_i64(busy_ns, worker->ns[WORKER_TIME]));
}

bool gather_from_trees(Gathering *gathering) {
    static const StepPart with_device[] = {PART_COMPUTE, PART_COMMUNICATION, PART_COPY, PART_INPUT};
    static const StepPart without[] = {PART_INPUT, PART_COMPUTE, PART_COMMUNICATION, PART_COPY};
    Worker *worker = &gathering->worker;
    TreeFacts trees = {.gathering = gathering,
                       .coverage = device_coverage(gathering->survey->profile)};
    NodeId staller = NODE_NONE;
    if (gathering->own->stepper == THREAD_NONE)
        return true;
    worker->estimated = true;
    steps_read(&trees);
    VEC_EACH (id, &gathering->own->nodes) {
        const Node *node = &gathering->survey->profile->nodes.items[*id];
        gathering->usual_ns[*id] =
            counts_whole_time(gathering, *id)
                ? steady_ns(&trees, node)
                : scaled_i64(node->self_ns, steady_ns(&trees, node), node->total_ns);
        if (kind_is_device_work(node->key.kind))
            work_count(&trees, *id);
        else
            span_count(&trees, *id, &staller);
    }
    if (!worker->has_device)
        trees.ns[PART_COMPUTE] = trees.driving_ns;
    slow_steps_settle(&trees);
    int64_t left_ns = distance_i64(worker->ns[WORKER_SLOW_EXCESS], worker->ns[WORKER_TIME]);
    for (int i = 0; i < PART_HOST; i++) {
        StepPart part = worker->has_device ? with_device[i] : without[i];
        worker->ns[part] = min_i64(trees.ns[part], left_ns);
        left_ns -= worker->ns[part];
    }
    worker->ns[PART_HOST] = left_ns;
    worker->ns[WORKER_PAGEABLE] = min_i64(worker->ns[WORKER_PAGEABLE], worker->ns[PART_COPY]);
    worker->ns[WORKER_STALL] = min_i64(worker->ns[WORKER_STALL], left_ns);
    if (staller != NODE_NONE)
        worker->staller = staller_name(gathering->facts, gathering->survey, staller);
    /* Without steps, only the time spent launching is known to recur. */
    int64_t idle_ns = left_ns - worker->ns[WORKER_STALL];
    int64_t launching_ns =
        distance_i64(add_i64(trees.waiting_ns, trees.ns[PART_COMPUTE]), trees.driving_ns);
    if (worker->has_device && worker->source != STEPS_NONE)
        worker->ns[WORKER_IDLE] = idle_ns;
    else if (worker->has_device && worker->launches >= RECURRING_LAUNCHES)
        worker->ns[WORKER_IDLE] = min_i64(idle_ns, launching_ns);
    return true;
}
