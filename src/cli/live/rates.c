/* Building a view of the recent time, and adding what only a running job has. */
#include "cli/live/rates.h"

#include <string.h>

#include "view/arrange.h"
#include "view/samples.h"

static const Column rate_column = {"calls_per_second", "Calls/s", COLUMN_REAL, COLUMN_SI};

static const Profile *source_profile(const Profile *profile, RowSource source) {
    return source == ROWS_OF_SCOPES
               ? profile
               : profile->stacks[source == ROWS_OF_CPU ? STACKS_CPU : STACKS_WAIT];
}

bool source_has_rows(const Recent *recent, RowSource source) {
    return profile_has_rows(source_profile(recent_whole(recent), source));
}

RowSource source_choose(const Recent *recent, const ReportOptions *options) {
    Error unused;
    unsigned flags = view_find(options->view, &unused)->flags;
    if (options->samples != SAMPLES_UNASKED)
        return options->samples == SAMPLES_CPU ? ROWS_OF_CPU : ROWS_OF_WAITS;
    bool only_samples =
        !source_has_rows(recent, ROWS_OF_SCOPES) && source_has_rows(recent, ROWS_OF_CPU);
    return flags & VIEW_NEEDS_SAMPLES || (only_samples && flags & VIEW_SHOWS_SAMPLES)
               ? ROWS_OF_CPU
               : ROWS_OF_SCOPES;
}

static Cell rate_cell(Cell calls, int64_t length_ns) {
    return calls.present && length_ns > 0
               ? cell_real((double)calls.integer * 1e9 / (double)length_ns)
               : (Cell){0};
}

/* The rate takes the place of the count for people, and stands before it for programs. */
static void rate_column_add(Table *table, int64_t length_ns) {
    size_t at = table_find_column(table, "calls"), count = table->columns.count;
    if (at == SIZE_MAX)
        return;
    table_add_column(table, rate_column);
    if (table->failed)
        return;
    Column *columns = table->columns.items;
    memmove(columns + at + 1, columns + at, (count - at) * sizeof *columns);
    columns[at] = rate_column;
    columns[at].flags |= columns[at + 1].flags & COLUMN_DATA_ONLY;
    columns[at + 1].flags |= COLUMN_DATA_ONLY;
    VEC_EACH (row, &table->rows) {
        Row *wider = arena_alloc(&table->arena, sizeof(Row) + (count + 1) * sizeof(Cell));
        table->failed |= !wider;
        if (!wider)
            return;
        memcpy(wider, *row, sizeof(Row) + at * sizeof(Cell));
        memcpy(wider->cells + at + 1, (*row)->cells + at, (count - at) * sizeof(Cell));
        wider->cells[at] = rate_cell((*row)->cells[at], length_ns);
        *row = wider;
    }
}

/* Makes room for the rate and the percentiles. An average would also mislead: a scope that stays
 * open has time, but no calls to divide it by. */
static void columns_demote(Table *table) {
    static const struct {
        const char *key;
        unsigned flag;
    } demoted[] = {
        {"cpu_total_percent", COLUMN_DATA_ONLY}, {"cpu_avg_ns", COLUMN_DATA_ONLY},
        {"device_avg_ns", COLUMN_DATA_ONLY},     {"self_cpu_ns", COLUMN_MINOR},
        {"self_device_ns", COLUMN_MINOR},
    };
    for (size_t i = 0; i < COUNT_OF(demoted); i++) {
        size_t at = table_find_column(table, demoted[i].key);
        if (at != SIZE_MAX)
            table->columns.items[at].flags |= demoted[i].flag;
    }
}

static void pace_add(Table *table, const Recent *recent) {
    Pace pace;
    table->failed |= !pace_find(recent, &pace);
    table_add_total(table, (Column){"interval_ns", "Interval", COLUMN_TIME, COLUMN_DATA_ONLY},
                    cell_integer(recent->length_ns));
    if (table->failed)
        return;
    if (pace.has_steps)
        table_add_total(table, (Column){"steps", "Steps", COLUMN_COUNT, 0},
                        cell_integer((int64_t)pace.steps));
    if (pace.steps)
        table_add_total(table, (Column){"step_ns", "Step time", COLUMN_TIME, 0},
                        cell_integer(pace.step_ns));
    if (pace.device_busy_ns >= 0)
        table_add_total(table, (Column){"gpu_busy_percent", "GPU busy", COLUMN_PERCENT, 0},
                        cell_percent(pace.device_busy_ns, recent->length_ns));
}

bool rates_build(Rates *rates, const Recent *recent, const ReportOptions *options, RowSource source,
                 Error *error) {
    static const SamplesChoice choices[] = {SAMPLES_UNASKED, SAMPLES_CPU, SAMPLES_WAIT};
    *rates = (Rates){.options = *options};
    ReportOptions *own = &rates->options;
    own->samples = choices[source];
    own->samples_follow = true;
    if (own->sort && sort_means(own->sort, &rate_column))
        own->sort = "calls";
    if (source == ROWS_OF_SCOPES && !own->percentile_count &&
        !(options_add_columns(own, "p50", error) && options_add_columns(own, "p99", error)))
        return false;
    /* What is open is a matter of the present moment, not of an interval. */
    bool of_now = strcmp(own->view, "open") == 0;
    Profile shown = *(of_now ? recent_whole(recent) : recent->profile);
    shown.warnings = recent->profile->warnings;
    /* In an interval in which no scope ran, a report would turn to the samples by itself. */
    if (source == ROWS_OF_SCOPES)
        memset(shown.stacks, 0, sizeof shown.stacks);
    if (!report_build(&rates->report, &shown, own, error))
        return false;
    rates->report.profile = rates->report.sampled = NULL; /* `shown` is about to go */
    Table *table = &rates->report.table;
    rate_column_add(table, recent->length_ns);
    columns_demote(table);
    pace_add(table, recent);
    return !table->failed || error_memory(error);
}
