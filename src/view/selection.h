/* --steps, --skip-steps, --from and --to: the part of a timeline that a report covers. */
#ifndef VIEW_SELECTION_H
#define VIEW_SELECTION_H

#include "model/profile.h"
#include "view/options.h"

/* The `set` functions of the four options. */
bool selection_set_steps(ReportOptions *options, const char *value, Error *error);
bool selection_set_skip(ReportOptions *options, const char *value, Error *error);
bool selection_set_from(ReportOptions *options, const char *value, Error *error);
bool selection_set_to(ReportOptions *options, const char *value, Error *error);

static inline bool selection_given(const ReportOptions *options) {
    return options->steps || options->skip_steps || options->from_ns || options->to_ns;
}

/* Cuts the profile down to what all four leave, if any was given. It fails where the profile has
 * no events, or nothing would be left. */
bool selection_apply(Profile *profile, const ReportOptions *options, Error *error);

#endif
