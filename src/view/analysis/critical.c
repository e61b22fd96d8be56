/* The critical view: by name, the time on the chain that ended each step. */
#include <inttypes.h>
#include <string.h>

#include "analyse/timeline/critical.h"
#include "model/intervals.h"
#include "view/arrange.h"
#include "view/view.h"

typedef struct PathRow {
    const char *name, *kind;
    bool device;
    int64_t critical_ns;
} PathRow;

typedef VEC(PathRow) PathRows;

static const char *const delay_names[DELAYS] = {
    [DELAY_LAUNCH] = "[launch delay]", [DELAY_STREAM] = "[stream delay]",
    [DELAY_EVENT] = "[event delay]",   [DELAY_SYNC] = "[sync delay]",
    [DELAY_NO_SCOPE] = "[no scope]",
};

static int row_compare(const void *left, const void *right) {
    const PathRow *a = left, *b = right;
    if (a->critical_ns != b->critical_ns)
        return COMPARE(b->critical_ns, a->critical_ns);
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->kind, b->kind);
}

/* Spans and device work of one name have a row each. */
static bool rows_collect(PathRows *rows, const CriticalPath *path, const Profile *profile) {
    size_t count = 2 * names_count(&profile->names);
    int64_t *sums_ns = calloc(count, sizeof *sums_ns);
    bool ok = sums_ns;
    for (size_t id = 0; ok && id < profile->nodes.count; id++) {
        const NodeKey *key = &profile->nodes.items[id].key;
        int64_t *sum_ns = &sums_ns[2 * (size_t)key->name + kind_is_device_work(key->kind)];
        *sum_ns = add_i64(*sum_ns, path->node_ns[id]);
    }
    for (size_t at = 0; ok && at < count; at++)
        ok = !sums_ns[at] ||
             vec_push(rows, (PathRow){profile_text(profile, (NameId)(at / 2)),
                                      at % 2 ? "work" : "scope", at % 2, sums_ns[at]});
    for (int delay = 0; ok && delay < DELAYS; delay++)
        ok = !path->delay_ns[delay] ||
             vec_push(rows,
                      (PathRow){delay_names[delay], delay == DELAY_NO_SCOPE ? "scope" : "delay",
                                false, path->delay_ns[delay]});
    free(sums_ns);
    vec_sort(rows, row_compare);
    return ok;
}

static void rows_add(Table *table, const PathRows *rows, const CriticalPath *path,
                     uint32_t min_share) {
    const Column columns[] = {
        {"name", "Name", COLUMN_TEXT, 0},
        {"kind", "Kind", COLUMN_TEXT, 0},
        {"device", "Device", COLUMN_FLAG, COLUMN_DATA_ONLY},
        {"critical_percent", "Critical %", COLUMN_PERCENT, 0},
        {"critical_ns", "Critical", COLUMN_TIME, 0},
        {"per_step_ns", "Per step", COLUMN_TIME, path->steps > 1 ? 0 : COLUMN_DATA_ONLY},
    };
    for (size_t at = 0; at < COUNT_OF(columns); at++)
        table_add_column(table, columns[at]);
    VEC_EACH (own, rows) {
        if (min_share && !reaches_share(own->critical_ns, path->total_ns, min_share))
            break;
        const Cell cells[COUNT_OF(columns)] = {
            cell_text(own->name),
            cell_text(own->kind),
            cell_integer(own->device),
            cell_percent(own->critical_ns, path->total_ns),
            cell_integer(own->critical_ns),
            path->steps ? cell_average(own->critical_ns, path->steps) : (Cell){.present = false},
        };
        Row *row = table_add_row(table);
        if (row)
            memcpy(row->cells, cells, sizeof cells);
    }
    if (table->rows.count < rows->count)
        table_add_note(table, "Rows left out by --min-share: %zu.",
                       rows->count - table->rows.count);
}

static void footer_add(Table *table, const PathRows *rows, const CriticalPath *path,
                       bool has_device) {
    int64_t device_ns = 0, delay_ns = 0;
    VEC_EACH (row, rows) {
        device_ns = add_i64(device_ns, row->device ? row->critical_ns : 0);
        delay_ns = add_i64(delay_ns, strcmp(row->kind, "delay") == 0 ? row->critical_ns : 0);
    }
    unsigned flags = has_device ? 0 : COLUMN_DATA_ONLY;
    const Total totals[] = {
        {{"critical_ns", "Critical path", COLUMN_TIME, 0}, cell_integer(path->total_ns)},
        {{"critical_cpu_ns", "On the CPU", COLUMN_TIME, flags},
         cell_integer(distance_i64(add_i64(device_ns, delay_ns), path->total_ns))},
        {{"critical_device_ns", "On the device", COLUMN_TIME, flags}, cell_integer(device_ns)},
        {{"critical_delay_ns", "In delays", COLUMN_TIME, flags}, cell_integer(delay_ns)},
        {{"steps", "Steps", COLUMN_COUNT, path->steps ? 0 : COLUMN_DATA_ONLY},
         cell_integer((int64_t)path->steps)},
        {{"inferred_waits", "Inferred waits", COLUMN_COUNT, COLUMN_DATA_ONLY},
         cell_integer((int64_t)(path->inferred_waits + path->queue_waits))},
    };
    for (size_t at = 0; at < COUNT_OF(totals); at++)
        table_add_total(table, totals[at].column, totals[at].cell);
    if (path->untraced_steps)
        table_add_note(table, "Steps left out because --device-every did not trace them: %zu.",
                       path->untraced_steps);
    else if (!path->steps)
        table_add_note(table, "There are no steps, so the path runs through the whole profile.");
    if (has_device && !path->has_sync_records)
        table_add_note(table,
                       "There are no sync records, so waits are inferred from the calls' names and "
                       "times: %" PRIu64 " on this path.",
                       path->inferred_waits);
    else if (path->inferred_waits)
        table_add_note(table,
                       "Waits on this path that have no sync record and are inferred: %" PRIu64 ".",
                       path->inferred_waits);
    if (path->queue_waits)
        table_add_note(table,
                       "Launches on this path that are inferred to have waited for room in the "
                       "device's queue: %" PRIu64 ".",
                       path->queue_waits);
}

bool view_critical(const Profile *profile, const ReportOptions *options, Table *table,
                   Error *error) {
    CriticalPath path;
    PathRows rows = {0};
    bool ok = critical_path_find(&path, profile) && rows_collect(&rows, &path, profile);
    if (ok) {
        rows_add(table, &rows, &path, options->min_share);
        footer_add(table, &rows, &path, profile->timeline.work.count);
    }
    vec_free(&rows);
    critical_path_free(&path);
    return ok || error_memory(error);
}
