/* Giving hardware counters to their kernels. PyTorch's counter ranges carry no ids, and their times
 * are made up, so all that ties them to launches is that both come in the same order. */
#include "import/fold/folding.h"
#include "import/fold/sort.h"

typedef struct Records {
    VEC(const Record *) ranges, kernels;
} Records;

static bool launch_before(const Claim *a, const Claim *b) {
    return a->time_ns < b->time_ns;
}

SORT_DEFINE(launches_sort, Claim, launch_before)

static int start_compare(const void *left, const void *right) {
    const Record *a = *(const Record *const *)left, *b = *(const Record *const *)right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a, b);
}

static int correlation_compare(const void *left, const void *right) {
    return COMPARE((*(const Record *const *)left)->correlation,
                   (*(const Record *const *)right)->correlation);
}

static bool counter_attach(Profile *profile, NodeId node, CounterValue value) {
    profile->counters_replayed = true;
    if (value.launches)
        return node_add_counter(&profile->nodes.items[node], value);
    return profile_warn(profile, "invalid_counter", 1,
                        "counter value left out, being no number or beyond 10^18; first of %.200s",
                        profile_text(profile, value.metric));
}

bool sums_attach(Folding *folding, const Record *kernel, NodeId node) {
    for (const CounterValue *sum = &folding->trace->counter_sums.items[kernel->amount];
         sum->metric != NAME_NONE; sum++)
        if (!counter_attach(folding->profile, node, *sum))
            return false;
    return true;
}

static bool samples_attach(Folding *folding, const Record *range, NodeId node, int64_t weight_ns) {
    if (node == NODE_NONE)
        return false;
    Profile *profile = folding->profile;
    const CounterSample *first = &folding->trace->counter_samples.items[range->amount];
    for (const CounterSample *sample = first; sample->metric != NAME_NONE; sample++)
        if (strcmp(profile_text(profile, sample->metric), "gpu__time_duration.sum") == 0 &&
            sample->value >= 0 && sample->value < 1e18)
            weight_ns = (int64_t)sample->value;
    for (const CounterSample *sample = first; sample->metric != NAME_NONE; sample++)
        if (!counter_attach(profile, node,
                            counter_reading(sample->metric, sample->value, weight_ns)))
            return false;
    return true;
}

/* The values go to the launch's kernel. Kineto records none while it reads counters, and then a
 * kernel of the range's name and of no duration stands for it. */
static bool range_attach(Folding *folding, const Records *records, const Record *range,
                         Claim launch) {
    const Record *wanted = &(Record){.correlation = launch.link};
    const Record *const *found =
        records->kernels.count && launch.link
            ? bsearch(&wanted, records->kernels.items, records->kernels.count, sizeof wanted,
                      correlation_compare)
            : NULL;
    if (!found) {
        Record untimed = *range;
        untimed.duration_ns = 0;
        return samples_attach(folding, range, work_add(folding, &untimed, launch),
                              range->duration_ns);
    }
    const Record *kernel = *found;
    NodeKey key = {work_owner(folding, kernel).owner,
                   folding->trace->types.items[kernel->type].name, .kind = NODE_KERNEL,
                   .device = kernel->device};
    return samples_attach(folding, range, paths_find(&folding->paths, key), kernel->duration_ns);
}

static bool ranges_pair(Folding *folding, Records *records) {
    size_t count = records->ranges.count;
    if (count != folding->launches.count)
        return profile_warn(folding->profile, "unpaired_counters", count,
                            "counter range left out: ranges pair with kernel launches in order, "
                            "and this trace has %zu launches",
                            folding->launches.count);
    vec_sort(&records->ranges, start_compare);
    vec_sort(&records->kernels, correlation_compare);
    bool ok = launches_sort(folding->launches.items, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = range_attach(folding, records, records->ranges.items[i], folding->launches.items[i]);
    return ok;
}

bool ranges_attach(Folding *folding) {
    if (!folding->has_counters)
        return true;
    Records records = {0};
    bool ok = true;
    VEC_EACH (record, &folding->trace->records) {
        uint8_t kind = folding->trace->types.items[record->type].kind;
        /* For PyTorch, a range is device work like any other. */
        if (kind == KIND_COUNTER_RANGE && folding->rules->waits_are_work)
            ok = ok && samples_attach(folding, record,
                                      work_add(folding, record, work_owner(folding, record)),
                                      record->duration_ns);
        else if (kind == KIND_COUNTER_RANGE)
            ok = ok && vec_push(&records.ranges, record);
        else if (kind == NODE_KERNEL)
            ok = ok && vec_push(&records.kernels, record);
    }
    ok = ok && (folding->rules->waits_are_work || ranges_pair(folding, &records));
    vec_free(&records.ranges);
    vec_free(&records.kernels);
    return ok;
}
