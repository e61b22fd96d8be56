/* Reports on who holds memory: --view allocations, and other views under --samples heap. */
#ifndef VIEW_ANALYSIS_ALLOCATIONS_H
#define VIEW_ANALYSIS_ALLOCATIONS_H

#include "model/holdings.h"
#include "view/view.h"

/* Whether the options ask for bytes held in place of times. */
bool allocations_are_asked_for(const ReportOptions *options);
/* Whether a report on this profile, which samples_choose gave, shows them. */
bool allocations_are_shown(const Profile *profile, const ReportOptions *options);

/* Refuses options that cannot apply, for a view that is known. */
bool allocations_check(const ReportOptions *options, const View *view, Error *error);

/* The profile itself or its heap stacks. NULL, with what to do about it, if neither has holdings.
 */
const Profile *allocations_choose(const Profile *profile, const ReportOptions *options,
                                  Error *error);

/* For formats with one weight: the figure that --sort names, or else the first that there is. */
HoldingFigure allocations_weight(const Profile *profile, const ReportOptions *options);

/* Likewise: the memory that --weight names, or the only one that there is. */
MemorySpace allocations_space(const Profile *profile, const ReportOptions *options);

/* The columns of the figures, and in a tree those of a row's own. */
extern const Column holding_columns[HELD_FIGURES], own_holding_columns[HELD_FIGURES];

#endif
