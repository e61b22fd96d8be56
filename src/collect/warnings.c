/* Putting what went wrong during a recording into words. */
#include "collect/collector.h"

#include <inttypes.h>

#include "model/recording_quality.h"

static const struct {
    const char *code, *message;
} wordings[INCIDENTS] = {
    [INCIDENT_EXTRA_END] = {"extra_end", "end with no begin on its thread, ignored"},
    [INCIDENT_MISSING_END] = {"missing_end", "scope left without its end (a missing end, or "
                                             "longjmp), ended with the scope around it"},
    [INCIDENT_LATE_END] = {"late_end", "end of a scope that had already ended, ignored"},
    [INCIDENT_FOREIGN_END] = {"other_thread_end",
                              "scope ended on another thread, counted on the one that began it "
                              "(sctab_async_begin suits this better)"},
    [INCIDENT_THREAD_EXIT] = {"thread_exit", "scope open when its thread exited, ended there"},
    [INCIDENT_BEFORE_START] = {"before_start",
                               "scope open when the session started or was reset, not recorded"},
    [INCIDENT_PAUSED] = {"paused", "pause: scopes that began during it are not recorded, and those "
                                   "already open ran on"},
    [INCIDENT_REENTERED] = {"reentered",
                            "call made while its thread was inside scopetab, as from a "
                            "signal handler, not recorded"},
    [INCIDENT_CLONED] = {"cloned",
                         "child process made without fork(), not recorded before an exec"},
    [INCIDENT_NULL_NAME] = {"null_name", "NULL name, recorded as [unnamed]"},
    [INCIDENT_LONG_NAME] = {"long_name", "name cut to 16,384 bytes"},
    [INCIDENT_DEPTH_CAP] = {"depth_cap", "call past --max-depth, counted in [overflow] with "
                                         "everything inside it"},
    [INCIDENT_PATH_CAP] = {"path_cap", "call past --max-paths, counted in [overflow] with "
                                       "everything inside it"},
    [INCIDENT_NAME_CAP] = {"name_cap", "call past --max-names, counted in [overflow] with "
                                       "everything inside it"},
    [INCIDENT_FLAT_CALL] =
        {"flat_call", "function call past --max-paths or --max-depth: its row in the ops view "
                      "has its calls and time, but the tree lists it under [flat], not under "
                      "its caller (--exclude leaves room)"},
    [INCIDENT_TIMELINE_CAP] = {"timeline_cap",
                               "event left out of the timeline (--max-timeline): totals are whole, "
                               "but steps, windows and exports end early"},
    [INCIDENT_SPOOL_FULL] = {"spool_full",
                             "record that found no room: memory or the spool's device "
                             "is full (SCOPETAB_SPOOL_DIR chooses another)"},
    [INCIDENT_STATISTICS_LOST] = {"statistics_lost",
                                  "call path without statistics, for lack of room in the spool"},
    [INCIDENT_BAD_ARGUMENT] = {"bad_argument",
                               "allocation, device work or counter with a value out "
                               "of its range, ignored"},
    [INCIDENT_WORK_UNTIMED] = {"device_untimed", "device record with no times, left out"},
};

/* In the spool, a function's name is only its place, and an operator's may carry details. */
static NameId shown_name(Collector *collector, const SpoolName *name) {
    for (uint32_t i = 0; i < collector->count; i++) {
        const NodeReading *reading = &collector->readings[i];
        if (reading->node && reading->node->name == name &&
            (reading->style == STYLE_FUNCTION || style_is_framework(reading->style)))
            return collector->profile->nodes.items[reading->id].key.name;
    }
    return collector_name(collector, name);
}

static bool warn_about(Collector *collector, const char *code, uint64_t count, const char *message,
                       const SpoolName *first) {
    Profile *profile = collector->profile;
    if (!first || !count)
        return profile_warn(profile, code, count, "%s", message);
    NameId name = shown_name(collector, first);
    return name != NAME_NONE && profile_warn(profile, code, count, "%s; first at \"%.120s\"",
                                             message, profile_text(profile, name));
}

static bool timeline_end_warn(Collector *collector, uint64_t count) {
    int64_t full_ns = count ? timeline_full_ns(collector->profile, 0) : INT64_MAX;
    return full_ns == INT64_MAX
               ? warn_about(collector, wordings[INCIDENT_TIMELINE_CAP].code, count,
                            wordings[INCIDENT_TIMELINE_CAP].message, NULL)
               : profile_warn(collector->profile, wordings[INCIDENT_TIMELINE_CAP].code, count,
                              "%s, %" PRId64 " ms into the recording",
                              wordings[INCIDENT_TIMELINE_CAP].message,
                              (full_ns - collector->spool->epoch_ns) / 1000000);
}

static bool incidents_collect(Collector *collector, const SpoolIncident *incidents) {
    bool ok = true;
    for (int i = 0; ok && i < INCIDENTS; i++)
        ok = i == INCIDENT_TIMELINE_CAP
                 ? timeline_end_warn(collector, ACQUIRE(incidents[i].count))
                 : warn_about(collector, wordings[i].code, ACQUIRE(incidents[i].count),
                              wordings[i].message, ACQUIRE(incidents[i].first));
    return ok;
}

static bool custom_collect(Collector *collector) {
    enum { MOST_WARNINGS = 4096 }; /* only a damaged list is longer */
    Profile *profile = collector->profile;
    const SpoolWarning *warning =
        collector_at(collector, ACQUIRE(collector->spool->warnings), sizeof *warning);
    for (int seen = 0; warning && seen < MOST_WARNINGS; seen++) {
        NameId code = collector_name(collector, warning->code);
        NameId message = collector_name(collector, warning->message);
        if (code == NAME_NONE || message == NAME_NONE ||
            !profile_warn(profile, profile_text(profile, code), LOAD(warning->count), "%s",
                          profile_text(profile, message)))
            return false;
        warning = collector_at(collector, warning->next, sizeof *warning);
    }
    return true;
}

static bool open_scopes_collect(Collector *collector) {
    const char *message = collector->source->running && !LOAD(collector->spool->ended)
                              ? "scope still open, counted up to now"
                              : "scope still open when recording ended, counted up to then";
    uint64_t count = 0;
    const SpoolName *innermost = NULL;
    for (uint32_t i = 0; i < collector->count; i++) {
        if (collector->readings[i].node && collector->readings[i].open) {
            count++;
            innermost = collector->readings[i].node->name;
        }
    }
    return warn_about(collector, "open_scope", count, message, innermost);
}

bool warnings_collect(Collector *collector) {
    Profile *profile = collector->profile;
    uint64_t begun = 0, ended = 0, sharing = 0;
    bool ok = open_scopes_collect(collector) && custom_collect(collector) &&
              incidents_collect(collector, collector->spool->incidents);
    VEC_EACH (tree, &collector->trees) {
        ok = ok && incidents_collect(collector, (*tree)->incidents);
        begun += LOAD((*tree)->async_begun);
        ended += LOAD((*tree)->async_ended);
        sharing += LOAD((*tree)->users) > 1 ? LOAD((*tree)->users) : 0;
    }
    return ok &&
           profile_warn(profile, "open_async", begun - min_u64(begun, ended),
                        "async span that had not ended, left out") &&
           profile_warn(profile, "thread_cap", sharing,
                        "thread past --max-threads, counted in [other threads]") &&
           profile_warn(profile, "spool_damaged", collector->damaged,
                        "part of the recording that the program had overwritten, left out");
}
