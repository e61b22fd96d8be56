/* Folded stacks: a line for each call path, with its self time in nanoseconds, or the bytes that it
 * held. */
#include <string.h>

#include "view/analysis/allocations.h"
#include "write/cell.h"
#include "write/escape.h"
#include "write/report.h"

typedef VEC(const char *) Path;

static void put_stack(FILE *out, const Path *path, int64_t weight_ns) {
    VEC_EACH (frame, path) {
        if (frame != path->items)
            fputc(';', out);
        put_folded_frame(out, **frame ? *frame : "[unnamed]");
    }
    fprintf(out, " %s\n", decimal_fixed(weight_ns, 0, "").text);
}

/* Sets each row's weight. An owner's Self CUDA goes to the rows of work under it, and a row at
 * --depth stands for all below. `work_ns` is zeroed scratch space, by depth. */
static void weigh_rows(const Table *tree, const ReportOptions *options, int64_t *weights_ns,
                       int64_t *work_ns) {
    bool device = options->weigh_device;
    size_t kind = table_find_column(tree, "kind");
    size_t self = table_find_column(tree, device ? "self_device_ns" : "self_cpu_ns");
    size_t total = table_find_column(tree, device ? "device_total_ns" : "cpu_total_ns");
    for (size_t at = tree->rows.count; at-- > 0;) {
        const Row *row = tree->rows.items[at];
        bool is_cut =
            row->depth + 1 == options->depth && strcmp(row->cells[kind].text, "async") != 0;
        int64_t own_ns = row->cells[is_cut ? total : self].integer;
        weights_ns[at] = own_ns > work_ns[row->depth + 1] ? own_ns - work_ns[row->depth + 1] : 0;
        work_ns[row->depth + 1] = 0;
        if (strcmp(row->cells[kind].text, "work") == 0)
            work_ns[row->depth] = add_i64(work_ns[row->depth], own_ns);
    }
}

static void weigh_holdings(const Table *tree, const Profile *profile, const ReportOptions *options,
                           int64_t *weights) {
    HoldingFigure figure = allocations_weight(profile, options);
    const char *wanted = allocations_space(profile, options) == MEMORY_HOST ? "cpu" : "device";
    size_t memory = table_find_column(tree, "memory");
    size_t self = table_find_column(tree, own_holding_columns[figure].key);
    size_t total = table_find_column(tree, holding_columns[figure].key);
    for (size_t at = 0; at < tree->rows.count; at++) {
        const Row *row = tree->rows.items[at];
        if (strcmp(row->cells[memory].text, wanted) == 0)
            weights[at] =
                max_i64(row->cells[row->depth + 1 == options->depth ? total : self].integer, 0);
    }
}

static bool put_stacks(FILE *out, const Table *tree, const Profile *profile,
                       const ReportOptions *options) {
    int64_t *weights_ns = calloc(2 * tree->rows.count + 1, sizeof *weights_ns);
    if (!weights_ns)
        return false;
    if (allocations_are_shown(profile, options))
        weigh_holdings(tree, profile, options, weights_ns);
    else
        weigh_rows(tree, options, weights_ns, weights_ns + tree->rows.count);
    Path path = {0};
    bool ok = true;
    for (size_t at = 0; ok && at < tree->rows.count && !ferror(out); at++) {
        path.count = tree->rows.items[at]->depth;
        ok = vec_push(&path, tree->rows.items[at]->cells[0].text);
        if (ok && weights_ns[at])
            put_stack(out, &path, weights_ns[at]);
    }
    vec_free(&path);
    free(weights_ns);
    return ok;
}

static bool has_device_work(const Profile *profile) {
    VEC_EACH (node, &profile->nodes)
        if (kind_is_device_work(node->key.kind))
            return true;
    return false;
}

bool write_folded(const Report *report, FILE *out, Error *error) {
    ReportOptions options = *report->options;
    if (allocations_are_shown(report->profile, &options))
        options.samples = SAMPLES_HEAP;
    else if (options.weigh_device && !has_device_work(report->profile))
        return error_set(error, "--weight device: this profile has no device time");
    options.view = "tree";
    options.work_in_tree = options.weigh_device;
    Table tree = {0};
    bool ok = view_build(report->profile, &options, &tree, error) &&
              (put_stacks(out, &tree, report->profile, &options) || error_memory(error));
    table_free(&tree);
    return ok;
}
