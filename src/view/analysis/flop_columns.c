/* Reads a tally entry's FLOPs. */
#include "view/analysis/flop_columns.h"

#include "view/analysis/flop_cells.h"
#include "view/arrange.h"

void flop_columns_open(Tally *tally) {
    bool wanted = tally->options.columns & COLUMNS_FLOPS;
    for (int figure = 0; tally->options.sort && figure < FLOP_FIGURES; figure++)
        wanted |= sort_means(tally->options.sort, &flop_columns[figure]);
    if (wanted && !tally->profile->is_stacks)
        tally->failed |= !flops_build(&tally->flops, tally->profile, tally->options.peak);
}

static Cell read_figure(const Tally *tally, const TallyEntry *entry, size_t figure) {
    (void)tally;
    int64_t time_ns = entry->device_total_ns ? entry->device_total_ns : entry->total_ns;
    return entry->detail ? flop_cell((FlopFigure)figure, &entry->detail->arithmetic, time_ns)
                         : (Cell){0};
}

/* Kernels have no shapes, and the rows of threads keep only calls and times. */
static bool rows_have_flops(const Tally *tally) {
    return !tally->only_work && !tally->summarised;
}

void flop_columns_add(const Tally *tally, Table *table, EntryColumns *columns) {
    for (size_t figure = 0; tally->flops.nodes && rows_have_flops(tally) && figure < FLOP_FIGURES;
         figure++)
        columns_add(table, columns, (EntryColumn){flop_columns[figure], read_figure, figure});
}

void flop_columns_footer(const Tally *tally, Table *table) {
    if (!tally->flops.nodes)
        return;
    flop_footer_add(table, &tally->flops, tally->profile);
    if (!rows_have_flops(tally))
        table_add_note(table, "These rows have no FLOPs; the ops, tree and modules views do.");
}
