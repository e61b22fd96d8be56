/* Few traces have counters, so the arguments that hold them are parsed a second time. */
#include "import/chrome/counters.h"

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

static bool reading_add(Trace *trace, Members *members) {
    Text metric = members->key, number = json_text(&members->scanner, &members->value);
    /* NVIDIA's names have the form unit__quantity. */
    if (!memmem(metric.bytes, metric.length, "__", 2))
        return true;
    char *after;
    Reading reading = {.metric = names_intern(&trace->profile->names, metric.bytes, metric.length)};
    const char *copy = arena_text(&members->scanner.arena, number.bytes, number.length);
    if (!copy || reading.metric == NAME_NONE)
        return false;
    reading.value = strtod(copy, &after);
    if (after == copy || *after)
        reading.value = NAN;
    return vec_push(&trace->readings, reading);
}

bool readings_add(Trace *trace, Text arguments) {
    Members members = members_of(arguments);
    bool ok = true;
    while (ok && members_next(&members))
        ok = reading_add(trace, &members);
    return members_close(&members) && ok &&
           vec_push(&trace->readings, (Reading){.metric = NAME_NONE});
}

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

bool readings_add_sums(Trace *trace, Text sums) {
    Members members = members_of(sums);
    bool ok = true;
    while (ok && members_next(&members))
        ok = sum_add(trace, members.key, &members.value);
    return members_close(&members) && ok &&
           vec_push(&trace->counter_sums, (CounterValue){.metric = NAME_NONE});
}
