/* Lists each rank's collectives and costliest names: from events, from trees, or from the summaries
 * that a large merge leaves of them. */
#include "analyse/timeline/ranks.h"

#include <string.h>

#include "analyse/calls.h"
#include "model/summary.h"

static uint32_t rank_position(RankSet *set, const Process *process) {
    RankTimes rank = {.by_pid = process->rank == RANK_NONE};
    rank.number = rank.by_pid ? process->pid : process->rank;
    for (size_t at = set->ranks.count; at-- > 0;)
        if (set->ranks.items[at].by_pid == rank.by_pid &&
            set->ranks.items[at].number == rank.number)
            return (uint32_t)at;
    return vec_push(&set->ranks, rank) ? (uint32_t)set->ranks.count - 1 : UINT32_MAX;
}

/* What one call of ranks_add works on. */
typedef struct Addition {
    RankSet *set;
    const LoopSurvey *survey;
    const ProcessSurvey *own;
    const StepTimes *steps;
    uint32_t process, rank;
    bool all_steps, has_steps;
} Addition;

/* Where no kernel or library shows the transfer, the communication operators stand for it. */
static unsigned collective_role(const ProcessSurvey *process) {
    return process->has_device || (process->roles & ROLE_COLLECTIVE) ? ROLE_COLLECTIVE
                                                                     : ROLE_COMMUNICATION;
}

static bool collective_add(const Addition *add, NodeId node, Interval time, int64_t asked_ns) {
    size_t at = steps_find(add->steps, add->process, asked_ns);
    const StepTime *step = at == SIZE_MAX ? NULL : &add->steps->items[at];
    Collective collective = {
        .step = step ? step->event.number : COLLECTIVE_NO_STEP,
        .asked_ns = asked_ns,
        .start_ns = time.start_ns,
        .duration_ns = interval_ns(time),
        .name = names_intern_text(&add->set->names, survey_node_name(add->survey, node)),
        .rank = add->rank,
        .node = node,
        .counted = add->all_steps || (step ? !step->outlier : !add->has_steps),
    };
    return collective.name != NAME_NONE && vec_push(&add->set->collectives, collective);
}

static bool events_add(const Addition *add) {
    const Timeline *timeline = &add->survey->profile->timeline;
    unsigned role = collective_role(add->own);
    VEC_EACH (at, &add->own->work) {
        const WorkEvent *work = &timeline->work.items[*at];
        if (survey_node_is(add->survey, work->node, role) &&
            !collective_add(add, work->node, work_time(work), work_origin_ns(work)))
            return false;
    }
    VEC_EACH (at, &add->own->spans) {
        const SpanEvent *span = &timeline->spans.items[*at];
        if (survey_node_is(add->survey, span->node, role) &&
            !collective_add(add, span->node, span_time(span), span->start_ns))
            return false;
    }
    return true;
}

/* Without events, all of a rank's calls of one name are one collective. NULL when memory runs out.
 */
static Collective *total_add(const Addition *add, NodeId node, int64_t total_ns) {
    RankSet *set = add->set;
    if (!collective_add(add, node, (Interval){0}, 0))
        return NULL;
    Collective *first = set->collectives.items, *last = first + set->collectives.count - 1,
               *sum = last;
    for (Collective *known = last; known > first && known[-1].rank == add->rank; known--)
        sum = known[-1].name == last->name ? known - 1 : sum;
    set->collectives.count -= sum != last;
    sum->duration_ns = add_i64(sum->duration_ns, total_ns);
    set->from_totals = true;
    return sum;
}

/* Ranks start at different times, and their first collective takes up the difference. So unless all
 * steps count, the longest call of each name is left out; `waiting_ns` holds it meanwhile. */
