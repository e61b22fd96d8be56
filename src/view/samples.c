/* Choosing between scopes and samples, and the view that only samples have. */
#include "view/samples.h"

#include "view/analysis/allocations.h"
#include "view/arrange.h"
#include "view/tally/tally.h"
#include "view/window.h"

enum { NOTED_WITHOUT_LINES_MILLIONTHS = 100000 };

bool profile_has_rows(const Profile *profile) {
    for (size_t id = 0; profile && id < profile->nodes.count; id++)
        if (profile->nodes.items[id].key.kind != NODE_ROOT)
            return true;
    return false;
}

static bool options_suit_samples(const ReportOptions *options, const View *view, Error *error) {
    if (!(view->flags & VIEW_SHOWS_SAMPLES))
        return error_set(error, "the %s view cannot show samples", view->name);
    if (window_given(options))
        return error_set(
            error,
            "samples are added up as they are taken, so they cannot be cut to steps or times");
    if (options->pytorch || options->device_span || options->weigh_device)
        return error_set(
            error, "--compat, --device-time span and --weight device do not apply to samples");
    return true;
}

static bool samples_required(const ReportOptions *options, const View *view) {
    return options->samples != SAMPLES_UNASKED || (view->flags & VIEW_NEEDS_SAMPLES);
}

bool samples_check(const ReportOptions *options, const View *view, Error *error) {
    if (allocations_are_asked_for(options))
        return allocations_check(options, view, error);
    return !samples_required(options, view) || options_suit_samples(options, view, error);
}

bool samples_on_offer(const Profile *profile, const ReportOptions *options) {
    Error unused;
    const View *view = view_find(options->view, &unused);
    return view && !samples_required(options, view) &&
           profile_has_rows(profile->stacks[STACKS_CPU]) &&
           options_suit_samples(options, view, &unused);
}

const Profile *samples_choose(const Profile *profile, const ReportOptions *options, Error *error) {
    const View *view = view_find(options->view, error);
    if (!view)
        return NULL;
    if (profile->is_stacks)
        return profile;
    /* As from a pprof heap profile. */
    bool only_heap = profile->stacks[STACKS_HEAP] && !profile->stacks[STACKS_CPU] &&
                     !profile->has_memory && !profile_has_rows(profile) &&
                     options->samples == SAMPLES_UNASKED;
    if (only_heap || allocations_are_asked_for(options))
        return allocations_choose(profile, options, error);
    /* As from a pprof profile of lock contention. */
    bool only_waits = !profile->stacks[STACKS_CPU] && !profile_has_rows(profile) &&
                      profile_has_rows(profile->stacks[STACKS_WAIT]);
    if (only_waits && options->samples == SAMPLES_UNASKED && (view->flags & VIEW_SHOWS_SAMPLES))
        return profile->stacks[STACKS_WAIT];
    if (!samples_required(options, view))
        return samples_on_offer(profile, options) && !profile_has_rows(profile)
                   ? profile->stacks[STACKS_CPU]
                   : profile;
    bool waits = options->samples == SAMPLES_WAIT;
    const Profile *stacks = profile->stacks[waits ? STACKS_WAIT : STACKS_CPU];
    if (!stacks)
        error_format(error,
                     "this profile has no samples of %s: `scopetab run` takes them, unless it is "
                     "given --no-sample",
                     waits ? "waiting threads" : "CPU time");
    return stacks;
}

bool view_lines(const Profile *profile, const ReportOptions *options, Table *table, Error *error) {
    ReportOptions by_line = *options;
    by_line.by_line = true;
    Tally tally;
    tally_open(&tally, profile, &by_line, true);
    int64_t unknown_ns = 0, all_ns = 0;
    for (NodeId id = 0; !tally.failed && tally.frames && id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        bool known = tally.frames->by_origin[node->key.origin].line != 0;
        unknown_ns = add_i64(unknown_ns, known ? 0 : node->self_ns);
        all_ns = add_i64(all_ns, node->self_ns);
        if (known || node->self_ns)
            tally_add(&tally, tally_key(&tally, id), id);
    }
    /* Nearly every run has a little time in the C library, which is no reason to rebuild. */
    if (reaches_share(unknown_ns, all_ns, NOTED_WITHOUT_LINES_MILLIONTHS))
        table_add_note(table, "Code without debug information has no lines, and one row a "
                              "function. Build it with -g.");
    return tally_to_table(&tally, table, error);
}
