/* The options of a comparison, and sorting its inputs into runs. */
#include "request/diff.h"

#include <string.h>

#include "base/decimal.h"
#include "base/os/folder.h"
#include "base/os/input.h"
#include "import/import.h"
#include "request/diff_page.h"
#include "view/analysis/allocations.h"
#include "view/window.h"

static bool set_fail_above(void *field, const char *value, Error *error) {
    Gate *gate = field;
    const char *rest = decimal_parse(value, 4, &gate->threshold);
    gate->armed = true;
    return (rest && !rest[*rest == '%']) || error_set(error, "expected a percentage, such as 5%%");
}

static bool set_view(void *field, const char *value, Error *error) {
    return option_choice(value, "ops|tree|kernels", error) >= 0 && option_text(field, value, error);
}

static bool set_columns(void *field, const char *value, Error *error) {
    return option_choice(value, "on-cpu", error) >= 0 && options_add_columns(field, value, error);
}

const Option diff_options[] = {
    {"fail-above", "PERCENT",
     "Exit 3 if the self time of a row, or of all together, grew by more than\n"
     "this. Noise and tiny rows do not count",
     OPTION_FIELD(DiffRequest, gate, set_fail_above), .common = true},
    {"view", "ops|tree|kernels", "Match rows by name (default), by call path, or by kernel",
     OPTION_FIELD(DiffRequest, options.view, set_view), .common = true},
    {"columns", "on-cpu",
     "Judge the scopes' sampled time on a CPU, which the machine's load\n"
     "hardly changes, in place of their elapsed time",
     OPTION_FIELD(DiffRequest, options, set_columns), .common = true},
    {"sort", "KEY",
     "Largest first by a JSON field, such as calls_change (default: the size\n"
     "of the change in self time)",
     OPTION_FIELD(DiffRequest, options.sort, option_text)},
    {"output", "FILE", "Write to FILE, in the format of its extension unless --format is given",
     OPTION_FIELD(DiffRequest, output, option_text), .letter = 'o', .common = true},
    {"strict", NULL, "Exit 1 if there is any warning",
     OPTION_FIELD(DiffRequest, strict, option_flag)},
    {0},
};

bool diff_resolve(DiffRequest *request, Error *error) {
    ReportOptions *options = &request->options;
    if (!report_resolve(options, error))
        return false;
    return option_choice(options->format, "table|markdown|json|csv|xml|html", error) >= 0 ||
           error_set(error, "--format '%s': %s", options->format, error->message);
}

typedef struct RankFiles {
    int32_t rank;
    size_t count;
} RankFiles;

typedef struct SideReader {
    DiffRequest *request;
    Side side;
    const char *path;
    size_t first_run; /* the side's runs before this path */
    size_t run; /* that every file belongs to; or SIZE_MAX, and a rank's Nth file is of run N */
    VEC(RankFiles) ranks;
} SideReader;

/* SIZE_MAX when memory runs out. */
static size_t run_of(SideReader *reader, const Profile *profile) {
    int32_t rank = RANK_NONE;
    VEC_EACH (process, &profile->processes)
        if (process->rank != RANK_NONE && (rank == RANK_NONE || process->rank < rank))
            rank = process->rank;
    VEC_EACH (known, &reader->ranks)
        if (known->rank == rank)
            return known->count++;
    return vec_push(&reader->ranks, (RankFiles){rank, 1}) ? 0 : SIZE_MAX;
}

static bool is_page(const DiffRequest *request) {
    return strcmp(request->options.format, "html") == 0;
}

/* False when memory runs out. */
static bool comparisons_add(DiffRequest *request, Side side, size_t run, const Profile *profile) {
    if (!comparison_add(&request->comparison, side, run, profile, &request->options))
        return false;
    if (!is_page(request) || strcmp(request->options.view, "tree") == 0)
        return true;
    ReportOptions by_path = request->options;
    by_path.view = "tree";
    return comparison_add(&request->paths, side, run, profile, &by_path);
}

static bool profile_take(void *context, const Profile *profile, Error *error) {
    SideReader *reader = context;
    Report report = {.options = &reader->request->options, .profile = profile};
    size_t run = reader->run == SIZE_MAX ? run_of(reader, profile) : reader->run;
    bool ok =
        report_focus(&report, error) || error_set(error, "%s: %s", reader->path, error->message);
    if (ok && allocations_are_shown(report.profile, report.options))
        ok = error_set(
            error,
            "%s: diff compares times, not who holds memory; report --view allocations shows that",
            reader->path);
    if (ok && (run == SIZE_MAX || !comparisons_add(reader->request, reader->side,
                                                   reader->first_run + run, report.profile)))
        ok = error_memory(error);
    if (ok && report.sampled &&
        !comparison_add_warnings(&reader->request->comparison, reader->side, report.sampled))
        ok = error_memory(error);
    report_free(&report);
    return ok;
}

static bool files_read(SideReader *reader, const char *path, size_t run, Error *error) {
    ImportOptions options = {.events = window_given(&reader->request->options),
                             .progress = reader->request->progress,
                             .output = reader->request->output,
                             .context = reader};
    reader->path = path;
    reader->run = run;
    return import_each(path, &options, profile_take, error);
}

/* In a folder that holds only folders, each of those is one run. */
static bool side_read(SideReader *reader, const char *path, Error *error) {
    Listing listing = {0};
    bool nested = strcmp(path, "-") != 0 && folder_list(path, "*", &listing) && listing.paths.count;
    VEC_EACH (inner, &listing.paths)
        nested &= path_facts(*inner).is_folder;
    bool ok = nested || files_read(reader, path, SIZE_MAX, error);
    for (size_t run = 0; ok && nested && run < listing.paths.count; run++)
        ok = files_read(reader, listing.paths.items[run], run, error);
    listing_free(&listing);
    return ok;
}

static SideReader side_reader(DiffRequest *request, Side side) {
    return (SideReader){
        .request = request, .side = side, .first_run = request->comparison.runs[side].count};
}

bool diff_add_path(DiffRequest *request, Side side, const char *path, Error *error) {
    Comparison *comparison = &request->comparison;
    SideReader reader = side_reader(request, side);
    bool ok = side_read(&reader, path, error);
    vec_free(&reader.ranks);
    if (!ok)
        return false;
    const RunFigures *runs = comparison->runs[side].items;
    uint64_t uneven = 0;
    for (size_t run = reader.first_run; run < comparison->runs[side].count; run++)
        uneven += runs[run].files != runs[reader.first_run].files;
    return profile_warn(comparison->notes, "uneven_runs", uneven,
                        "a run in %s has another number of files than the first, so a rank may "
                        "be missing",
                        path) ||
           error_memory(error);
}

bool diff_add_profile(DiffRequest *request, Side side, const Profile *profile, Error *error) {
    SideReader reader = side_reader(request, side);
    reader.path = side == SIDE_BEFORE ? "the profile before" : "the profile after";
    return profile_take(&reader, profile, error);
}

bool diff_report(DiffRequest *request, Report *report, Error *error) {
    *report = (Report){.options = &request->options,
                       .write = is_page(request) ? diff_write_page : NULL,
                       .context = request};
    return diff_build(&request->comparison, &request->options, &request->gate, &report->table,
                      error);
}

void diff_free(DiffRequest *request) {
    comparison_free(&request->comparison);
    comparison_free(&request->paths);
}
