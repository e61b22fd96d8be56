/* Running a view with or without --across-threads, and what its footer says of that. */
#include "view/across_threads.h"

#include "analyse/across_threads.h"
#include "view/time_text.h"

/* The option is suggested when it would move a twentieth of the CPU or the device time. */
enum { WORTH_FOLLOWING = 20 };

static void caused_time_note(Table *table, const Profile *profile, const ReportOptions *options) {
    CausedTime time;
    table->failed |= !caused_time_find(&time, profile);
    bool matters = time.cpu_ns > time.all_cpu_ns / WORTH_FOLLOWING ||
                   time.device_ns > time.all_device_ns / WORTH_FOLLOWING;
    if (!options->across_threads && !matters)
        return;
    const char *amount =
        table_text(table, "%s of %s time%s", time_text(time.cpu_ns, options->time_unit).text,
                   profile->is_stacks && profile->stacks_kind == STACKS_WAIT ? "waiting" : "CPU",
                   time.device_ns ? table_text(table, " and %s of CUDA time",
                                               time_text(time.device_ns, options->time_unit).text)
                                  : "");
    if (!options->across_threads)
        table_add_note(
            table, "--across-threads adds other threads' work to its cause's totals: %s.", amount);
    else if (time.cpu_ns || time.device_ns)
        table_add_note(table, "Totals include what other threads did for a row: %s.", amount);
    else
        table_add_note(table, "--across-threads found no work that one thread did for another.");
}

bool view_build_across(const View *view, const Profile *profile, const ReportOptions *options,
                       Table *table, Error *error) {
    bool follows = view->flags & VIEW_FOLLOWS_CAUSES;
    if (!follows || !options->across_threads) {
        bool ok = view->build(profile, options, table, error);
        if (ok && follows && !options->pytorch && !options->device_span)
            caused_time_note(table, profile, options);
        return ok;
    }
    table->misused = options->device_span;
    if (table->misused)
        return error_set(error,
                         "--across-threads sums device work, so takes no --device-time span");
    Rehung rehung;
    bool ok = (rehung_build(&rehung, profile) || error_memory(error)) &&
              view->build(&rehung.profile, options, table, error);
    rehung_free(&rehung);
    if (ok)
        caused_time_note(table, profile, options);
    return ok;
}
