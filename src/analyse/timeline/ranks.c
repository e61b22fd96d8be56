/* Lists each rank's collectives, and matches them by name, step and order within the step. */
#include "analyse/timeline/ranks.h"

#include <string.h>

#include "analyse/calls.h"

static uint32_t rank_position(RankSet *set, const Process *process) {
    RankTimes rank = {.by_pid = process->rank == RANK_NONE};
    rank.number = rank.by_pid ? process->pid : process->rank;
    for (size_t at = set->ranks.count; at-- > 0;)
        if (!rank.by_pid && !set->ranks.items[at].by_pid &&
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

/* Without events, all calls of a name are one collective. Ranks start at different times, and their
 * first collective takes up the difference, so the longest call of each name is left out. */
static bool totals_add(const Addition *add) {
    RankSet *set = add->set;
    size_t first = set->collectives.count;
    VEC_EACH (id, &add->own->nodes) {
        if (!survey_node_is(add->survey, *id, collective_role(add->own)))
            continue;
        if (!collective_add(add, *id, (Interval){0}, 0))
            return false;
        Collective *sum = &set->collectives.items[first];
        while (sum->name != set->collectives.items[set->collectives.count - 1].name)
            sum++;
        set->collectives.count -= sum != &set->collectives.items[set->collectives.count - 1];
        const Node *node = &add->survey->profile->nodes.items[*id];
        sum->duration_ns = add_i64(sum->duration_ns, node->total_ns);
        sum->waiting_ns =
            max_i64(sum->waiting_ns, node->calls == 1 ? node->total_ns : node->timing.max_ns);
        set->from_totals = true;
    }
    for (size_t at = first; at < set->collectives.count; at++) {
        Collective *sum = &set->collectives.items[at];
        sum->duration_ns = distance_i64(add->all_steps ? 0 : sum->waiting_ns, sum->duration_ns);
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

static int collective_compare(const void *left, const void *right) {
    const Collective *a = left, *b = right;
    if (a->name != b->name)
        return COMPARE(a->name, b->name);
    if (a->step != b->step)
        return COMPARE(a->step, b->step);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->start_ns, b->start_ns);
}

/* The ranks' parts in one collective lie `stride` apart. */
static void collective_share(RankSet *set, Collective *first, size_t ranks, size_t stride) {
    Collective *shortest = first;
    bool counted = false, tied = false;
    for (size_t at = 1; at < ranks; at++) {
        Collective *part = &first[at * stride];
        tied = part->duration_ns == shortest->duration_ns ||
               (tied && part->duration_ns > shortest->duration_ns);
        shortest = part->duration_ns < shortest->duration_ns ? part : shortest;
    }
    for (size_t at = 0; at < ranks; at++) {
        Collective *part = &first[at * stride];
        RankTimes *rank = &set->ranks.items[part->rank];
        part->matched = true;
        part->waiting_ns = part->duration_ns - shortest->duration_ns;
        counted |= part->counted;
        if (!part->counted)
            continue;
        rank->waiting_ns = add_i64(rank->waiting_ns, part->waiting_ns);
        rank->transfer_ns = add_i64(rank->transfer_ns, shortest->duration_ns);
        if (part->step != COLLECTIVE_NO_STEP)
            rank->steps_waiting_ns = add_i64(rank->steps_waiting_ns, part->waiting_ns);
    }
    set->matched += counted;
    set->ranks.items[shortest->rank].arrivals += counted && !tied;
}

/* The calls of one name in one step match only if each rank that has any has equally many. */
static void group_match(RankSet *set, Collective *group, size_t count) {
    size_t each = 1;
    while (each < count && group[each].rank == group[0].rank)
        each++;
    bool even = count % each == 0 && count > each;
    for (size_t at = 1; even && at < count; at++)
        even = (group[at].rank != group[at - 1].rank) == (at % each == 0);
    for (size_t at = 0; even && at < each; at++)
        collective_share(set, group + at, count / each, each);
    set->unmatched += even ? 0 : (int64_t)count;
}

void ranks_match(RankSet *set) {
    vec_sort(&set->collectives, collective_compare);
    Collective *all = set->collectives.items;
    for (size_t first = 0, end = 0; first < set->collectives.count; first = end) {
        while (end < set->collectives.count && all[end].name == all[first].name &&
               all[end].step == all[first].step)
            end++;
        group_match(set, all + first, end - first);
    }
}

void ranks_free(RankSet *set) {
    names_free(&set->names);
    vec_free(&set->ranks);
    vec_free(&set->collectives);
    vec_free(&set->sums);
}

bool ranks_of_profile(RankSet *set, const LoopSurvey *survey, const StepTimes *steps) {
    const Profile *profile = survey->profile;
    bool any_ranked = false;
    VEC_EACH (process, &profile->processes)
        any_ranked |= process->rank != RANK_NONE;
    for (uint32_t at = 0; at < profile->processes.count; at++)
        if ((survey->processes[at].roles & (ROLE_STEP | ROLE_COMMUNICATION)) &&
            (!any_ranked || profile->processes.items[at].rank != RANK_NONE) &&
            ranks_add(set, survey, at, steps, true) == UINT32_MAX)
            return false;
    ranks_match(set);
    return true;
}

/* Above 0 if `a` is the slower. */
static int pace_compare(const RankTimes *a, const RankTimes *b) {
    int order = a->steps && b->steps ? COMPARE((a->steps_ns - a->steps_waiting_ns) / a->steps,
                                               (b->steps_ns - b->steps_waiting_ns) / b->steps)
                                     : 0;
    return order ? order : COMPARE(b->waiting_ns, a->waiting_ns);
}

const RankTimes *ranks_slowest(const RankSet *set) {
    const RankTimes *slowest = set->ranks.items;
    bool differ = false;
    VEC_EACH (rank, &set->ranks) {
        int order = pace_compare(rank, slowest);
        differ |= order != 0;
        slowest = order > 0 || (!order && rank->number < slowest->number) ? rank : slowest;
    }
    return differ ? slowest : NULL;
}

int64_t ranks_others_waiting_ns(const RankSet *set, const RankTimes *rank) {
    Int128 sum_ns = 0;
    VEC_EACH (other, &set->ranks)
        sum_ns += other == rank ? 0 : other->waiting_ns;
    return set->ranks.count > 1 ? (int64_t)(sum_ns / (Int128)(set->ranks.count - 1)) : 0;
}

static NameTime largest_excess(const RankSet *set, const RankTimes *rank, Processor processor) {
    NameTime most = {NAME_EMPTY, 0};
    for (size_t at = 0; set->ranks.count > 1 && at < RANK_NAMES_KEPT; at++) {
        NameTime own = rank->costliest[processor][at];
        if (own.time_ns <= 0)
            continue;
        int64_t others_ns = distance_i64(own.time_ns, set->sums.items[own.name].ns[processor]);
        own.time_ns -= others_ns / (int64_t)(set->ranks.count - 1);
        most = own.time_ns > most.time_ns ? own : most;
    }
    return most;
}

NameTime ranks_cause(const RankSet *set, const RankTimes *rank, int64_t late_ns,
                     Processor *processor) {
    NameTime host = largest_excess(set, rank, PROCESSOR_HOST);
    NameTime device = largest_excess(set, rank, PROCESSOR_DEVICE);
    bool on_device = device.time_ns > min_i64(host.time_ns, late_ns) / 2;
    NameTime most = on_device ? device : host;
    if (processor)
        *processor = on_device ? PROCESSOR_DEVICE : PROCESSOR_HOST;
    return most.time_ns > late_ns / 5 ? most : (NameTime){NAME_EMPTY, 0};
}

/* Keeps the collectives, and the spans that were open when one ended: those may hold waiting. */
bool timeline_keep_collectives(Profile *profile, const char *communication) {
    Timeline *timeline = &profile->timeline;
    LoopSurvey survey;
    Intervals ends = {0};
    VEC(SpanEvent) spans = {0};
    VEC(WorkEvent) work = {0};
    bool ok = survey_build(&survey, profile, communication);
    VEC_EACH (event, &timeline->work) {
        int64_t end_ns = work_time(event).end_ns;
        if (ok && survey_node_is(&survey, event->node, ROLE_COLLECTIVE))
            ok =
                vec_push(&work, *event) && vec_push(&ends, (Interval){add_i64(end_ns, -1), end_ns});
    }
    unsigned roles = ROLE_COLLECTIVE | ROLE_COMMUNICATION;
    VEC_EACH (event, &timeline->spans) {
        int64_t end_ns = span_time(event).end_ns;
        if (ok && survey_node_is(&survey, event->node, roles))
            ok = vec_push(&ends, (Interval){add_i64(end_ns, -1), end_ns});
    }
    intervals_unite(&ends);
    VEC_EACH (event, &timeline->spans) {
        size_t next = intervals_find(&ends, event->start_ns);
        if (ok && (survey_node_is(&survey, event->node, roles) ||
                   (next < ends.count && ends.items[next].start_ns < span_time(event).end_ns)))
            ok = vec_push(&spans, *event);
    }
    survey_free(&survey);
    vec_free(&ends);
    vec_free(&timeline->spans);
    vec_free(&timeline->work);
    vec_free(&timeline->memory);
    vec_free(&timeline->waits);
    memcpy(&timeline->spans, &spans, sizeof spans);
    memcpy(&timeline->work, &work, sizeof work);
    return ok;
}
