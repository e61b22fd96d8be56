/* --columns flops in the views that are built on a tally. */
#ifndef VIEW_ANALYSIS_FLOP_COLUMNS_H
#define VIEW_ANALYSIS_FLOP_COLUMNS_H

#include "view/tally/columns.h"

/* Fills tally->flops if the columns were asked for, or are sorted by. */
void flop_columns_open(Tally *tally);
/* These do nothing otherwise. */
void flop_columns_add(const Tally *tally, Table *table, EntryColumns *columns);
void flop_columns_footer(const Tally *tally, Table *table);

#endif
