/* Matches collectives by name, step and order within the step, and compares the ranks. */
#include "analyse/timeline/ranks.h"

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
