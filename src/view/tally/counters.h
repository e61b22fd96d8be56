/* Hardware counters as columns. A row has those of the kernels that it is, or itself launched. */
#ifndef VIEW_COUNTERS_H
#define VIEW_COUNTERS_H

#include "view/tally/columns.h"

/* A zeroed one has none. */
typedef struct CounterColumns {
    NodeExtra all;       /* each metric over the whole profile, in the order of their names */
    size_t first, count; /* among the table's columns; the first is the launches counted */
    size_t left_out;
} CounterColumns;

/* Adds them as columns_choose adds the others, if any entry has a counter. */
void counter_columns_add(CounterColumns *counters, const Tally *tally, Table *table,
                         EntryColumns *columns);
/* Adds each one's total, and how to read them. */
void counter_columns_footer(CounterColumns *counters, const Tally *tally, Table *table,
                            const EntryColumns *columns);
void counter_columns_free(CounterColumns *counters);

#endif
