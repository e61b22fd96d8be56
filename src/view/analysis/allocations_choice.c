/* Whether a report is on who holds memory, and which part of a profile answers that. */
#include <string.h>

#include "view/analysis/allocations.h"
#include "view/arrange.h"
#include "view/window.h"

bool allocations_are_asked_for(const ReportOptions *options) {
    return options->samples == SAMPLES_HEAP ||
           (options->view && strcmp(options->view, "allocations") == 0);
}

bool allocations_are_shown(const Profile *profile, const ReportOptions *options) {
    return allocations_are_asked_for(options) ||
           (profile->is_stacks && profile->stacks_kind == STACKS_HEAP);
}

bool allocations_check(const ReportOptions *options, const View *view, Error *error) {
    if (options->samples == SAMPLES_CPU || options->samples == SAMPLES_WAIT)
        return error_set(error, "the allocations view cannot show samples of time");
    if (!(view->flags & VIEW_SHOWS_HEAP))
        return error_set(error,
                         "the %s view cannot show allocations; allocations, tree, callers, callees "
                         "and lines can",
                         view->name);
    if (window_given(options))
        return error_set(error, "who holds memory is known for the peak and for the end, so it "
                                "cannot be cut to steps or times; --columns memory can");
    return !(options->pytorch || options->device_span) ||
           error_set(error, "--compat and --device-time span do not apply to allocations");
}

const Profile *allocations_choose(const Profile *profile, const ReportOptions *options,
                                  Error *error) {
    const Profile *stacks = profile->stacks[STACKS_HEAP];
    bool by_scope = options->weigh_device ||
                    (options->samples != SAMPLES_HEAP && profile_has_holdings(profile, true));
    if (options->weigh_device &&
        holding_names(profile).ids[MEMORY_DEVICE][HELD_ALLOCATED] == NAME_NONE) {
        error_format(error, "--weight device: this profile has no blocks of device memory");
        return NULL;
    }
    if (stacks && !by_scope)
        return stacks;
    if (profile_has_holdings(profile, false))
        return profile;
    error_format(
        error, "%s",
        profile->has_memory
            ? "this profile's allocations have no addresses, so who holds them is not "
              "known; --columns memory shows each row's net change. Addresses come from "
              "`scopetab run --memory`, from PyTorch, and from a trace's \"Addr\""
            : "this profile has no allocations: record it with `scopetab run --memory`, or "
              "with profile_memory=True in PyTorch's profiler");
    return NULL;
}

HoldingFigure allocations_weight(const Profile *profile, const ReportOptions *options) {
    for (HoldingFigure figure = 0; options->sort && figure < HELD_FIGURES; figure++)
        if (sort_means(options->sort, &holding_columns[figure]))
            return figure;
    HoldingNames names = holding_names(profile);
    for (HoldingFigure figure = 0; figure < HELD_FIGURES; figure++)
        if (names.ids[MEMORY_HOST][figure] != NAME_NONE ||
            names.ids[MEMORY_DEVICE][figure] != NAME_NONE)
            return figure;
    return HELD_AT_PEAK;
}

MemorySpace allocations_space(const Profile *profile, const ReportOptions *options) {
    bool has_host = holding_names(profile).ids[MEMORY_HOST][HELD_ALLOCATED] != NAME_NONE;
    return options->weigh_device || (!has_host && !profile->is_stacks) ? MEMORY_DEVICE
                                                                       : MEMORY_HOST;
}
