/* --samples: whether a report is on a profile's scopes, or on the stacks that were sampled. */
#ifndef VIEW_SAMPLES_H
#define VIEW_SAMPLES_H

#include "view/view.h"

/* Whether the profile has a node that is no root: a scope, a mark or device work. NULL has none. */
bool profile_has_rows(const Profile *profile);

/* Refuses options that cannot apply to samples, for a view that is known. */
bool samples_check(const ReportOptions *options, const View *view, Error *error);

/* Whether the options ask for no samples, but would suit the CPU samples that the profile has. */
bool samples_on_offer(const Profile *profile, const ReportOptions *options);

/* The profile itself, or the one of its `stacks` that the report is on. NULL if that is missing. */
const Profile *samples_choose(const Profile *profile, const ReportOptions *options, Error *error);

#endif
