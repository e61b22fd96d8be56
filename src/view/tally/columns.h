/* The columns of the views that are built on a tally. */
#ifndef VIEW_COLUMNS_H
#define VIEW_COLUMNS_H

#include "view/tally/tally.h"

typedef Cell CellReader(const Tally *tally, const TallyEntry *entry, size_t argument);

typedef struct EntryColumn {
    Column column;
    CellReader *read;
    size_t argument;
} EntryColumn;

typedef VEC(EntryColumn) EntryColumns;

/* Adds the columns that suit the tally to the table and, at the same positions, to `columns`. */
void columns_choose(const Tally *tally, Table *table, EntryColumns *columns);

void columns_add(Table *table, EntryColumns *columns, EntryColumn column);

/* Whether any entry has a value in the column. */
bool columns_have_value(const Tally *tally, const EntryColumn *column);

/* Sorting by an optional column shows it. */
void columns_follow_sort(ReportOptions *options);

/* The time that CPU percentages are shares of. */
static inline int64_t tally_cpu_whole_ns(const Tally *tally) {
    return tally->options.percent_of_wall ? tally->wall_ns : tally->cpu_ns;
}

#endif
