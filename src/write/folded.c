/* Folded stacks: a line for each call path, with its self time in nanoseconds. */
#include "write/cell.h"
#include "write/escape.h"
#include "write/report.h"

#include <string.h>

typedef VEC(const char *) Path;

static void put_stack(FILE *out, const Path *path, int64_t weight_ns) {
    VEC_EACH (frame, path) {
        if (frame != path->items)
            fputc(';', out);
        put_folded_frame(out, **frame ? *frame : "[unnamed]");
    }
    fprintf(out, " %s\n", decimal_fixed(weight_ns, 0, "").text);
}

/* A row's own weight. On a device that is what its rows of work, which follow it, leave over. */
static int64_t row_weight_ns(const Table *tree, size_t row, size_t weight, const int64_t *work_ns) {
    int64_t own_ns = tree->rows.items[row]->cells[weight].integer;
    return own_ns > work_ns[row] ? own_ns - work_ns[row] : 0;
}

/* By row, the time of the work directly under it. NULL when memory runs out. */
static int64_t *sum_work(const Table *tree, size_t weight) {
    size_t kind = table_find_column(tree, "kind");
    int64_t *work_ns = calloc(tree->rows.count + 1, sizeof *work_ns);
    int64_t *by_depth = calloc(tree->rows.count + 2, sizeof *by_depth);
    for (size_t at = tree->rows.count; work_ns && by_depth && at-- > 0;) {
        const Row *row = tree->rows.items[at];
        work_ns[at] = by_depth[row->depth + 1];
        by_depth[row->depth + 1] = 0;
        if (strcmp(row->cells[kind].text, "work") == 0)
            by_depth[row->depth] = add_i64(by_depth[row->depth], row->cells[weight].integer);
    }
    if (!by_depth) {
        free(work_ns);
        return NULL;
    }
    free(by_depth);
    return work_ns;
}

bool write_folded(const Report *report, FILE *out, Error *error) {
    ReportOptions options = *report->options;
    options.view = "tree";
    options.work_in_tree = options.weigh_device;
    Table tree = {0};
    bool ok = view_build(report->profile, &options, &tree, error);
    size_t weight =
        table_find_column(&tree, options.weigh_device ? "self_device_ns" : "self_cpu_ns");
    int64_t *work_ns = ok ? sum_work(&tree, weight) : NULL;
    ok = ok && (work_ns || error_memory(error));
    Path path = {0};
    for (size_t at = 0; ok && at < tree.rows.count && !ferror(out); at++) {
        path.count = tree.rows.items[at]->depth;
        ok = vec_push(&path, tree.rows.items[at]->cells[0].text) || error_memory(error);
        if (ok && row_weight_ns(&tree, at, weight, work_ns))
            put_stack(out, &path, row_weight_ns(&tree, at, weight, work_ns));
    }
    vec_free(&path);
    free(work_ns);
    table_free(&tree);
    return ok;
}
