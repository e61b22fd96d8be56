/* Recording options: their table, their parsing and their defaults. */
#include "session/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/cuda/counters/counter_set.h"

#define FIELD(name) offsetof(sctab_options, name)

const RecordOption record_options[] = {
    {"timeline", "SCOPETAB_TIMELINE", NULL, RECORD_FLAG, SCTAB_TIMELINE,
     "Also keep each event, for steps, windows, the gpu view and exports"},
    {"no-statistics", "SCOPETAB_NO_STATISTICS", NULL, RECORD_FLAG, SCTAB_NO_STATISTICS,
     "Keep no min, max, deviation or percentiles"},
    {"counters", "SCOPETAB_COUNTERS", "LIST", RECORD_TEXT, FIELD(counters),
     "GPU counters, or the presets flops, memory, occupancy and roofline"},
    {"counter-kernels", "SCOPETAB_COUNTER_KERNELS", "PATTERN", RECORD_TEXT, FIELD(counter_kernels),
     "Measure counters only for kernels whose names match"},
    {"counter-launches", "SCOPETAB_COUNTER_LAUNCHES", "N", RECORD_COUNT64, FIELD(counter_launches),
     "Measure counters for at most N launches"},
    {"max-paths", "SCOPETAB_MAX_PATHS", "N", RECORD_COUNT32, FIELD(max_paths),
     "Call paths a process, past which calls go to [overflow] (262144)"},
    {"max-names", "SCOPETAB_MAX_NAMES", "N", RECORD_COUNT32, FIELD(max_names),
     "Distinct names a process, likewise (65536)"},
    {"max-depth", "SCOPETAB_MAX_DEPTH", "N", RECORD_COUNT32, FIELD(max_depth),
     "Levels of nesting, likewise (1024)"},
    {"max-threads", "SCOPETAB_MAX_THREADS", "N", RECORD_COUNT32, FIELD(max_threads),
     "Threads that keep a tree of their own after they exit (256)"},
    {"max-timeline", "SCOPETAB_MAX_TIMELINE", "BYTES", RECORD_COUNT64, FIELD(max_timeline_bytes),
     "Room for events in a process, with K, M or G (256M)"},
    {NULL, NULL, NULL, RECORD_FLAG, 0, NULL},
};

static bool count_parse(const char *text, uint64_t most, uint64_t *count) {
    static const char units[] = "KMG";
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, *end & ~0x20) : NULL;
    unsigned shift = unit && *unit ? 10 * (unsigned)(unit - units + 1) : 0;
    bool ok = *text >= '0' && *text <= '9' && !errno && !end[shift != 0] && *count &&
              *count <= most >> shift;
    *count <<= shift;
    return ok;
}

bool record_option_set(sctab_options *options, const RecordOption *option, const char *text,
                       Error *error) {
    if (option->value == RECORD_FLAG) {
        if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
            return error_set(error, "'%s' is not 0 or 1", text);
        options->flags |= *text == '1' ? option->place : 0;
        return true;
    }
    void *field = (char *)options + option->place;
    uint64_t count = 0, most = option->value == RECORD_COUNT32 ? UINT32_MAX : INT64_MAX;
    if (option->value == RECORD_TEXT)
        *(const char **)field = text;
    else if (!count_parse(text, most, &count))
        return error_set(error, "'%s' is not a whole number from 1 to %llu", text,
                         (unsigned long long)most);
    else if (option->value == RECORD_COUNT32)
        *(uint32_t *)field = (uint32_t)count;
    else
        *(uint64_t *)field = count;
    return true;
}

static bool option_is_set(const sctab_options *options, const RecordOption *option) {
    const void *field = option->value == RECORD_FLAG ? NULL : (const char *)options + option->place;
    return field && (option->value == RECORD_TEXT      ? *(const char *const *)field != NULL
                     : option->value == RECORD_COUNT32 ? *(const uint32_t *)field != 0
                                                       : *(const uint64_t *)field != 0);
}

bool record_options_inherit(sctab_options *options, Error *error) {
    for (const RecordOption *option = record_options; option->flag; option++) {
        const char *text = secure_getenv(option->variable);
        if (text && *text && !option_is_set(options, option) &&
            !record_option_set(options, option, text, error))
            return error_set(error, "%s: %s", option->variable, error->message);
    }
    return true;
}

bool record_options_settle(const sctab_options *options, RecordingSettings *settings,
                           Error *error) {
    /* Each path may get an overflow node as well, and node numbers must fit an event. */
    const uint32_t most_paths = 1U << (SPOOL_NODE_BITS - 1);
    const uint64_t most_timeline_bytes = UINT64_C(16) << 30;
    if (options->flags &
        ~(uint32_t)(SCTAB_TIMELINE | SCTAB_CUDA | SCTAB_NO_STATISTICS | SCTAB_NO_MEMORY))
        return error_set(error, "the flags 0x%x hold one that this release does not know",
                         options->flags);
    if (options->max_paths > most_paths || options->max_names > most_paths)
        return error_set(error, "the caps on paths and names can be at most %u", most_paths);
    if (options->max_timeline_bytes > most_timeline_bytes)
        return error_set(error, "the cap on the timeline can be at most 16G");
    if (options->counters && !counter_set_add(&(CounterSet){0}, NULL, options->counters, error))
        return false;
    bool timeline = options->flags & SCTAB_TIMELINE;
    uint64_t timeline_bytes = options->max_timeline_bytes ? options->max_timeline_bytes : 256 << 20;
    settings->limits = (SpoolLimits){.paths = options->max_paths ? options->max_paths : 262144,
                                     .names = options->max_names ? options->max_names : 65536,
                                     .depth = options->max_depth ? options->max_depth : 1024,
                                     .threads = options->max_threads ? options->max_threads : 256,
                                     .timeline_bytes = timeline ? timeline_bytes : 0};
    settings->mode = (timeline ? MODE_TIMELINE : 0) |
                     (options->flags & SCTAB_NO_STATISTICS ? MODE_NO_STATISTICS : 0);
    settings->memory = !(options->flags & SCTAB_NO_MEMORY);
    return true;
}
