/* The modules view: a model's tree, with each module's forward and backward time, memory and FLOPs.
 */
#include <string.h>

#include "analyse/modules.h"
#include "view/analysis/flop_cells.h"
#include "view/arrange.h"
#include "view/view.h"

enum {
    NAME,
    DEPTH,
    FORWARD,
    BACKWARD,
    TOTAL,
    SHARE,
    CALLS,
    KEPT,
    ALLOCATED = KEPT + MEMORY_SPACES,
    PASS_FLOPS = ALLOCATED + MEMORY_SPACES,
    FLOPS = PASS_FLOPS + PASSES,
    COLUMNS = FLOPS + FLOP_FIGURES
};

static int64_t module_ns(const ModelModule *module) {
    return add_i64(module->time_ns[PASS_FORWARD], module->time_ns[PASS_BACKWARD]);
}

static void columns_add(Table *table, const ModuleTree *tree, const Flops *flops,
                        const ReportOptions *options) {
    Column columns[COLUMNS] = {
        [NAME] = {"name", "Name", COLUMN_TEXT, 0},
        [DEPTH] = {"depth", "Depth", COLUMN_COUNT, COLUMN_DATA_ONLY},
        [FORWARD] = {"forward_ns", "Forward", COLUMN_TIME, 0},
        [BACKWARD] = {"backward_ns", "Backward", COLUMN_TIME, 0},
        [TOTAL] = {"total_ns", "Total", COLUMN_TIME, COLUMN_MINOR},
        [SHARE] = {"total_percent", "Total %", COLUMN_PERCENT, 0},
        [CALLS] = {"calls", "# of Calls", COLUMN_COUNT, COLUMN_MINOR},
        [KEPT + MEMORY_HOST] = {"cpu_mem_bytes", "CPU Mem", COLUMN_BYTES, 0},
        [KEPT + MEMORY_DEVICE] = {"device_mem_bytes", "CUDA Mem", COLUMN_BYTES, 0},
        [ALLOCATED + MEMORY_HOST] = {"cpu_allocated_bytes", "CPU Alloc", COLUMN_BYTES, 0},
        [ALLOCATED + MEMORY_DEVICE] = {"device_allocated_bytes", "CUDA Alloc", COLUMN_BYTES, 0},
        [PASS_FLOPS + PASS_FORWARD] = {"forward_flops", "Forward FLOPs", COLUMN_REAL,
                                       COLUMN_SI | COLUMN_DATA_ONLY},
        [PASS_FLOPS + PASS_BACKWARD] = {"backward_flops", "Backward FLOPs", COLUMN_REAL,
                                        COLUMN_SI | COLUMN_DATA_ONLY},
    };
    bool all_memory = options->columns & COLUMNS_MEMORY,
         all_flops = options->columns & COLUMNS_FLOPS;
    for (int space = 0; space < MEMORY_SPACES; space++) {
        bool used = false;
        VEC_EACH (module, &tree->modules)
            used |= module->allocated_bytes[space] != 0;
        bool main = (space == MEMORY_DEVICE) == tree->on_device;
        columns[KEPT + space].flags = used && (main || all_memory) ? 0 : COLUMN_DATA_ONLY;
        columns[ALLOCATED + space].flags = used && all_memory ? 0 : COLUMN_DATA_ONLY;
    }
    for (int figure = 0; figure < FLOP_FIGURES; figure++) {
        columns[FLOPS + figure] = flop_columns[figure];
        if (!all_flops && (figure != FLOP_COUNT || !flops->total.known))
            columns[FLOPS + figure].flags |= COLUMN_DATA_ONLY;
    }
    for (size_t at = 0; at < COLUMNS; at++)
        table_add_column(table, columns[at]);
}

static void row_add(Table *table, const Profile *profile, const ModuleTree *tree,
                    const ModelModule *module, bool indented) {
    Row *row = table_add_row(table);
    if (!row)
        return;
    Cell *cells = row->cells;
    row->depth = indented ? module->depth : 0;
    cells[NAME] = cell_text(profile_text(profile, module->path));
    cells[DEPTH] = cell_integer(module->depth);
    cells[TOTAL] = cell_integer(module_ns(module));
    cells[SHARE] = cell_percent(module_ns(module), tree->whole_ns);
    cells[CALLS] = cell_integer((int64_t)module->calls);
    Arithmetic both = {0};
    for (int pass = 0; pass < PASSES; pass++) {
        cells[FORWARD + pass] = cell_integer(module->time_ns[pass]);
        cells[PASS_FLOPS + pass] = flop_cell(FLOP_COUNT, &module->arithmetic[pass], 0);
        arithmetic_add(&both, &module->arithmetic[pass]);
    }
    for (int space = 0; profile->has_memory && space < MEMORY_SPACES; space++) {
        cells[KEPT + space] = cell_integer(module->kept_bytes[space]);
        cells[ALLOCATED + space] = cell_integer(module->allocated_bytes[space]);
    }
    for (int figure = 0; figure < FLOP_FIGURES; figure++)
        cells[FLOPS + figure] = flop_cell((FlopFigure)figure, &both, module_ns(module));
}

