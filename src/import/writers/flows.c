/* Pairing the flows that lead from a launch to its device work. */
#include "import/writers/stages.h"

/* How many flows of one id an end looks through for its start: one or two for each joined rank. */
enum { FLOWS_SEARCHED = 1024, ARROWS_SEARCHED = 64 };

static int flow_compare(const void *left, const void *right) {
    const Flow *a = left, *b = right;
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->track, b->track);
}

static int arrow_compare(const void *left, const void *right) {
    const Arrow *a = left, *b = right;
    if (a->end_track != b->end_track)
        return COMPARE(a->end_track, b->end_track);
    return a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static uint32_t flow_process(const Trace *trace, const Flow *flow) {
    return trace->tracks.items[flow->track].process;
}

/* Among flows of one id, in order of time. An id may be used again, so the latest start before the
 * end counts. NULL if starts in several processes fit, as in ranks that were joined unlabelled. */
static const Flow *start_find(const Trace *trace, const Flow *flows, size_t count,
                              const Flow *end) {
    NameId label = trace->processes.items[flow_process(trace, end)].rank_label;
    const Flow *found = NULL;
    for (const Flow *flow = flows; flow < flows + min_u64(count, FLOWS_SEARCHED); flow++) {
        NameId other = trace->processes.items[flow_process(trace, flow)].rank_label;
        if (flow->is_end || (label && other && label != other))
            continue;
        if (found && flow_process(trace, found) != flow_process(trace, flow))
            return NULL;
        if (!found || flow->time_ns <= end->time_ns)
            found = flow;
    }
    return found;
}

bool arrows_pair(Arrows *arrows) {
    Trace *trace = arrows->trace;
    if (arrows->paired)
        return true;
    arrows->paired = true;
    vec_sort(&trace->flows, flow_compare);
    const Flow *flows = trace->flows.items;
    for (size_t first = 0, after = 0; first < trace->flows.count; first = after) {
        while (after < trace->flows.count && flows[after].id == flows[first].id)
            after++;
        for (const Flow *end = flows + first; end < flows + after; end++) {
            const Flow *start =
                end->is_end ? start_find(trace, flows + first, after - first, end) : NULL;
            if (start &&
                !vec_push(&arrows->list, (Arrow){start->time_ns, end->time_ns, start->track,
                                                 end->track, end->name, end->indirect}))
                return false;
        }
    }
    vec_sort(&arrows->list, arrow_compare);
    return true;
}

static size_t arrows_find(const Arrows *arrows, uint32_t track, int64_t time_ns) {
    size_t low = 0, high = arrows->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const Arrow *arrow = &arrows->list.items[middle];
        if (arrow->end_track != track ? arrow->end_track < track : arrow->end_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of the arrows that end inside the record, the best ends at its start, then has its name, then is
 * direct. An arrow into work that covers other work must end at its very start. */
const Arrow *arrow_into(const Arrows *arrows, const Record *record) {
    uint32_t name = flow_name(arrows->trace->types.items[record->type].written_name);
    int64_t last_ns =
        record->start_ns + (record->may_cover ? 0 : max_i64(record->duration_ns - 1, 0));
    size_t first = arrows_find(arrows, record->track, record->start_ns);
    const Arrow *best = NULL;
    int best_score = -1;
    for (size_t i = first; i < min_u64(arrows->list.count, first + ARROWS_SEARCHED); i++) {
        const Arrow *arrow = &arrows->list.items[i];
        if (arrow->end_track != record->track || arrow->end_ns > last_ns)
            break;
        int score =
            4 * (arrow->end_ns == record->start_ns) + 2 * (arrow->name == name) + !arrow->indirect;
        best = score > best_score ? arrow : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}
