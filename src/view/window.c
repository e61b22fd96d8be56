/* Turns the chosen steps and times into windows for each process. */
#include "view/window.h"

#include <inttypes.h>
#include <string.h>

#include "analyse/activity.h"
#include "analyse/clip.h"
#include "base/decimal.h"
#include "base/duration.h"
#include "model/recording_quality.h"
#include "view/select.h"
#include "view/time_text.h"

/* Reads "3", "3-5", "3-" or "-5", and the comma after it. NULL if there is none of these. */
static const char *range_parse(const char *text, int64_t *first, int64_t *last) {
    *first = 0;
    bool open_start = *text == '-';
    if (!open_start && !(text = decimal_parse(text, 0, first)))
        return NULL;
    *last = *text == '-' ? INT64_MAX : *first;
    if (*text == '-' && ((*++text && *text != ',') || open_start))
        text = decimal_parse(text, 0, last);
    if (!text || *last < *first || (*text && (*text != ',' || !text[1])))
        return NULL;
    return text + (*text != 0);
}

static bool list_holds(const char *list, int64_t number) {
    for (int64_t first, last; *list && (list = range_parse(list, &first, &last));)
        if (number >= first && number <= last)
            return true;
    return false;
}

bool window_set_steps(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    int64_t first, last;
    options->steps = value;
    do
        value = range_parse(value, &first, &last);
    while (value && *value);
    return value || error_set(error, "expected step numbers and ranges, such as 2,5-9,12-");
}

bool window_set_skip(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    const char *rest = decimal_parse(value, 0, &options->skip_steps);
    return (rest && !*rest) ||
           error_set(error, "expected how many steps to skip; --steps picks them by number");
}

/* A time with a minus sign counts back from the end. */
static bool time_parse(const char *text, int64_t *time_ns, Error *error) {
    bool from_end = *text == '-';
    if (!duration_parse(text + from_end, time_ns, error))
        return false;
    *time_ns = from_end ? -*time_ns : *time_ns;
    return *time_ns || !from_end || error_set(error, "expected a time before the end");
}

/* Where only one of the two counts from the end, their order depends on the profile. */
static bool times_are_in_order(const ReportOptions *options) {
    return (options->from_ns < 0) != (options->to_ns < 0) || options->from_ns < options->to_ns;
}

bool window_set_from(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    return time_parse(value, &options->from_ns, error) &&
           (!options->to_ns || times_are_in_order(options) ||
            error_set(error, "expected a time before that of --to"));
}

bool window_set_to(void *target, const char *value, Error *error) {
    ReportOptions *options = target;
    return time_parse(value, &options->to_ns, error) &&
           ((options->to_ns && times_are_in_order(options)) ||
            error_set(error, "expected a time after the start, or that of --from"));
}

/* What --from and --to choose, on the profile's own clock. */
static Interval times_chosen(const Profile *profile, const ReportOptions *options) {
    int64_t origin_ns = profile_origin_ns(profile), end_ns = origin_ns;
    VEC_EACH (session, &profile->sessions)
        end_ns = max_i64(end_ns, session->end_ns);
    int64_t from_ns = options->from_ns, to_ns = options->to_ns;
    return (Interval){from_ns ? add_i64(from_ns < 0 ? end_ns : origin_ns, from_ns) : INT64_MIN,
                      to_ns ? add_i64(to_ns < 0 ? end_ns : origin_ns, to_ns) : INT64_MAX};
}

int64_t window_kept_from_ns(const Profile *profile) {
    int64_t latest_ns = 0;
    VEC_EACH (process, &profile->processes)
        latest_ns = max_i64(latest_ns, process->events_from_ns);
    return latest_ns;
}

void window_note_kept(Table *table, const Profile *whole, const ReportOptions *options) {
    int64_t kept_from_ns = window_kept_from_ns(whole);
    if (kept_from_ns && times_chosen(whole, options).start_ns < kept_from_ns)
        table_add_note(
            table, "Events from before %s were not kept (--keep-last), and are left out.",
            time_text(distance_i64(profile_origin_ns(whole), kept_from_ns), UNIT_AUTO).text);
}

/* Steps that follow each other make one window, with whatever lies between them. */
static bool windows_of_steps(Intervals *windows, const StepTimes *steps,
                             const ReportOptions *options) {
    int64_t position = 0;
    bool follows = false;
    VEC_EACH (step, steps) {
        const StepEvent *event = &step->event;
        if (step > steps->items && step[-1].event.process != event->process)
            position = 0, follows = false;
        Intervals *own = &windows[event->process];
        Interval time = step_time(event);
        if (!options->steps)
            time.end_ns = INT64_MAX;
        if (follows)
            time.start_ns = step[-1].event.start_ns;
        follows = position++ >= options->skip_steps &&
                  (!options->steps || list_holds(options->steps, event->number));
        if (follows && !vec_push(own, time))
            return false;
    }
    return true;
}