typedef struct Ordering {
    const Profile *profile;
    const ModelModule *modules;
} Ordering;

/* By parent, then costliest last, which is the order in which a stack takes children. */
static int sibling_compare(const void *left, const void *right, void *context) {
    const Ordering *ordering = context;
    const ModelModule *a = &ordering->modules[*(const uint32_t *)left];
    const ModelModule *b = &ordering->modules[*(const uint32_t *)right];
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    if (module_ns(a) != module_ns(b))
        return COMPARE(module_ns(a), module_ns(b));
    return strverscmp(profile_text(ordering->profile, b->path),
                      profile_text(ordering->profile, a->path));
}

/* Depth first. Sorted or filtered rows are not indented, since their parents no longer precede
 * them; each name is a whole path. */
static bool rows_add(Table *table, const Profile *profile, const ModuleTree *tree,
                     const ReportOptions *options) {
    uint32_t count = (uint32_t)tree->modules.count, depth = 0;
    const ModelModule *modules = tree->modules.items;
    uint32_t *order = calloc(3 * (size_t)count + 1, sizeof *order);
    if (!order)
        return false;
    uint32_t *stack = order + count, *first_child = stack + count;
    for (uint32_t at = 0; at < count; at++)
        order[at] = at;
    qsort_r(order, count, sizeof *order, sibling_compare, &(Ordering){profile, modules});
    for (uint32_t at = count; at-- > 0;)
        if (modules[order[at]].parent != MODULE_NONE)
            first_child[modules[order[at]].parent] = at;
    for (uint32_t at = 0; at < count; at++)
        if (modules[order[at]].parent == MODULE_NONE)
            stack[depth++] = order[at];
    while (depth) {
        uint32_t id = stack[--depth];
        if ((options->depth && modules[id].depth >= options->depth) ||
            (options->min_share &&
             !reaches_share(module_ns(&modules[id]), tree->whole_ns, options->min_share)))
            continue;
        row_add(table, profile, tree, &modules[id], !options->sort && !options->filter);
        for (uint32_t at = first_child[id]; at < count && modules[order[at]].parent == id; at++)
            stack[depth++] = order[at];
    }
    free(order);
    if (table->rows.count < count)
        table_add_note(table, "Rows left out by --depth or --min-share: %zu.",
                       count - table->rows.count);
    return true;
}

static void footer_add(Table *table, const ModuleTree *tree) {
    int64_t sums_ns[PASSES] = {0};
    VEC_EACH (module, &tree->modules)
        for (int pass = 0; module->parent == MODULE_NONE && pass < PASSES; pass++)
            sums_ns[pass] = add_i64(sums_ns[pass], module->time_ns[pass]);
    table_add_total(table, (Column){"forward_ns", "Forward", COLUMN_TIME, 0},
                    cell_integer(sums_ns[PASS_FORWARD]));
    table_add_total(table, (Column){"backward_ns", "Backward", COLUMN_TIME, 0},
                    cell_integer(sums_ns[PASS_BACKWARD]));
    table_add_total(table, (Column){"backward_outside_ns", "Backward in no module", COLUMN_TIME, 0},
                    cell_integer(tree->outside_ns[PASS_BACKWARD]));
    table_add_total(table, (Column){"outside_ns", "Other time in no module", COLUMN_TIME, 0},
                    cell_integer(tree->outside_ns[PASS_FORWARD]));
    if (tree->modules.count)
        table_add_note(table, "Times are %s time, and include the modules below.",
                       tree->on_device ? "CUDA" : "CPU");
    else
        table_add_note(table, "There are no modules. Record with `scopetab run --modules`, or with "
                              "with_stack=True in PyTorch's profiler.");
}

bool view_modules(const Profile *profile, const ReportOptions *options, Table *table,
                  Error *error) {
    Flops flops;
    ModuleTree tree = {0};
    bool ok =
        flops_build(&flops, profile, options->peak) && module_tree_build(&tree, profile, &flops);
    if (ok) {
        columns_add(table, &tree, &flops, options);
        ok = rows_add(table, profile, &tree, options);
        footer_add(table, &tree);
        if (options->columns & COLUMNS_FLOPS)
            flop_footer_add(table, &flops, profile);
    }
    vec_free(&tree.modules);
    flops_free(&flops);
    return ok || error_memory(error);
}
