/* The options of `scopetab run`, and the checks that come before the program starts. */
#include <string.h>
#include <sys/stat.h>

#include "base/duration.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/run/run.h"
#include "session/options.h"
#include "source/cuda/counters/counter_set.h"
#include "source/variables.h"
#include "write/report.h"

static bool set_include(void *target, const char *value, Error *error) {
    (void)target;
    return environment_add_pattern(true, value, error);
}

static bool set_exclude(void *target, const char *value, Error *error) {
    (void)target;
    return environment_add_pattern(false, value, error);
}

static const Option run_options[] = {
    {"output", "FILE",
     "Also save the profile. DIR/ gets one file a rank; among many ranks\n"
     "FILE becomes FILE.rank-N.sctab, and only rank 0 prints its table.\n"
     "FILE.html gets the HTML report instead",
     OPTION_FIELD(Run, output, option_text), .letter = 'o', .common = true},
    {"every", "TIME",
     "With -o DIR/, save each interval of this length, such as 60s, as a\nprofile of its own",
     OPTION_FIELD(Run, every.period_ns, option_duration)},
    {"quiet", NULL, "Print no table, only warnings", OPTION_FIELD(Run, quiet, option_flag),
     .letter = 'q', .common = true},
    {"strict", NULL, "Exit 1 if the program succeeded but there is any warning",
     OPTION_FIELD(Run, strict, option_flag)},
    {"memory", NULL, "Track malloc, free and PyTorch's tensors, and show the memory columns",
     OPTION_FIELD(Run, injection.memory, option_flag), .common = true},
    {"pid", "PID", "Sample a process that runs already, in place of starting a program",
     OPTION_FIELD(Run, sampled.pid, sampled_set_pid), .common = true},
    {"duration", "TIME", "With --pid, stop after this long, as in 10s",
     OPTION_FIELD(Run, sampled.duration_ns, option_duration), .common = true},
    {"sample-rate", "HZ", "Samples a second of CPU time, up to the kernel's tick rate (250)",
     OPTION_FIELD(Run, sampled.rate_hz, sampled_set_rate)},
    {"no-sample", NULL, "Take no samples; record only scopes",
     OPTION_FIELD(Run, sampled.off, option_flag)},
    {"include", "PATTERN",
     "Of the instrumented functions, record only those whose name fits,\n"
     "as in '^sqlite3|parse'; may be repeated",
     .set = set_include},
    {"exclude", "PATTERN", "Leave out those whose name fits; their time goes to their callers",
     .set = set_exclude},
    {"no-preload", NULL, "Leave LD_PRELOAD alone; instrumented functions then need -lscopetab",
     OPTION_FIELD(Run, injection.preload, option_flag_off)},
    {"no-cuda", NULL, "Leave CUDA alone, as when the program has its own profiler",
     OPTION_FIELD(Run, injection.cuda, option_flag_off)},
    {"no-torch", NULL, "Leave PyTorch alone: record no operators and no tensors",
     OPTION_FIELD(Run, no_torch, option_flag)},
    {0},
};

static const CommandLine command_line = {
    .command = "run",
    .usage = "Usage: scopetab run [OPTION...] -- PROGRAM [ARG...]\n"
             "       scopetab run [OPTION...] --pid PID [--duration TIME]\n\n"
             "Samples the program and its children, and records their PyTorch operators, scopes,\n"
             "NVTX ranges, CUDA work, and functions built with -finstrument-functions. Prints the\n"
             "table on standard error, however the program ends, and exits as it did.\n",
    .details =
        "Environment:\n"
        "  A program that links libscopetab also records without `run` if one of the first two "
        "is set.\n"
        "  SCOPETAB_OUTPUT=FILE     Save the profile at exit, as -o does\n"
        "  SCOPETAB_REPORT=OPTIONS  Print the table at exit; 1 for the default one\n"
        "  SCOPETAB_CUDA=1          With either, also time CUDA work\n"
        "  SCOPETAB_SPOOL_DIR=DIR   Where a recording lives meanwhile (/dev/shm)\n"
        "  --include, --exclude and those from --timeline to --max-timeline have variables "
        "too:\n"
        "  SCOPETAB_EXCLUDE=PATTERN, SCOPETAB_TIMELINE=1, SCOPETAB_MAX_DEPTH=64 and so on.\n",
    .epilogue = "Examples:\n"
                "  scopetab run -- ./app\n"
                "  scopetab run --timeline -o app.sctab --view tree -- ./app input.txt\n"
                "  mpirun -n 4 scopetab run -o out/ -- ./app\n",
    .own = run_options,
    .stop_at_operand = true,
    .records = true,
};