static bool totals_add(const Addition *add) {
    RankSet *set = add->set;
    VEC_EACH (id, &add->own->nodes) {
        const Node *node = &add->survey->profile->nodes.items[*id];
        if (!survey_node_is(add->survey, *id, collective_role(add->own)))
            continue;
        Collective *sum = total_add(add, *id, node->total_ns);
        if (!sum)
            return false;
        if (!add->all_steps)
            sum->waiting_ns =
                max_i64(sum->waiting_ns, node->calls == 1 ? node->total_ns : node->timing.max_ns);
    }
    for (size_t at = set->collectives.count;
         at-- > 0 && set->collectives.items[at].rank == add->rank;) {
        Collective *sum = &set->collectives.items[at];
        sum->duration_ns = distance_i64(sum->waiting_ns, sum->duration_ns);
        sum->waiting_ns = 0;
    }
    return true;
}

static void costliest_offer(NameTime *kept, NameTime offer) {
    NameTime *least = kept;
    for (NameTime *at = kept; at < kept + RANK_NAMES_KEPT; at++) {
        if (at->name == offer.name) {
            at->time_ns = add_i64(at->time_ns, offer.time_ns);
            return;
        }
        least = at->time_ns < least->time_ns ? at : least;
    }
    if (offer.time_ns > least->time_ns)
        *least = offer;
}

/* Everything inside the data loader counts under the loader's name. */
static void node_weigh(const LoopSurvey *survey, NodeId id, ProcessorTimes *by_name) {
    const Node *nodes = survey->profile->nodes.items, *node = &nodes[id];
    if (survey_node_within(survey, id, ROLE_COMMUNICATION | ROLES_SYNC) ||
        survey_node_is(survey, id, ROLE_STEP))
        return;
    if (kind_is_device_work(node->key.kind)) {
        const Node *owner = &nodes[node->key.parent];
        int64_t *sum_ns = &by_name[(owner->key.kind == NODE_OPERATOR ? owner : node)->key.name]
                               .ns[PROCESSOR_DEVICE];
        *sum_ns = add_i64(*sum_ns, node->total_ns);
    } else if (!(survey->roles[id].above & ROLE_LOADER)) {
        int64_t *sum_ns = &by_name[node->key.name].ns[PROCESSOR_HOST];
        *sum_ns = add_i64(*sum_ns,
                          survey_node_is(survey, id, ROLE_LOADER) ? node->total_ns : node->self_ns);
    }
}

static bool name_add(const Addition *add, const char *text, ProcessorTimes times) {
    RankSet *set = add->set;
    NameId name = names_intern_text(&set->names, text);
    while (name != NAME_NONE && set->sums.count <= name)
        if (!vec_push(&set->sums, (ProcessorTimes){{0}}))
            return false;
    for (int processor = 0; name != NAME_NONE && processor < PROCESSORS; processor++) {
        set->sums.items[name].ns[processor] =
            add_i64(set->sums.items[name].ns[processor], times.ns[processor]);
        costliest_offer(set->ranks.items[add->rank].costliest[processor],
                        (NameTime){name, times.ns[processor]});
    }
    return name != NAME_NONE;
}

static bool names_add(const Addition *add) {
    const Profile *profile = add->survey->profile;
    ProcessorTimes *by_name = calloc(names_count(&profile->names), sizeof *by_name);
    bool ok = by_name;
    for (size_t at = 0; ok && at < add->own->nodes.count; at++)
        node_weigh(add->survey, add->own->nodes.items[at], by_name);
    for (NameId name = 1; ok && name < names_count(&profile->names); name++)
        if (by_name[name].ns[PROCESSOR_HOST] > 0 || by_name[name].ns[PROCESSOR_DEVICE] > 0)
            ok = name_add(add, profile_text(profile, name), by_name[name]);
    free(by_name);
    return ok;
}

uint32_t ranks_add(RankSet *set, const LoopSurvey *survey, uint32_t process, const StepTimes *steps,
                   bool all_steps) {
    Addition add = {
        set,       survey,  &survey->processes[process],
        steps,     process, rank_position(set, &survey->profile->processes.items[process]),
        all_steps, false};
    if (add.rank == UINT32_MAX)
        return UINT32_MAX;
    RankTimes *rank = &set->ranks.items[add.rank];
    VEC_EACH (step, steps) {
        add.has_steps |= step->event.process == process;
        if (step->event.process == process && (all_steps || !step->outlier)) {
            rank->steps++;
            rank->steps_ns = add_i64(rank->steps_ns, step->event.duration_ns);
        }
    }
    bool ok = (survey->profile->timeline.kept ? events_add : totals_add)(&add) && names_add(&add);
    return ok ? add.rank : UINT32_MAX;
}

