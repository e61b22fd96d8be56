/* What only PyTorch and Python put in a spool: details of scopes, steps, and tensors' peaks. */
#include <string.h>

#include "collect/collector.h"
#include "model/cause.h"
#include "model/tensor_peaks.h"
#include "record/causes/causes.h"

bool details_split(const char **text, size_t *length, Profile *profile, NodeKey *key) {
    NameId *const places[DETAILS] = {[DETAIL_SHAPES] = &key->shapes,
                                     [DETAIL_ARGUMENTS] = &key->arguments,
                                     [DETAIL_ORIGIN] = &key->origin};
    const char *starts[DETAILS + 1] = {*text + 1}, *end = *text + *length;
    if (**text != DETAIL_MARK)
        return false;
    for (int i = 0; i < DETAILS; i++) {
        const char *mark = memchr(starts[i], DETAIL_MARK, (size_t)(end - starts[i]));
        if (!mark)
            return false;
        starts[i + 1] = mark + 1;
    }
    for (int i = 0; i < DETAILS; i++)
        *places[i] =
            names_intern(&profile->names, starts[i], (size_t)(starts[i + 1] - 1 - starts[i]));
    *text = starts[DETAILS];
    *length = (size_t)(end - *text);
    return true;
}

void second_dispatch_key(const Collector *collector, const NodeReading *reading, NodeKey *key) {
    if (key->kind != NODE_OPERATOR || key->parent == NODE_NONE || reading->calls ||
        reading->start || !ACQUIRE(reading->node->shift))
        return;
    const NodeKey *parent = &collector->profile->nodes.items[key->parent].key;
    if (parent->kind == NODE_OPERATOR && parent->name == key->name) {
        key->shapes = parent->shapes;
        key->arguments = parent->arguments;
    }
}

void cause_key(const Collector *collector, const NodeReading *reading, NodeKey *key) {
    Profile *profile = collector->profile;
    const char *link = key->arguments == NAME_NONE ? "" : profile_text(profile, key->arguments);
    if (*link != CAUSE_DETAIL_MARK)
        return;
    /* A cause is older than the scopes that it has, so its node has been made. */
    uint64_t number = strtoull(link + 1, NULL, 10), path;
    const NodeReading *cause = number < reading->node->number ? &collector->readings[number] : NULL;
    if (!cause || !cause->node || cause->id == NODE_NONE)
        key->arguments = NAME_EMPTY;
    else if (node_path(profile, cause->id, &path))
        key->arguments = arguments_with_cause(profile, NAME_EMPTY, path);
    else
        key->arguments = NAME_NONE;
}

static bool is_implied_step(Collector *collector, const NodeReading *reading) {
    if (!reading->node || reading->style != STYLE_STEP)
        return false;
    const SpoolName *name = collector_at(collector, reading->node->name, sizeof *name);
    return name && name->hash == IMPLIED_STEP_HASH;
}

bool steps_are_implied(Collector *collector) {
    for (uint32_t i = 0; i < collector->count; i++)
        if (is_implied_step(collector, &collector->readings[i]))
            return true;
    return false;
}

bool step_is_overruled(Collector *collector, const NodeReading *reading) {
    return LOAD(collector->spool->explicit_steps) && is_implied_step(collector, reading);
}

bool numbered_step_add(Collector *collector, uint64_t number) {
    Profile *profile = collector->profile;
    Timeline *timeline = &profile->timeline;
    if (!timeline->spans.count)
        return true;
    /* A snapshot leaves out a span that ended while it was being taken. */
    const SpanEvent *span = &timeline->spans.items[timeline->spans.count - 1];
    if (span->start_ns == profile->processes.items[0].events_from_ns)
        return true; /* --keep-last has cut off its start */
    return strcmp(profile_text(profile, profile->nodes.items[span->node].key.name),
                  NUMBERED_STEP_NAME) != 0 ||
           vec_push(&timeline->steps, (StepEvent){.start_ns = span->start_ns,
                                                  .duration_ns = span->duration_ns,
                                                  .number = (int64_t)min_u64(number, INT64_MAX)});
}

bool tensor_peaks_collect(Collector *collector) {
    Profile *profile = collector->profile;
    for (int space = 0; space < SPOOL_SPACES && profile->threads.count; space++) {
        int64_t peak_bytes = LOAD(collector->spool->tensors[space].peak_bytes);
        if (peak_bytes > 0 && !profile_add_measure(profile, profile->threads.items[0].root,
                                                   &measure_tensor_peaks[space], peak_bytes))
            return false;
    }
    return true;
}
