/* Sums self times by name for each slow step, and for each process's usual steps together. */
#include "analyse/timeline/step_growth.h"

#include "analyse/calls.h"
#include "base/hash.h"

/* Stands for all of a process's steps that are no outliers. */
#define USUAL_STEPS SIZE_MAX

typedef struct StepSum {
    uint32_t process;
    NameId name;
    size_t step;
    int64_t self_ns;
} StepSum;

typedef struct StepSums {
    VEC(StepSum) list;
    Index index;
} StepSums;

/* Finds or makes the sum, which moves the others. NULL when memory runs out. */
static StepSum *step_sum(StepSums *times, uint32_t process, NameId name, size_t step) {
    uint64_t hash = hash_numbers((uint64_t)process << 32 | name, step);
    INDEX_EACH (at, &times->index, hash) {
        StepSum *known = at < times->list.count ? &times->list.items[at] : NULL;
        if (known && known->process == process && known->name == name && known->step == step)
            return known;
    }
    if (!index_add(&times->index, hash, (uint32_t)times->list.count) ||
        !vec_push(&times->list, (StepSum){process, name, step, 0}))
        return NULL;
    return &times->list.items[times->list.count - 1];
}

static bool times_collect(StepSums *times, const Profile *profile, const StepTimes *steps) {
    VEC_EACH (span, &profile->timeline.spans) {
        uint32_t process = node_process(profile, span->node);
        size_t at = span->self_ns > 0 ? steps_find(steps, process, span->start_ns) : SIZE_MAX;
        if (at == SIZE_MAX || steps->items[at].outlier < 0 ||
            span_time(span).end_ns > step_time(&steps->items[at].event).end_ns)
            continue;
        StepSum *sum = step_sum(times, process, profile->nodes.items[span->node].key.name,
                                steps->items[at].outlier ? at : USUAL_STEPS);
        if (!sum)
            return false;
        sum->self_ns = add_i64(sum->self_ns, span->self_ns);
    }
    return true;
}

StepGrowth *steps_growth(const Profile *profile, const StepTimes *steps) {
    StepGrowth *growth = calloc(steps->count + 1, sizeof *growth);
    int64_t *usual_steps = calloc(profile->processes.count + 1, sizeof *usual_steps);
    StepSums times = {0};
    bool ok = growth && usual_steps, any_slow = false;
    for (size_t at = 0; ok && at < steps->count; at++) {
        usual_steps[steps->items[at].event.process] += !steps->items[at].outlier;
        any_slow |= steps->items[at].outlier > 0;
    }
    ok = ok && (!any_slow || times_collect(&times, profile, steps));
    for (size_t at = 0; ok && at < times.list.count; at++) {
        StepSum slow = times.list.items[at];
        const StepSum *usual = step_sum(&times, slow.process, slow.name, USUAL_STEPS);
        ok = usual;
        if (!usual || slow.step == USUAL_STEPS)
            continue;
        int64_t excess_ns = slow.self_ns - usual->self_ns / max_i64(usual_steps[slow.process], 1);
        StepGrowth *most = &growth[slow.step];
        if (excess_ns > most->excess_ns || (excess_ns == most->excess_ns && slow.name < most->name))
            *most = (StepGrowth){slow.name, excess_ns};
    }
    vec_free(&times.list);
    index_free(&times.index);
    free(usual_steps);
    if (!ok)
        free(growth);
    return ok ? growth : NULL;
}

int64_t *steps_launched_ns(const Profile *profile, const StepTimes *steps) {
    int64_t *launched_ns = calloc(steps->count + 1, sizeof *launched_ns);
    for (size_t i = 0; launched_ns && i < profile->timeline.work.count; i++) {
        const WorkEvent *work = &profile->timeline.work.items[i];
        size_t at = steps_find(steps, node_process(profile, work->node), work_origin_ns(work));
        if (at != SIZE_MAX)
            launched_ns[at] = add_i64(launched_ns[at], work->duration_ns);
    }
    return launched_ns;
}