void ranks_free(RankSet *set) {
    names_free(&set->names);
    vec_free(&set->ranks);
    vec_free(&set->collectives);
    vec_free(&set->sums);
}

/* What the nodes of the pool say about a name. */
typedef struct PooledName {
    NodeId collective_plus_one; /* a collective that has this name, or whose owner has it */
    bool holds_waiting;
} PooledName;

typedef struct Pooled {
    Addition add;
    PooledName *names;
    bool any_ranked;
} Pooled;

static bool summary_take(void *context, uint32_t thread, const NameFigures *figures, size_t count) {
    Pooled *pooled = context;
    Addition *add = &pooled->add;
    const Profile *profile = add->survey->profile;
    const Process *process = &profile->processes.items[profile->threads.items[thread].process];
    if (pooled->any_ranked != (process->rank != RANK_NONE) || !count)
        return true;
    add->rank = rank_position(add->set, process);
    bool ok = add->rank != UINT32_MAX;
    for (const NameFigures *own = figures; ok && own < figures + count; own++) {
        PooledName name = pooled->names[own->name];
        NodeId id = name.collective_plus_one - 1;
        if (name.collective_plus_one)
            ok = total_add(add, id,
                           kind_is_device_work(profile->nodes.items[id].key.kind)
                               ? own->self_device_ns
                               : own->total_ns) != NULL;
        else if (!name.holds_waiting)
            ok = name_add(add, profile_text(profile, own->name),
                          (ProcessorTimes){{own->self_ns, own->self_device_ns}});
    }
    return ok;
}

static bool pool_add(RankSet *set, const LoopSurvey *survey, const StepTimes *steps,
                     bool any_ranked) {
    const Profile *profile = survey->profile;
    const ProcessSurvey *pool = &survey->processes[profile->processes.count];
    Pooled pooled = {{.set = set, .survey = survey, .steps = steps, .all_steps = true},
                     calloc(names_count(&profile->names), sizeof(PooledName)),
                     any_ranked};
    for (size_t at = 0; pooled.names && at < pool->nodes.count; at++) {
        NodeId id = pool->nodes.items[at];
        const NodeKey *key = &profile->nodes.items[id].key;
        if (kind_is_device_work(key->kind))
            key = &profile->nodes.items[key->parent].key;
        if (survey_node_is(survey, id, collective_role(pool)))
            pooled.names[key->name].collective_plus_one = id + 1;
        pooled.names[key->name].holds_waiting |=
            survey_node_is(survey, id, ROLE_COMMUNICATION | ROLES_SYNC | ROLE_STEP);
    }
    bool ok = pooled.names && profile_each_summary(profile, summary_take, &pooled);
    free(pooled.names);
    return ok;
}

bool ranks_of_profile(RankSet *set, const LoopSurvey *survey, const StepTimes *steps) {
    const Profile *profile = survey->profile;
    bool any_ranked = false;
    VEC_EACH (process, &profile->processes)
        any_ranked |= process->rank != RANK_NONE;
    if ((survey->processes[profile->processes.count].roles & ROLE_COMMUNICATION) &&
        !pool_add(set, survey, steps, any_ranked))
        return false;
    for (uint32_t at = 0; profile->pool == NODE_NONE && at < profile->processes.count; at++)
        if ((survey->processes[at].roles & (ROLE_STEP | ROLE_COMMUNICATION)) &&
            (!any_ranked || profile->processes.items[at].rank != RANK_NONE) &&
            ranks_add(set, survey, at, steps, true) == UINT32_MAX)
            return false;
    ranks_match(set);
    return true;
}
