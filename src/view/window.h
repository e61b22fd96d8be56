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

/* A copy of a profile that has events, with what all four leave of the threads that --thread
 * chooses. NULL if that is nothing. Without `keep_events` the copy has only figures. */
Profile *window_select(const Profile *profile, const ReportOptions *options, bool keep_events,
                       Error *error);

#endif
