/* What a table must say about how its CUDA figures were traced. */
#ifndef VIEW_COVERAGE_H
#define VIEW_COVERAGE_H

#include "model/profile.h"
#include "view/table.h"

/* Adds totals and a note if only some steps were traced, and notes on how graphs were
 * traced where that matters. Otherwise it adds nothing. */
void coverage_describe(Table *table, const Profile *profile);

#endif
