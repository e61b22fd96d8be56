/* Memory over time, as data for the HTML page: a curve for each process and memory space. */
#include "model/memory.h"
#include "analyse/calls.h"
#include "base/decimal.h"
#include "view/select.h"
#include "write/html/html.h"

enum { MEMORY_SLICES = 600 };

typedef struct Curves {
    const Profile *profile;
    JsonWriter json;
    Interval time; /* of all memory events */
} Curves;

static uint64_t curve_of(const Profile *profile, const MemoryEvent *event) {
    return (uint64_t)node_process(profile, event->node) << 32 | event->space;
}

/* By curve and time. Events of one instant keep their order, which decides the peak. */
static int position_compare(const void *left, const void *right, void *context) {
    const Profile *profile = ((const Curves *)context)->profile;
    const MemoryEvent *a = &profile->timeline.memory.items[*(const size_t *)left];
    const MemoryEvent *b = &profile->timeline.memory.items[*(const size_t *)right];
    uint64_t a_curve = curve_of(profile, a), b_curve = curve_of(profile, b);
    if (a_curve != b_curve)
        return COMPARE(a_curve, b_curve);
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a, b);
}

static int64_t slice_of(const Curves *curves, int64_t time_ns) {
    Int128 length_ns = (Int128)curves->time.end_ns - curves->time.start_ns + 1;
    return (int64_t)(((Int128)time_ns - curves->time.start_ns) * MEMORY_SLICES / length_ns);
}

/* For each slice of time that has events: its number, its highest level and its last level. */
static void put_curve(HtmlPage *page, Curves *curves, const size_t *positions, size_t count) {
    const Profile *profile = curves->profile;
    const MemoryEvent *events = profile->timeline.memory.items, *first = &events[positions[0]];
    const char *process = process_label(profile, node_process(profile, first->node), &page->arena);
    JsonWriter *json = &curves->json;
    json_begin_object(json, NULL);
    json_put_integer(json, "process", html_text_id(page, process));
    json_put_bool(json, "onDevice", first->space == MEMORY_DEVICE);
    json_begin_array(json, "slices");
    MemoryLevel whole = {0};
    for (size_t at = 0; at < count;) {
        int64_t slice = slice_of(curves, events[positions[at]].time_ns);
        MemoryLevel level = {whole.current_bytes, whole.current_bytes};
        for (; at < count && slice_of(curves, events[positions[at]].time_ns) == slice; at++)
            memory_level_add(&level, events[positions[at]].bytes);
        whole = (MemoryLevel){level.current_bytes, max_i64(whole.peak_bytes, level.peak_bytes)};
        json_begin_array(json, NULL);
        json_put_integer(json, NULL, slice);
        json_put_integer(json, NULL, level.peak_bytes);
        json_put_integer(json, NULL, level.current_bytes);
        json_end_array(json);
    }
    json_end_array(json);
    json_put_string(json, "peak", decimal_fixed(whole.peak_bytes, 0, "").text);
    json_end_object(json);
}

void html_put_memory(HtmlPage *page, const Profile *profile) {
    const MemoryEvent *events = profile->timeline.memory.items;
    size_t count = profile->timeline.memory.count;
    size_t *positions = count ? calloc(count, sizeof *positions) : NULL;
    page->failed |= count && !positions;
    if (!positions)
        return;
    Curves curves = {profile, {.out = page->out}, {INT64_MAX, INT64_MIN}};
    for (size_t at = 0; at < count; at++) {
        positions[at] = at;
        curves.time = (Interval){min_i64(curves.time.start_ns, events[at].time_ns),
                                 max_i64(curves.time.end_ns, events[at].time_ns)};
    }
    qsort_r(positions, count, sizeof *positions, position_compare, &curves);
    Int128 origin_ns = profile_origin_ns(profile);
    html_block_open(page->out, "report", "memory");
    json_begin_object(&curves.json, NULL);
    json_put_integer(&curves.json, "sliceCount", MEMORY_SLICES);
    json_put_integer(&curves.json, "start", curves.time.start_ns - origin_ns);
    json_put_integer(&curves.json, "end", curves.time.end_ns - origin_ns);
    json_begin_array(&curves.json, "curves");
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t curve = curve_of(profile, &events[positions[first]]);
        while (end < count && curve_of(profile, &events[positions[end]]) == curve)
            end++;
        put_curve(page, &curves, positions + first, end - first);
    }
    json_end_array(&curves.json);
    json_end_object(&curves.json);
    html_block_close(page->out);
    free(positions);
}
