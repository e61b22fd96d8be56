/* --steps, --skip-steps, --from and --to: the part of a timeline that a report covers. */
#ifndef VIEW_WINDOW_H
#define VIEW_WINDOW_H

#include "model/profile.h"
#include "view/options.h"
#include "view/table.h"

/* The `set` functions of the four options. */
OptionSetter window_set_steps, window_set_skip, window_set_from, window_set_to;

static inline bool window_given(const ReportOptions *options) {
    return options->steps || options->skip_steps || options->from_ns || options->to_ns;
}

/* The time from which every process has its events, if --keep-last has let earlier ones go; else 0.
 * A window never reaches back past a process's kept events. */
int64_t window_kept_from_ns(const Profile *profile);
/* Says so, if the options ask for more. */
void window_note_kept(Table *table, const Profile *whole, const ReportOptions *options);

/* A copy of a profile that has events, with what all four leave of the threads that --thread
 * chooses. NULL if that is nothing. Without `keep_events` the copy has only figures. */
Profile *window_select(const Profile *profile, const ReportOptions *options, bool keep_events,
                       Error *error);

#endif
