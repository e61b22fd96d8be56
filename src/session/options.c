/* Recording options: their table, their parsing and their defaults. */
#include "session/options.h"

#include "base/duration.h"
#include "source/source.h"
#include "source/variables.h"

#define FIELD(field, setter) OPTION_FIELD(sctab_options, field, setter)

/* A variable that is 0 does not clear what the program asked for itself. */
static bool flag_add(sctab_options *options, const char *value, uint32_t flag) {
    options->flags |= *value == '1' ? flag : 0;
    return true;
}

static bool set_timeline(void *target, const char *value, Error *error) {
    (void)error;
    return flag_add(target, value, SCTAB_TIMELINE);
}

static bool set_no_statistics(void *target, const char *value, Error *error) {
    (void)error;
    return flag_add(target, value, SCTAB_NO_STATISTICS);
}

static bool set_whole_graphs(void *target, const char *value, Error *error) {
    (void)error;
    return flag_add(target, value, SCTAB_WHOLE_GRAPHS);
}

static bool set_graph_owner(void *target, const char *value, Error *error) {
    int choice = option_choice(value, "launch|capture", error);
    return choice >= 0 && flag_add(target, choice ? "1" : "0", SCTAB_GRAPH_OWNER_CAPTURE);
}

static bool set_shapes(void *target, const char *value, Error *error) {
    (void)error;
    return flag_add(target, value, SCTAB_SHAPES);
}

static bool set_modules(void *target, const char *value, Error *error) {
    (void)error;
    return flag_add(target, value, SCTAB_MODULES);
}

static bool set_python_calls(void *target, const char *value, Error *error) {
    (void)error;
    return flag_add(target, value, SCTAB_PYTHON_CALLS);
}

const Option record_options[] = {
    {"timeline", NULL, "Also keep each event, for steps, windows, the gpu view and exports",
     .set = set_timeline, .variable = "SCOPETAB_TIMELINE", .common = true},
    {"keep-last", "TIME",
     "Like --timeline, but keep the latest events in place of the first, as\n"
     "in 60s; --max-timeline still bounds their memory",
     FIELD(keep_last_ns, option_duration), .variable = "SCOPETAB_KEEP_LAST"},
    {"shapes", NULL, "Record the input shapes and types of PyTorch's operators", .set = set_shapes,
     .variable = "SCOPETAB_SHAPES", .common = true},
    {"modules", NULL, "Record each call of an nn.Module, under its path in the model",
     .set = set_modules, .variable = "SCOPETAB_MODULES", .common = true},
    {"python-calls", NULL, "Record each call of a Python function", .set = set_python_calls,
     .variable = PYTHON_CALLS_VARIABLE, .common = true},
    {"no-statistics", NULL, "Keep no min, max, deviation or percentiles", .set = set_no_statistics,
     .variable = "SCOPETAB_NO_STATISTICS"},
    {"whole-graphs", NULL, "Time each launch of a CUDA graph as one row, which costs less",
     .set = set_whole_graphs, .variable = "SCOPETAB_WHOLE_GRAPHS"},
    {"graph-owner", "WHO",
     "Who gets a CUDA graph's kernels: launch, the scope that launched it\n"
     "(the default); or capture, the captured operators, under that scope",
     .set = set_graph_owner, .variable = "SCOPETAB_GRAPH_OWNER"},
    {"device-every", "N", "Trace CUDA work in only one step of N, which costs less",
     FIELD(device_every, option_size64), .variable = "SCOPETAB_DEVICE_EVERY"},
    {"counters", "LIST", "GPU counters, or the presets flops, memory, occupancy and roofline",
     FIELD(counters, option_text), .variable = "SCOPETAB_COUNTERS"},
    {"counter-kernels", "PATTERN", "Measure counters only for kernels whose names match",
     FIELD(counter_kernels, option_text), .variable = "SCOPETAB_COUNTER_KERNELS"},
    {"counter-launches", "N", "Measure counters for at most N launches",
     FIELD(counter_launches, option_size64), .variable = "SCOPETAB_COUNTER_LAUNCHES"},
    {"max-paths", "N", "Call paths a process, past which calls go to [overflow] (262144)",
     FIELD(max_paths, option_size32), .variable = "SCOPETAB_MAX_PATHS"},
    {"max-names", "N", "Distinct names a process, likewise (65536)",
     FIELD(max_names, option_size32), .variable = "SCOPETAB_MAX_NAMES"},
    {"max-depth", "N", "Levels of nesting, likewise (1024)", FIELD(max_depth, option_size32),
     .variable = "SCOPETAB_MAX_DEPTH"},
    {"max-threads", "N", "Threads that keep a tree of their own after they exit (256)",
     FIELD(max_threads, option_size32), .variable = "SCOPETAB_MAX_THREADS"},
    {"max-timeline", "BYTES", "Room for events in a process, with K, M or G (256M)",
     FIELD(max_timeline_bytes, option_size64), .variable = "SCOPETAB_MAX_TIMELINE"},
    {0},
};

bool record_options_inherit(sctab_options *options, Error *error) {
    options->flags |= (variable_is_set(TORCH_VARIABLE) ? SCTAB_TORCH : 0) |
                      (variable_is_set(TENSORS_VARIABLE) ? SCTAB_TENSORS : 0);
    return options_from_environment(record_options, options, error);
}

bool record_options_settle(const sctab_options *options, RecordingSettings *settings,
                           Error *error) {
    /* Each path may get an overflow node as well, and node numbers must fit an event. */
    const uint32_t most_paths = 1U << (SPOOL_NODE_BITS - 1);
    const uint64_t most_timeline_bytes = UINT64_C(16) << 30;
    if (options->flags &
        ~(uint32_t)(SCTAB_TIMELINE | SCTAB_CUDA | SCTAB_NO_STATISTICS | SCTAB_NO_MEMORY |
                    SCTAB_TORCH | SCTAB_SHAPES | SCTAB_MODULES | SCTAB_PYTHON_CALLS |
                    SCTAB_TENSORS | SCTAB_WHOLE_GRAPHS | SCTAB_GRAPH_OWNER_CAPTURE))
        return error_set(error, "the flags 0x%x hold one that this release does not know",
                         options->flags);
    if (options->flags & SCTAB_WHOLE_GRAPHS && options->flags & SCTAB_GRAPH_OWNER_CAPTURE)
        return error_set(
            error,
            "--graph-owner capture needs the time of each node, which --whole-graphs leaves out");
    if (options->max_paths > most_paths || options->max_names > most_paths)
        return error_set(error, "the caps on paths and names can be at most %u", most_paths);
    if (options->max_timeline_bytes > most_timeline_bytes)
        return error_set(error, "the cap on the timeline can be at most 16G");
    if (!sources_check(options, error))
        return false;
    bool timeline = options->flags & SCTAB_TIMELINE || options->keep_last_ns;
    uint64_t timeline_bytes = options->max_timeline_bytes ? options->max_timeline_bytes : 256 << 20;
    settings->limits = (SpoolLimits){.paths = options->max_paths ? options->max_paths : 262144,
                                     .names = options->max_names ? options->max_names : 65536,
                                     .depth = options->max_depth ? options->max_depth : 1024,
                                     .threads = options->max_threads ? options->max_threads : 256,
                                     .timeline_bytes = timeline ? timeline_bytes : 0,
                                     .keep_last_ns = options->keep_last_ns};
    settings->mode = (timeline ? MODE_TIMELINE : 0) |
                     (options->flags & SCTAB_NO_STATISTICS ? MODE_NO_STATISTICS : 0);
    settings->memory = !(options->flags & SCTAB_NO_MEMORY);
    return true;
}
