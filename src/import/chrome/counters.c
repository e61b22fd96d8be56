/* Few traces have counters, so the arguments that hold them are parsed a second time. */
#include "import/chrome/counters.h"

#include <locale.h>
#include <math.h>

#include "import/json/number.h"

/* Walks the members of an object that has been parsed before. */
typedef struct Members {
    Scanner scanner;
    const char *at;
    Text key;
    Value value;
} Members;

static Members members_of(Text object) {
    return (Members){.scanner.end = object.bytes + object.length,
                     .at = object.length && *object.bytes == '{' ? object.bytes + 1 : NULL};
}

static bool members_next(Members *members) {
    Value key;
    const char *at = members->at;
    at = at ? json_key(&members->scanner, at, !members->key.bytes, &key) : NULL;
    members->at = at && key.type ? json_value(&members->scanner, at, 0, &members->value) : NULL;
    if (members->at)
        members->key = json_text(&members->scanner, &key);
    return members->at;
}

/* False if memory ran out on the way. */
static bool members_close(Members *members) {
    arena_free(&members->scanner.arena);
    return !members->scanner.out_of_memory;
}

static bool sample_add(Trace *trace, Members *members) {
    Text metric = members->key, number = json_text(&members->scanner, &members->value);
    /* NVIDIA's names have the form unit__quantity. */
    if (!memmem(metric.bytes, metric.length, "__", 2))
        return true;
    char *after;
    CounterSample sample = {.metric =
                                names_intern(&trace->profile->names, metric.bytes, metric.length)};
    const char *copy = arena_text(&members->scanner.arena, number.bytes, number.length);
    if (!copy || sample.metric == NAME_NONE)
        return false;
    /* A program that calls this as a library may have set a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    sample.value = strtod_l(copy, &after, plain);
    freelocale(plain);
    if (after == copy || *after)
        sample.value = NAN;
    return vec_push(&trace->counter_samples, sample);
}

static bool samples_add(Trace *trace, Text arguments) {
    Members members = members_of(arguments);
    bool ok = true;
    while (ok && members_next(&members))
        ok = sample_add(trace, &members);
    return members_close(&members) && ok &&
           vec_push(&trace->counter_samples, (CounterSample){.metric = NAME_NONE});
}

/* A sum that makes no sense gets no launches, and the fold warns of it. */
static bool sum_add(Trace *trace, Text metric, const Value *parts) {
    CounterValue value = {.metric =
                              names_intern(&trace->profile->names, metric.bytes, metric.length)};
    int64_t launches = 0;
    bool has_sum = false, has_weighted = false;
    Members members =
        members_of((Text){parts->bytes, parts->type == VALUE_NEST ? parts->length : 0});
    while (members_next(&members)) {
        Text number = json_text(&members.scanner, &members.value);
        if (text_is(members.key, "sum"))
            has_sum = number_scale_wide(number, COUNTER_DECIMALS, &value.sum) != NUMBER_INVALID;
        else if (text_is(members.key, "weighted"))
            has_weighted =
                number_scale_wide(number, COUNTER_DECIMALS, &value.weighted) != NUMBER_INVALID;
        else if (text_is(members.key, "weight_ns"))
            number_scale(number, 0, &value.weight_ns);
        else if (text_is(members.key, "launches"))
            number_scale(number, 0, &launches);
    }
    if (has_sum && has_weighted && launches > 0 && launches <= value.weight_ns)
        value.launches = (uint64_t)launches;
    return members_close(&members) && value.metric != NAME_NONE &&
           vec_push(&trace->counter_sums, value);
}

static bool sums_add(Trace *trace, Text sums) {
    Members members = members_of(sums);
    bool ok = true;
    while (ok && members_next(&members))
        ok = sum_add(trace, members.key, &members.value);
    return members_close(&members) && ok &&
           vec_push(&trace->counter_sums, (CounterValue){.metric = NAME_NONE});
}

bool counters_store(Trace *trace, Batch *batch) {
    if (!batch->has_counters)
        return true;
    VEC_EACH (event, &batch->events) {
        if (event->kind == KIND_COUNTER_RANGE) {
            event->amount = (int64_t)trace->counter_samples.count;
            if (!samples_add(trace, event->detail))
                return false;
        } else if (event->kind == NODE_KERNEL && event->detail.length) {
            event->amount = (int64_t)trace->counter_sums.count;
            event->has_sums = true;
            if (!sums_add(trace, event->detail))
                return false;
        }
    }
    return true;
}
