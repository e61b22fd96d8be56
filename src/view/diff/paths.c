/* The call paths of a comparison as a tree. */
#include "view/diff/paths.h"

static void columns_add(Table *table, const ReportOptions *options, Figure cpu_figure,
                        bool on_device) {
    static const char *const keys[] = {"before", "after", "change"};
    static const char *const headings[] = {"before", "after", "+/-"};
    const char *cpu = cpu_figure == FIGURE_SELF_ON_CPU   ? "Self on CPU"
                      : options->samples == SAMPLES_WAIT ? "Self wait"
                                                         : "Self CPU";
    table_add_column(table, (Column){"name", "Name", COLUMN_TEXT, 0});
    table_add_column(table, (Column){"status", "Status", COLUMN_TEXT, 0});
    for (int device = 0; device < 2; device++)
        for (size_t part = 0; part < COUNT_OF(keys); part++)
            table_add_column(
                table,
                (Column){table_text(table, "self_%s_%s_ns", device ? "device" : "cpu", keys[part]),
                         table_text(table, "%s %s", device ? "Self CUDA" : cpu, headings[part]),
                         COLUMN_TIME,
                         (device && !on_device ? COLUMN_DATA_ONLY : 0) |
                             (part == SIDES ? COLUMN_SIGNED : 0)});
}

static void row_add(Table *table, const char *name, uint32_t depth, const Change *change,
                    Status status, Figure cpu_figure) {
    Row *row = table_add_row(table);
    if (!row)
        return;
    Cell *cell = row->cells;
    row->depth = depth;
    *cell++ = cell_text(name);
    *cell++ = cell_text(diff_status_name(status));
    const Figure figures[] = {cpu_figure, FIGURE_SELF_DEVICE};
    for (size_t at = 0; at < COUNT_OF(figures); at++) {
        *cell++ = cell_integer(change->figures[SIDE_BEFORE][figures[at]]);
        *cell++ = cell_integer(change->figures[SIDE_AFTER][figures[at]]);
        *cell++ = cell_integer(change_of(change, figures[at]));
    }
}

/* ROW_TOTAL stands for "none" here, and its links for those of the top level. */
typedef struct Links {
    uint32_t parent, first_child, next_sibling;
} Links;

static void links_fill(Links *links, const Comparison *comparison) {
    for (uint32_t row = (uint32_t)comparison->rows.count - 1; row > ROW_TOTAL; row--) {
        uint32_t parent = comparison->rows.items[row].parent;
        links[row].parent = parent = parent == ROW_NONE ? ROW_TOTAL : parent;
        links[row].next_sibling = links[parent].first_child;
        links[parent].first_child = row;
    }
}

static void rows_add(Table *table, const Comparison *comparison, const Links *links,
                     const Change *changes, const Verdict *verdicts, Figure cpu_figure) {
    uint32_t depth = 0;
    for (uint32_t row = links[ROW_TOTAL].first_child; row != ROW_TOTAL;) {
        row_add(table, profile_text(comparison->notes, comparison->rows.items[row].name), depth,
                &changes[row], verdicts[row].status, cpu_figure);
        if (links[row].first_child) {
            row = links[row].first_child;
            depth++;
            continue;
        }
        for (; depth && !links[row].next_sibling; depth--)
            row = links[row].parent;
        row = links[row].next_sibling;
    }
}

void diff_paths_build(const Comparison *comparison, const ReportOptions *options, const Gate *gate,
                      Table *table) {
    size_t count = comparison->rows.count;
    Figure cpu_figure = diff_cpu_figure(comparison, options);
    Change *changes = changes_measure(comparison);
    Verdict *verdicts = calloc(count, sizeof *verdicts);
    Links *links = calloc(count, sizeof *links);
    table->view = "paths";
    if (changes && verdicts && links) {
        for (size_t row = 0; row < count; row++)
            verdicts[row].chosen = true;
        verdicts_give(verdicts, comparison, changes, gate->threshold, cpu_figure);
        links_fill(links, comparison);
        columns_add(table, options, cpu_figure,
                    changes[ROW_TOTAL].figures[SIDE_BEFORE][FIGURE_SELF_DEVICE] ||
                        changes[ROW_TOTAL].figures[SIDE_AFTER][FIGURE_SELF_DEVICE]);
        rows_add(table, comparison, links, changes, verdicts, cpu_figure);
    } else {
        table->failed = true;
    }
    free(changes);
    free(verdicts);
    free(links);
}
