/* --filter, --sort and --limit. */
#ifndef VIEW_ARRANGE_H
#define VIEW_ARRANGE_H

#include "view/options.h"
#include "view/table.h"

/* Applies all three to a finished, flat table. The filter looks at the first text column. Rows keep
 * their order without --sort, and where they tie. */
bool table_arrange(Table *table, const ReportOptions *options, Error *error);

/* Whether a word of --sort means this column. */
bool sort_means(const char *word, const Column *column);

/* The position of the column that the word means. Otherwise SIZE_MAX, with the choices in the error
 * and table->misused set. */
size_t sort_column(Table *table, const char *word, Error *error);

/* A number that orders cells as their values do, absent ones lowest. */
int64_t sort_value(ColumnType type, Cell cell);

/* For --min-share. */
static inline bool reaches_share(int64_t part_ns, int64_t whole_ns, uint32_t millionths) {
    return whole_ns > 0 && (Int128)part_ns * 1000000 >= (Int128)whole_ns * millionths;
}

#endif