/* Operators are recorded unless --no-torch says otherwise, and tensors with them under --memory. */
static bool torch_request(const Run *run, uint32_t flags, Error *error) {
    if (run->no_torch && flags & (SCTAB_SHAPES | SCTAB_MODULES))
        return error_set(error,
                         "--shapes and --modules need PyTorch, which --no-torch leaves alone");
    if (!run->injection.preload && flags & (SCTAB_SHAPES | SCTAB_MODULES | SCTAB_PYTHON_CALLS))
        return error_set(error, "--shapes, --modules and --python-calls need LD_PRELOAD, which "
                                "--no-preload leaves alone");
    if (run->no_torch)
        return unsetenv(TORCH_VARIABLE) == 0 && unsetenv(TENSORS_VARIABLE) == 0;
    return (setenv(TORCH_VARIABLE, "1", 1) == 0 &&
            (!run->injection.memory || setenv(TENSORS_VARIABLE, "1", 1) == 0)) ||
           error_memory(error);
}

static bool every_check(const Run *run, Error *error) {
    enum { SHORTEST_NS = 10000000 };
    struct stat status;
    const char *output = run->output ? run->output : "";
    bool folder = stat(output, &status) == 0 ? S_ISDIR(status.st_mode)
                                             : *output && output[strlen(output) - 1] == '/';
    if (!folder)
        return error_set(error, "--every writes many files, so it needs a folder: -o DIR/");
    return run->every.period_ns >= SHORTEST_NS || error_set(error, "--every takes 10ms or more");
}

/* Whatever is wrong with the request is said before the program starts. */
static bool request_check(Run *run, Error *error) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    RecordingSettings settings;
    run->default_table = !run->report.view && !run->report.format && !run->report.pytorch;
    if (run->injection.memory)
        run->report.columns |= COLUMNS_MEMORY;
    run->report.fits_log = true;
    if (!run->report.width_given || run->report.width)
        cli_wrap_lines();
    run->page = run->report;
    run->page.format = "html";
    if (!report_resolve(&run->report, error) || !report_resolve(&run->page, error) ||
        !record_options_inherit(&options, error) ||
        !record_options_settle(&options, &settings, error) ||
        !torch_request(run, options.flags, error))
        return false;
    if (report_uses_events(&run->report) && setenv("SCOPETAB_TIMELINE", "1", 1) != 0)
        return error_memory(error);
    if (run->every.period_ns && !every_check(run, error))
        return false;
    if (run->injection.memory && !run->injection.preload)
        return error_set(error, "--memory needs LD_PRELOAD, which --no-preload leaves alone");
    if (options.counters && !run->injection.cuda)
        return error_set(error, "--counters needs CUDA, which --no-cuda turns off");
    if (!options.counters && (options.counter_kernels || options.counter_launches))
        return error_set(error, "--counter-kernels and --counter-launches need --counters");
    return !options.counters || counters_check(options.counters, error);
}

bool request_read(Run *run, int argc, char **argv, int *status) {
    *run = (Run){.injection = {.cuda = true, .preload = true}};
    int first = arguments_read(&command_line, argc, argv, run, &run->report, status);
    if (first < 0)
        return false;
    run->program = argv + first;
    Error error;
    bool ok = sampled_check(&run->sampled, &run->program, &error) && request_check(run, &error);
    if (!ok)
        *status = cli_usage("run", "%s", error.message);
    return ok;
}
