/* The HTML page's data that is no table: histograms and device activity, cut down to what can be
 * seen. */
#include <inttypes.h>

#include "analyse/activity.h"
#include "write/cell.h"
#include "write/html/html.h"

enum { HISTOGRAM_BINS = 32, STRIP_SLICES = 1000, STRIP_DEVICES = 32 };

/* Most bins of most rows are empty or hold one call. So a bin is a character that gives its
 * position, counted from 'A', and then its calls unless that is 1; an empty one is left out. */
static void put_bin(FILE *out, uint32_t bin, uint64_t calls) {
    if (calls)
        fputc('A' + (int)bin, out);
    if (calls > 1)
        fputs(decimal_fixed(calls, 0, "").text, out);
}

/* The first bucket, the buckets in each bin, and the bins. */
static void put_histogram(FILE *out, const Timing *timing) {
    const Histogram *histogram = timing->histogram;
    if (!histogram || !histogram->count) {
        fprintf(out, "%" PRIu32 ",1", timing_bucket(timing->min_ns));
        put_bin(out, 0, timing->count);
        return;
    }
    uint32_t first = histogram->buckets[0].bucket;
    uint32_t range = histogram->buckets[histogram->count - 1].bucket - first;
    uint32_t step = range / HISTOGRAM_BINS + 1;
    uint64_t calls[HISTOGRAM_BINS] = {0};
    for (uint32_t at = 0; at < histogram->count; at++)
        calls[(histogram->buckets[at].bucket - first) / step] += histogram->buckets[at].count;
    fprintf(out, "%" PRIu32 ",%" PRIu32, first, step);
    for (uint32_t bin = 0; bin <= range / step; bin++)
        put_bin(out, bin, calls[bin]);
}

void html_put_histograms(FILE *out, const Table *table) {
    bool any = false;
    VEC_EACH (row, &table->rows)
        any |= (*row)->timing != NULL;
    if (!any)
        return;
    html_block_open(out, "histograms", table->view);
    VEC_EACH (row, &table->rows) {
        if ((*row)->timing)
            put_histogram(out, (*row)->timing);
        fputc(';', out);
    }
    html_block_close(out);
}

static Interval device_span(const DeviceActivity *device) {
    return (Interval){device->busy.items[0].start_ns,
                      device->busy.items[device->busy.count - 1].end_ns};
}

static int64_t slice_start_ns(int64_t origin_ns, int64_t length_ns, int slice) {
    return add_i64(origin_ns, (int64_t)((Int128)length_ns * slice / STRIP_SLICES));
}

/* The percentage of each slice that the set covers, rounded up so that no work is lost to view. */
static void put_lane(JsonWriter *json, const char *key, const Intervals *set, int64_t origin_ns,
                     int64_t length_ns) {
    json_begin_array(json, key);
    for (int at = 0; at < STRIP_SLICES; at++) {
        int64_t start_ns = slice_start_ns(origin_ns, length_ns, at);
        Interval slice = {
            start_ns, max_i64(slice_start_ns(origin_ns, length_ns, at + 1), add_i64(start_ns, 1))};
        Int128 busy_ns = 0, slice_ns = max_i64(interval_ns(slice), 1);
        for (size_t i = intervals_find(set, start_ns);
             i < set->count && set->items[i].start_ns < slice.end_ns; i++)
            busy_ns += interval_ns(interval_clip(set->items[i], slice));
        json_put_integer(json, NULL, (busy_ns * 100 + slice_ns - 1) / slice_ns);
    }
    json_end_array(json);
}

static void put_lanes(JsonWriter *json, const DeviceActivity *device, int64_t origin_ns,
                      int64_t length_ns) {
    static const char *const classes[WORK_CLASSES] = {
        [WORK_COMPUTE] = "compute", [WORK_COMMUNICATION] = "communication", [WORK_COPY] = "copy"};
    json_begin_object(json, "lanes");
    for (int kind = 0; kind < WORK_CLASSES; kind++)
        if (device->by_class[kind].count)
            put_lane(json, classes[kind], &device->by_class[kind], origin_ns, length_ns);
    json_end_object(json);
}

/* Devices share one time axis, unless that would leave most of it empty for all of them. Each
 * has the fields by which the page finds its row of the gpu view. */
static void put_devices(FILE *out, const Profile *profile, const Devices *devices) {
    size_t count = min_u64(devices->count, STRIP_DEVICES);
    Interval all = device_span(devices->items);
    int64_t longest_ns = 0;
    for (size_t at = 0; at < count; at++) {
        Interval span = device_span(&devices->items[at]);
        all = (Interval){min_i64(all.start_ns, span.start_ns), max_i64(all.end_ns, span.end_ns)};
        longest_ns = max_i64(longest_ns, interval_ns(span));
    }
    bool aligned = interval_ns(all) / 4 <= longest_ns;
    int64_t length_ns = aligned ? interval_ns(all) : longest_ns;
    html_block_open(out, "report", "strip");
    JsonWriter json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_bool(&json, "aligned", aligned);
    json_put_string(&json, "length", decimal_fixed(length_ns, 0, "").text);
    json_put_integer(&json, "hidden", devices->count - count);
    json_begin_array(&json, "devices");
    for (size_t at = 0; at < count; at++) {
        const DeviceActivity *device = &devices->items[at];
        const Process *process = &profile->processes.items[device->process];
        json_begin_object(&json, NULL);
        json_begin_object(&json, "row");
        json_put_string(&json, "device_id", decimal_fixed(device->device, 0, "").text);
        json_put_string(&json, "pid", decimal_fixed(process->pid, 0, "").text);
        json_put_string(&json, "rank",
                        process->rank == RANK_NONE ? "-"
                                                   : decimal_fixed(process->rank, 0, "").text);
        json_end_object(&json);
        put_lanes(&json, device, aligned ? all.start_ns : device_span(device).start_ns, length_ns);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    html_block_close(out);
}

void html_put_strip(HtmlPage *page, const Profile *profile, const ReportOptions *options) {
    Devices devices = {0};
    if (!devices_build(&devices, profile, options->communication))
        page->failed = true;
    else if (devices.count)
        put_devices(page->out, profile, &devices);
    devices_free(&devices);
}
