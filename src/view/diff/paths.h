/* The call paths of a comparison as a tree, which a differential flame graph is drawn from. */
#ifndef VIEW_DIFF_PATHS_H
#define VIEW_DIFF_PATHS_H

#include "view/diff/diff.h"

/* Fills an empty table with every call path, depth first, with its status and its self times before
 * and after. The comparison's rows are call paths, and the table's text points into it. */
void diff_paths_build(const Comparison *comparison, const ReportOptions *options, const Gate *gate,
                      Table *table);

#endif