static bool fail_no_step(const Profile *profile, const StepTimes *steps, Error *error) {
    bool full = profile_has_warning(profile, "timeline_cap");
    if (!steps->count && full)
        return error_set(error, "the timeline was full before any step had ended: record with a "
                                "larger --max-timeline");
    if (!steps->count)
        return error_set(error, "this profile has no steps: mark them with sctab_step(), or with "
                                "prof.step() under a schedule in PyTorch");
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    VEC_EACH (step, steps) {
        lowest = min_i64(lowest, step->event.number);
        highest = max_i64(highest, step->event.number);
    }
    return error_set(
        error, "no step is left: this profile's are numbered %" PRId64 " to %" PRId64 "%s", lowest,
        highest, full ? ", since the timeline was full after those (--max-timeline)" : "");
}

/* A process with no steps of its own, such as a data loader, follows those of all the others. */
static bool choose_steps(Intervals *windows, Intervals *all, const Profile *profile,
                         const ReportOptions *options, Error *error) {
    StepTimes steps = {0};
    bool ok = steps_build(&steps, profile) && windows_of_steps(windows, &steps, options);
    for (size_t process = 0; process < profile->processes.count; process++) {
        intervals_unite(&windows[process]);
        VEC_EACH (window, &windows[process])
            ok = ok && vec_push(all, *window);
    }
    intervals_unite(all);
    ok = ok ? all->count || fail_no_step(profile, &steps, error) : error_memory(error);
    vec_free(&steps);
    return ok;
}

static bool narrow(Intervals *windows, const Intervals *all, const Profile *profile,
                   const ReportOptions *options) {
    Interval asked = times_chosen(profile, options), time = asked;
    Intervals limits = {.items = &time, .count = 1};
    bool *has_steps = calloc(profile->processes.count + 1, sizeof *has_steps), ok = has_steps;
    for (size_t i = 0; ok && all->count && i < profile->timeline.steps.count; i++)
        has_steps[profile->timeline.steps.items[i].process] = true;
    for (size_t process = 0; ok && process < profile->processes.count; process++) {
        int64_t kept_from_ns = profile->processes.items[process].events_from_ns;
        time.start_ns = kept_from_ns ? max_i64(asked.start_ns, kept_from_ns) : asked.start_ns;
        limits.count = time.start_ns < time.end_ns;
        Intervals chosen = windows[process];
        const Intervals *wide = has_steps[process] ? &chosen : all->count ? all : &limits;
        windows[process] = (Intervals){0};
        ok = intervals_intersect(&windows[process], wide, &limits);
        vec_free(&chosen);
    }
    free(has_steps);
    return ok;
}

/* The time from which no process has a whole timeline; INT64_MAX if some process has. */
static int64_t all_timelines_full_ns(const Profile *profile) {
    int64_t latest_ns = profile->processes.count ? INT64_MIN : INT64_MAX;
    for (uint32_t process = 0; process < profile->processes.count && latest_ns < INT64_MAX;
         process++)
        latest_ns = max_i64(latest_ns, timeline_full_ns(profile, process));
    return latest_ns;
}

/* Refuses a window for which only the timeline's end is the reason that nothing is there. */
static bool check_before_full(const Profile *profile, const ReportOptions *options, Error *error) {
    int64_t full_ns = options->from_ns ? all_timelines_full_ns(profile) : INT64_MAX;
    int64_t origin_ns = profile_origin_ns(profile);
    return full_ns == INT64_MAX || times_chosen(profile, options).start_ns < full_ns ||
           error_set(error,
                     "the timeline was full at %s, before the chosen time: record with a "
                     "larger --max-timeline, or with --keep-last",
                     time_text(add_i64(full_ns, -origin_ns), UNIT_AUTO).text);
}

static bool window_apply(Profile *profile, ClipRequest request, const ReportOptions *options,
                         Error *error) {
    if (!check_before_full(profile, options, error))
        return false;
    int64_t wall_ns = profile_wall_ns(profile), kept_from_ns = window_kept_from_ns(profile);
    Intervals all = {0}, *windows = calloc(profile->processes.count + 1, sizeof *windows);
    if (!windows)
        return error_memory(error);
    bool ok = (!options->steps && !options->skip_steps) ||
              choose_steps(windows, &all, profile, options, error);
    request.windows = windows;
    if (ok && !(narrow(windows, &all, profile, options) && profile_clip(profile, &request)))
        ok = error_memory(error);
    if (ok && kept_from_ns && !profile_wall_ns(profile))
        ok = error_set(
            error, "the chosen time has no events: --keep-last kept those from %s to %s",
            time_text(distance_i64(profile_origin_ns(profile), kept_from_ns), UNIT_AUTO).text,
            time_text(wall_ns, UNIT_AUTO).text);
    if (ok && wall_ns && !profile_wall_ns(profile))
        ok = error_set(error, "nothing was recorded in the chosen time; the profile lasts %s",
                       time_text(wall_ns, UNIT_AUTO).text);
    for (size_t process = 0; process < profile->processes.count; process++)
        vec_free(&windows[process]);
    free(windows);
    vec_free(&all);
    return ok;
}

Profile *window_select(const Profile *profile, const ReportOptions *options, bool keep_events,
                       Error *error) {
    Profile *copy = options->thread ? threads_select(profile, options->thread, error)
                                    : profile_copy_figures(profile, error);
    if (!copy)
        return NULL;
    ClipRequest request = {.events = options->thread ? &copy->timeline : &profile->timeline,
                           .keep_events = keep_events};
    if (window_apply(copy, request, options, error))
        return copy;
    profile_free(copy);
    return NULL;
}
