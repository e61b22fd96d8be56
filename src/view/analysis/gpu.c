/* The gpu view: one row a device and rank, with how it spent the time from its first work to its
 * last. */
#include <inttypes.h>

#include "analyse/gaps.h"
#include "view/select.h"
#include "view/time_text.h"
#include "view/view.h"
#include "view/window.h"

enum { PATH_FRAMES = 4, NOTED_GAPS = 5, GAP_COLUMNS = 3 };

enum {
    NAME,
    DEVICE,
    RANK,
    PID,
    SPAN,
    BUSY,
    IDLE,
    IDLE_SHARE,
    BY_CLASS,
    OVERLAP = BY_CLASS + WORK_CLASSES,
    OVERLAP_SHARE,
    GAPS, /* GAP_COLUMNS for each */
    /* One for each. They come last, so that the others keep their places in CSV. */
    GAP_SCOPE_TIMES = GAPS + GAP_COLUMNS * LONGEST_GAPS
};

static const Column columns[GAPS] = {
    [NAME] = {"name", "Name", COLUMN_TEXT, 0},
    [DEVICE] = {"device_id", "Device", COLUMN_COUNT, COLUMN_DATA_ONLY},
    [RANK] = {"rank", "Rank", COLUMN_COUNT, COLUMN_DATA_ONLY},
    [PID] = {"pid", "Process", COLUMN_COUNT, COLUMN_DATA_ONLY},
    [SPAN] = {"span_ns", "Span", COLUMN_TIME, 0},
    [BUSY] = {"busy_ns", "Busy", COLUMN_TIME, 0},
    [IDLE] = {"idle_ns", "Idle", COLUMN_TIME, 0},
    [IDLE_SHARE] = {"idle_percent", "Idle %", COLUMN_PERCENT, 0},
    [BY_CLASS + WORK_COMPUTE] = {"compute_ns", "Compute", COLUMN_TIME, 0},
    [BY_CLASS + WORK_COMMUNICATION] = {"communication_ns", "Comm", COLUMN_TIME, 0},
    [BY_CLASS + WORK_COPY] = {"copy_ns", "Copies", COLUMN_TIME, 0},
    [OVERLAP] = {"overlap_ns", "Comm hidden", COLUMN_TIME, COLUMN_DATA_ONLY},
    [OVERLAP_SHARE] = {"overlap_percent", "Comm hidden %", COLUMN_PERCENT, 0},
};

static void columns_add(Table *table) {
    static const Column parts[] = {{"ns", "Gap", COLUMN_TIME, COLUMN_DATA_ONLY},
                                   {"start_ns", "Gap start", COLUMN_TIME, COLUMN_DATA_ONLY},
                                   {"scope", "Gap scope", COLUMN_TEXT, COLUMN_DATA_ONLY}};
    for (size_t i = 0; i < GAPS; i++)
        table_add_column(table, columns[i]);
    for (size_t i = 0; i < LONGEST_GAPS * COUNT_OF(parts); i++) {
        Column column = parts[i % COUNT_OF(parts)];
        column.key = table_text(table, "gap%zu_%s", i / COUNT_OF(parts) + 1, column.key);
        table_add_column(table, column);
    }
    for (int gap = 1; gap <= LONGEST_GAPS; gap++)
        table_add_column(table, (Column){table_text(table, "gap%d_scope_ns", gap), "Gap in scope",
                                         COLUMN_TIME, COLUMN_DATA_ONLY});
}

static const char *path_text(Table *table, const Profile *profile, NodeId id) {
    const Node *nodes = profile->nodes.items;
    const char *text = profile_text(profile, nodes[id].key.name);
    for (int frames = 1; nodes[id = nodes[id].key.parent].key.kind != NODE_ROOT; frames++) {
        if (frames == PATH_FRAMES)
            return table_text(table, "... > %s", text);
        text = table_text(table, "%s > %s", profile_text(profile, nodes[id].key.name), text);
    }
    return text;
}

static void times_fill(Table *table, Cell *cells, const DeviceActivity *device, int64_t idle_ns) {
    int64_t busy_ns = intervals_ns(&device->busy), span_ns = add_i64(busy_ns, idle_ns);
    cells[SPAN] = cell_integer(span_ns);
    cells[BUSY] = cell_integer(busy_ns);
    cells[IDLE] = cell_integer(idle_ns);
    cells[IDLE_SHARE] = cell_percent(idle_ns, span_ns);
    for (int i = 0; i < WORK_CLASSES; i++)
        cells[BY_CLASS + i] = cell_integer(intervals_ns(&device->by_class[i]));
    Intervals hidden = {0};
    table->failed |= !intervals_intersect(&hidden, &device->by_class[WORK_COMMUNICATION],
                                          &device->by_class[WORK_COMPUTE]);
    cells[OVERLAP] = cell_integer(intervals_ns(&hidden));
    int64_t communication_ns = cells[BY_CLASS + WORK_COMMUNICATION].integer;
    if (communication_ns)
        cells[OVERLAP_SHARE] = cell_percent(cells[OVERLAP].integer, communication_ns);
    vec_free(&hidden);
}

