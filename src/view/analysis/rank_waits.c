/* Finds the names whose totals hold a rank's waiting, and words the footer. */
#include "view/analysis/rank_waits.h"

#include <inttypes.h>

#include "analyse/calls.h"
#include "view/time_text.h"

static void last_rank_describe(Table *table, const RankSet *set, const RankTimes *last,
                               TimeUnit unit) {
    int64_t others_ns = ranks_others_waiting_ns(set, last);
    if (others_ns <= last->waiting_ns)
        return;
    const char *who =
        table_text(table, "%s %" PRId64, last->by_pid ? "Process" : "Rank", last->number);
    const char *count = table_text(table, " to %" PRId64 " of %" PRId64 " collectives",
                                   last->arrivals, set->matched);
    table_add_note(table, "%s came last%s: it waited %s, and the others %s each.", who,
                   set->from_totals ? "" : count, time_text(last->waiting_ns, unit).text,
                   time_text(others_ns, unit).text);
    NameTime cause = ranks_cause(set, last, others_ns - last->waiting_ns, NULL);
    if (cause.name)
        table_add_note(table, "%s spent %s more than the others in %s.", who,
                       time_text(cause.time_ns, unit).text, names_text(&set->names, cause.name));
    else
        table_add_note(table, "No scope or operator accounts for that: the time went to code "
                              "outside them, or the rank started late.");
}

void rank_waits_footer_add(Table *table, const RankSet *set, TimeUnit unit) {
    const RankTimes *slowest = ranks_slowest(set);
    if (set->matched) {
        Int128 waiting_ns = 0, transfer_ns = 0, count = (Int128)set->ranks.count;
        VEC_EACH (rank, &set->ranks) {
            waiting_ns += rank->waiting_ns;
            transfer_ns += rank->transfer_ns;
        }
        table_add_total(table,
                        (Column){"collectives", "Collectives", COLUMN_COUNT, COLUMN_DATA_ONLY},
                        set->from_totals ? (Cell){0} : cell_integer(set->matched));
        table_add_total(table, (Column){"waiting_ns", "Waiting, per rank", COLUMN_TIME, 0},
                        cell_integer((int64_t)divide_rounded(waiting_ns, count)));
        table_add_total(table, (Column){"transfer_ns", "Transfer, per rank", COLUMN_TIME, 0},
                        cell_integer((int64_t)divide_rounded(transfer_ns, count)));
    }
    if (slowest) {
        Column by_rank = {"slowest_rank", "Slowest rank", COLUMN_COUNT, 0};
        Column by_pid = {"slowest_pid", "Slowest pid", COLUMN_COUNT, 0};
        table_add_total(table, slowest->by_pid ? by_pid : by_rank, cell_integer(slowest->number));
        last_rank_describe(table, set, slowest, unit);
    }
    if (set->matched && set->from_totals)
        table_add_note(table, "Waiting comes from totals and is a lower bound; with --timeline, "
                              "single collectives are matched.");
    if (set->unmatched && set->ranks.count > 1)
        table_add_note(table,
                       "Calls of collectives that match none on another rank, and count as neither "
                       "waiting nor transfer: %" PRId64 ".",
                       set->unmatched);
}

static int waiting_compare(const void *left, const void *right) {
    const NameWaiting *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->name, b->name);
}

/* Adds to the node's name and to those above it, but once to each name. */
static bool path_add(NameWaitings *list, const LoopSurvey *survey, const NodeId *causes, NodeId id,
                     uint32_t rank, int64_t waiting_ns) {
    const Node *nodes = survey->profile->nodes.items;
    size_t first = list->count;
    /* The count ends a circle of causes, which a damaged file may hold. */
    for (size_t left = survey->profile->nodes.count; left && nodes[id].key.parent != NODE_NONE;
         left--, id = causes && causes[id] != NODE_NONE ? causes[id] : nodes[id].key.parent) {
        bool known = false;
        for (size_t at = first; at < list->count; at++)
            known |= list->items[at].name == nodes[id].key.name;
        bool communicates = survey_node_within(survey, id, ROLE_COMMUNICATION | ROLE_COLLECTIVE);
        if (!known &&
            !vec_push(list, (NameWaiting){rank, nodes[id].key.name, waiting_ns, communicates}))
            return false;
    }
    return true;
}

