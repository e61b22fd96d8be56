/* --steps, --skip-steps, --from and --to: the part of a timeline that a report covers. */
#ifndef VIEW_WINDOW_H
#define VIEW_WINDOW_H

#include "model/profile.h"
#include "view/options.h"

/* The `set` functions of the four options. */
OptionSetter window_set_steps, window_set_skip, window_set_from, window_set_to;

static inline bool window_given(const ReportOptions *options) {
    return options->steps || options->skip_steps || options->from_ns || options->to_ns;
}

/* Cuts a profile that has events down to what all four leave. It fails if that is nothing. */
bool window_apply(Profile *profile, const ReportOptions *options, Error *error);

#endif
