/* The table of `scopetab diff`. */
#ifndef VIEW_DIFF_DIFF_H
#define VIEW_DIFF_DIFF_H

#include "analyse/diff/verdict.h"
#include "view/options.h"
#include "view/table.h"

typedef struct Gate {
    int64_t threshold; /* in millionths */
    bool armed;        /* --fail-above was given, so a comparison of nothing is an error */
    const char *found; /* set to the regressions' names, in the table's text; or NULL */
    const char *doubt; /* set if too few runs left a row undecided: the footer's note; or NULL */
} Gate;

/* Adds a profile to a run, which is one of the side's or the next. options->view is ops, tree or
 * kernels. False when memory runs out. */
bool comparison_add(Comparison *comparison, Side side, size_t run, const Profile *profile,
                    const ReportOptions *options);

/* After comparison_add of a profile's samples: adds the warnings of the profile itself. */
bool comparison_add_warnings(Comparison *comparison, Side side, const Profile *profile);

/* The host's time that is judged: FIGURE_SELF_CPU or FIGURE_SELF_ON_CPU. */
Figure diff_cpu_figure(const Comparison *comparison, const ReportOptions *options);
const char *diff_status_name(Status status);

/* Fills an empty table, whose text may point into the comparison. Each side has a run. */
bool diff_build(const Comparison *comparison, const ReportOptions *options, Gate *gate,
                Table *table, Error *error);

#endif