static int end_compare(const void *left, const void *right) {
    const Collective *a = left, *b = right;
    return COMPARE(a->start_ns + a->duration_ns, b->start_ns + b->duration_ns);
}

typedef VEC(Collective) Collectives;

/* The waiting of those collectives that ended inside the span, as far as they overlap it. */
static int64_t span_waiting_ns(const Collectives *by_end, Interval span) {
    size_t low = 0, high = by_end->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_end->items[middle].start_ns + by_end->items[middle].duration_ns <= span.start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t sum_ns = 0;
    for (; low < by_end->count; low++) {
        const Collective *collective = &by_end->items[low];
        if (collective->start_ns + collective->duration_ns > span.end_ns)
            break;
        Interval waiting = {collective->start_ns, collective->start_ns + collective->waiting_ns};
        sum_ns = add_i64(sum_ns, interval_ns(interval_clip(waiting, span)));
    }
    return min_i64(sum_ns, interval_ns(span));
}

/* A collective that runs on a device or on another thread holds up the stepping thread in whatever
 * span that is when the collective ends: a step, `backward`, or a call that waits for the device.
 * An operator that merely runs meanwhile is not held up. */
static bool spans_add(NameWaitings *list, const RankSet *set, const LoopSurvey *survey,
                      const NodeId *causes, uint32_t process) {
    const ProcessSurvey *own = &survey->processes[process];
    Collectives by_end = {0};
    bool ok = true;
    VEC_EACH (collective, &set->collectives) {
        const Node *node = &survey->profile->nodes.items[collective->node];
        if (collective->waiting_ns && node_process(survey->profile, collective->node) == process &&
            (node->thread != own->stepper || !kind_is_cpu_span(node->key.kind)))
            ok = ok && vec_push(&by_end, *collective);
    }
    vec_sort(&by_end, end_compare);
    for (size_t at = 0; ok && by_end.count && at < own->spans.count; at++) {
        const SpanEvent *span = &survey->profile->timeline.spans.items[own->spans.items[at]];
        const Node *node = &survey->profile->nodes.items[span->node];
        bool syncs = survey_node_is(survey, span->node, ROLES_SYNC);
        bool holds =
            own->has_device
                ? syncs
                : node->thread == own->stepper && kind_is_cpu_span(node->key.kind) &&
                      !survey_node_within(survey, span->node,
                                          ROLE_OPERATOR | ROLE_LOADER | ROLE_COMMUNICATION);
        int64_t waiting_ns = holds ? span_waiting_ns(&by_end, span_time(span)) : 0;
        uint32_t rank = by_end.items[0].rank;
        if (waiting_ns)
            ok = syncs ? path_add(list, survey, causes, span->node, rank, waiting_ns)
                       : vec_push(list, (NameWaiting){rank, node->key.name, waiting_ns, false});
    }
    vec_free(&by_end);
    return ok;
}

bool name_waitings_build(NameWaitings *list, const RankSet *set, const LoopSurvey *survey,
                         const NodeId *causes, bool device) {
    const Profile *profile = survey->profile;
    bool ok = true;
    VEC_EACH (collective, &set->collectives)
        if (collective->matched &&
            kind_is_device_work(profile->nodes.items[collective->node].key.kind) == device)
            ok = ok && path_add(list, survey, causes, collective->node, collective->rank,
                                collective->waiting_ns);
    for (uint32_t at = 0;
         ok && !device && set->matched && profile->timeline.kept && at < profile->processes.count;
         at++)
        ok = spans_add(list, set, survey, causes, at);
    vec_sort(list, waiting_compare);
    size_t kept = 0;
    VEC_EACH (part, list) {
        NameWaiting *sum = kept ? &list->items[kept - 1] : NULL;
        if (sum && waiting_compare(sum, part) == 0)
            sum->waiting_ns = add_i64(sum->waiting_ns, part->waiting_ns);
        else
            list->items[kept++] = *part;
    }
    list->count = kept;
    return ok;
}

const NameWaiting *name_waitings_find(const NameWaitings *list, uint32_t rank, NameId name) {
    NameWaiting key = {.rank = rank, .name = name};
    return list->count ? bsearch(&key, list->items, list->count, sizeof key, waiting_compare)
                       : NULL;
}
