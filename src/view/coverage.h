/* What a table must say about how its CUDA figures were traced. */
#ifndef VIEW_COVERAGE_H
#define VIEW_COVERAGE_H

#include "model/profile.h"
#include "view/table.h"

/* Adds totals and a note if only some steps were traced, and a note if graph nodes were too short
 * to trace fairly. Otherwise it adds nothing. */
void coverage_describe(Table *table, const Profile *profile);

#endif