static void row_add(Table *table, const Profile *profile, const DeviceActivity *device,
                    const DeviceIdle *idle, bool one_user, int64_t origin_ns) {
    const Process *process = &profile->processes.items[device->process];
    Row *row = table_add_row(table);
    if (!row)
        return;
    Cell *cells = row->cells;
    cells[NAME] = cell_text(table_text(table, "GPU %" PRIu32 "%s", device->device,
                                       one_user ? "" : process_suffix(table, process)));
    cells[DEVICE] = cell_integer(device->device);
    if (process->rank != RANK_NONE)
        cells[RANK] = cell_integer(process->rank);
    cells[PID] = cell_integer(process->pid);
    times_fill(table, cells, device, idle->idle_ns);
    for (size_t i = 0; i < idle->count; i++) {
        const Gap *gap = &idle->longest[i];
        cells[GAPS + GAP_COLUMNS * i] = cell_integer(interval_ns(gap->time));
        cells[GAPS + GAP_COLUMNS * i + 1] =
            cell_integer(distance_i64(origin_ns, gap->time.start_ns));
        if (gap->scope == NODE_NONE)
            continue;
        cells[GAPS + GAP_COLUMNS * i + 2] = cell_text(path_text(table, profile, gap->scope));
        cells[GAP_SCOPE_TIMES + i] = cell_integer(gap->scope_ns);
    }
}

static const char *cause_text(Table *table, const Cell *gap, int64_t scope_ns, TimeUnit unit) {
    if (!gap[2].present)
        return "during: [no scope] (none ran for a quarter of it)";
    if (scope_ns > gap[0].integer / 2)
        return table_text(table, "during: %s", gap[2].text);
    return table_text(table, "%s of it during: %s", time_text(scope_ns, unit).text, gap[2].text);
}

/* People get the longest gaps of all rows as sentences, since call paths are too wide for cells. */
static void notes_add(Table *table, TimeUnit unit) {
    uint8_t *told = calloc(table->rows.count + 1, 1);
    table->failed |= !told;
    for (int note = 0; told && note < NOTED_GAPS; note++) {
        const Cell *best = NULL;
        size_t best_row = 0;
        for (size_t i = 0; i < table->rows.count; i++) {
            const Cell *gap = &table->rows.items[i]->cells[GAPS + GAP_COLUMNS * told[i]];
            if (told[i] < LONGEST_GAPS && gap->present && (!best || gap->integer > best->integer))
                best = gap, best_row = i;
        }
        if (!best)
            break;
        int64_t scope_ns =
            table->rows.items[best_row]->cells[GAP_SCOPE_TIMES + told[best_row]++].integer;
        table_add_note(table, "%s was idle for %s from %s, %s",
                       table->rows.items[best_row]->cells[NAME].text,
                       time_text(best[0].integer, unit).text, time_text(best[1].integer, unit).text,
                       cause_text(table, best, scope_ns, unit));
    }
    free(told);
}

static void coverage_tell(Table *table, const ReportOptions *options) {
    bool windowed = window_given(options);
    if (!table->rows.count)
        table_add_note(table, windowed ? "No device work was launched in the chosen steps or time."
                                       : "This profile has no device work.");
    if (windowed)
        table_add_note(table, "Work launched outside the chosen steps or time is left out, even "
                              "if it ran inside.");
}

bool view_gpu(const Profile *profile, const ReportOptions *options, Table *table, Error *error) {
    Devices devices = {0};
    DeviceIdle *idle = devices_build(&devices, profile, options->communication)
                           ? gaps_find(profile, &devices)
                           : NULL;
    bool ok = idle;
    if (ok) {
        bool one_user =
            devices.count && devices.items[0].user == devices.items[devices.count - 1].user;
        int64_t origin_ns = profile_origin_ns(profile);
        columns_add(table);
        for (size_t i = 0; i < devices.count; i++)
            row_add(table, profile, &devices.items[i], &idle[i], one_user, origin_ns);
        notes_add(table, options->time_unit);
        coverage_tell(table, options);
    }
    free(idle);
    devices_free(&devices);
    return ok || error_memory(error);
}
