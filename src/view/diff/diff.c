/* Rows of changes, largest effect first, and a footer that says what regressed. */
#include "view/diff/diff.h"

#include <string.h>

#include "base/pattern.h"
#include "view/arrange.h"
#include "view/time_text.h"
#include "view/view.h"

enum { PATH_FRAMES = 32, NOTED_REGRESSIONS = 10 };

typedef enum Part { PART_BEFORE, PART_AFTER, PART_CHANGE, PART_PERCENT, PARTS } Part;

#define SHOWS(part) (1U << PART_##part)

/* In the order of the columns. `shown` and `minor` are sets of parts. */
static const struct {
    Figure figure;
    const char *key, *heading;
    ColumnType type;
    unsigned shown, minor;
} figures[FIGURES] = {
    {FIGURE_SELF_CPU, "self_cpu", "Self CPU", COLUMN_TIME,
     SHOWS(BEFORE) | SHOWS(AFTER) | SHOWS(CHANGE) | SHOWS(PERCENT), SHOWS(AFTER)},
    {FIGURE_CPU_TOTAL, "cpu_total", "CPU total", COLUMN_TIME, SHOWS(CHANGE), SHOWS(CHANGE)},
    {FIGURE_SELF_ON_CPU, "self_on_cpu", "Self on CPU", COLUMN_TIME,
     SHOWS(BEFORE) | SHOWS(AFTER) | SHOWS(CHANGE) | SHOWS(PERCENT), SHOWS(AFTER)},
    {FIGURE_ON_CPU_TOTAL, "on_cpu", "On CPU", COLUMN_TIME, SHOWS(CHANGE), SHOWS(CHANGE)},
    {FIGURE_SELF_DEVICE, "self_device", "Self CUDA", COLUMN_TIME,
     SHOWS(BEFORE) | SHOWS(CHANGE) | SHOWS(PERCENT), SHOWS(BEFORE)},
    {FIGURE_DEVICE_TOTAL, "device_total", "CUDA total", COLUMN_TIME, SHOWS(CHANGE), SHOWS(CHANGE)},
    {FIGURE_CPU_MEMORY, "cpu_mem", "CPU Mem", COLUMN_BYTES, SHOWS(CHANGE), SHOWS(CHANGE)},
    {FIGURE_CPU_ALLOCATED, "cpu_allocated", "CPU Alloc", COLUMN_BYTES, SHOWS(CHANGE),
     SHOWS(CHANGE)},
    {FIGURE_DEVICE_MEMORY, "device_mem", "CUDA Mem", COLUMN_BYTES, SHOWS(CHANGE), SHOWS(CHANGE)},
    {FIGURE_DEVICE_ALLOCATED, "device_allocated", "CUDA Alloc", COLUMN_BYTES, SHOWS(CHANGE),
     SHOWS(CHANGE)},
    {FIGURE_CALLS, "calls", "Calls", COLUMN_COUNT, SHOWS(CHANGE), 0},
};

static const char *const statuses[STATUSES] = {"same",   "small",  "noise", "moved",
                                               "faster", "slower", "new",   "gone"};

typedef struct Ranked {
    size_t row;
    int64_t self_ns, total_ns; /* the greater change of CPU and device time, in size */
} Ranked;

typedef struct Diff {
    const Comparison *comparison;
    const ReportOptions *options;
    Table *table;
    Change *changes;
    Verdict *verdicts;
    VEC(Ranked) order;
    bool by_path, has_on_cpu;
    Figure cpu_figure; /* the one that is judged: FIGURE_SELF_CPU or FIGURE_SELF_ON_CPU */
} Diff;

Figure diff_cpu_figure(const Comparison *comparison, const ReportOptions *options) {
    return options->measure_columns && !comparison->of_samples ? FIGURE_SELF_ON_CPU
                                                               : FIGURE_SELF_CPU;
}

const char *diff_status_name(Status status) {
    return statuses[status];
}

static const char *row_name(const Diff *diff, size_t row) {
    return profile_text(diff->comparison->notes, diff->comparison->rows.items[row].name);
}

/* A call path keeps its innermost frames, so that deep recursion does not square the output. */
static const char *row_label(const Diff *diff, size_t row) {
    const char *frames[PATH_FRAMES + 1];
    size_t count = 0, size_bytes = 1;
    for (; row != ROW_NONE && count <= PATH_FRAMES;
         row = diff->comparison->rows.items[row].parent) {
        frames[count] = count == PATH_FRAMES ? "..." : row_name(diff, row);
        size_bytes += strlen(frames[count++]) + 3;
    }
    if (count == 1)
        return frames[0];
    char *label = arena_alloc(&diff->table->arena, size_bytes);
    diff->table->failed |= !label;
    for (char *end = label; end && count--;)
        end = stpcpy(stpcpy(end, frames[count]), count ? " > " : "");
    return label ? label : "";
}

static bool figure_occurs(const Diff *diff, Figure figure) {
    for (size_t row = 0; row < diff->comparison->rows.count; row++)
        if (diff->changes[row].figures[SIDE_BEFORE][figure] ||
            diff->changes[row].figures[SIDE_AFTER][figure])
            return true;
    return false;
}

static bool is_on_cpu(Figure figure) {
    return figure == FIGURE_SELF_ON_CPU || figure == FIGURE_ON_CPU_TOTAL;
}

/* Of elapsed time and time on a CPU, people get the one that is judged. */
static bool figure_is_shown(const Diff *diff, Figure figure) {
    bool of_cpu = is_on_cpu(figure) || figure == FIGURE_SELF_CPU || figure == FIGURE_CPU_TOTAL;
    return (!of_cpu || is_on_cpu(figure) == is_on_cpu(diff->cpu_figure)) &&
           figure_occurs(diff, figure);
}

static const char *figure_heading(const Diff *diff, Figure figure) {
    if (diff->options->samples == SAMPLES_WAIT &&
        (figure == FIGURE_SELF_CPU || figure == FIGURE_CPU_TOTAL))
        return figure == FIGURE_SELF_CPU ? "Self wait" : "Wait total";
    size_t at = 0;
    while (figures[at].figure != figure)
        at++;
    return figures[at].heading;
}

static bool part_exists(const Diff *diff, size_t at, Part part) {
    if (is_on_cpu(figures[at].figure) && !diff->has_on_cpu)
        return false;
    return part < PART_PERCENT || figures[at].figure < JUDGED_FIGURES;
}

static Column part_column(const Diff *diff, size_t at, Part part, bool shown) {
    Table *table = diff->table;
    static const char *const keys[PARTS] = {"before", "after", "change", "change"};
    static const char *const headings[PARTS] = {"before", "after", "+/-", "+/- %"};
    ColumnType type = part == PART_PERCENT ? COLUMN_PERCENT : figures[at].type;
    const char *unit = type == COLUMN_TIME      ? "_ns"
                       : type == COLUMN_BYTES   ? "_bytes"
                       : type == COLUMN_PERCENT ? "_percent"
                                                : "";
    return (Column){
        table_text(table, "%s_%s%s", figures[at].key, keys[part], unit),
        table_text(table, "%s %s", figure_heading(diff, figures[at].figure), headings[part]), type,
        (shown ? 0 : COLUMN_DATA_ONLY) | (figures[at].minor >> part & 1 ? COLUMN_MINOR : 0) |
            (part == PART_CHANGE || part == PART_PERCENT ? COLUMN_SIGNED : 0)};
}

static Cell part_cell(const Change *change, Figure figure, Part part) {
    int64_t before = change->figures[SIDE_BEFORE][figure];
    switch (part) {
    case PART_CHANGE:
        return cell_integer(change_of(change, figure));
    case PART_PERCENT:
        return before ? cell_percent(change_of(change, figure), before) : (Cell){0};
    default:
        return cell_integer(change->figures[part == PART_AFTER][figure]);
    }
}

static void columns_add(Diff *diff) {
    Table *table = diff->table;
    if (diff->by_path)
        table_add_column(table, (Column){"path", "Call path", COLUMN_TEXT, 0});
    table_add_column(table,
                     (Column){"name", "Name", COLUMN_TEXT, diff->by_path ? COLUMN_DATA_ONLY : 0});
    table_add_column(table, (Column){"status", "Status", COLUMN_TEXT, 0});
    table_add_column(table, (Column){"regression", "Regression", COLUMN_FLAG, COLUMN_DATA_ONLY});
    for (size_t at = 0; at < FIGURES; at++) {
        bool occurs = figure_is_shown(diff, figures[at].figure);
        for (Part part = 0; part < PARTS && part_exists(diff, at, part); part++) {
            table_add_column(table,
                             part_column(diff, at, part, occurs && figures[at].shown >> part & 1));
            if (figures[at].figure < JUDGED_FIGURES)
                table_add_total(table, part_column(diff, at, part, false),
                                part_cell(&diff->changes[ROW_TOTAL], figures[at].figure, part));
        }
    }
}

static void row_add(Diff *diff, size_t row) {
    Row *made = table_add_row(diff->table);
    if (!made)
        return;
    Cell *cell = made->cells;
    if (diff->by_path)
        *cell++ = cell_text(row_label(diff, row));
    *cell++ = cell_text(row_name(diff, row));
    *cell++ = cell_text(statuses[diff->verdicts[row].status]);
    *cell++ = cell_integer(diff->verdicts[row].regression);
    for (size_t at = 0; at < FIGURES; at++)
        for (Part part = 0; part < PARTS && part_exists(diff, at, part); part++)
            *cell++ = part_cell(&diff->changes[row], figures[at].figure, part);
}

static int ranked_compare(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    if (a->self_ns != b->self_ns)
        return COMPARE(b->self_ns, a->self_ns);
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a->row, b->row);
}

static int64_t greater_change(const Change *change, Figure cpu, Figure device) {
    return max_i64(llabs(change_of(change, cpu)), llabs(change_of(change, device)));
}

/* A filter that finds a name in a call path takes the paths below it too. */
static bool rows_choose(Diff *diff) {
    const char *filter = diff->options->filter;
    diff->verdicts[ROW_TOTAL].chosen = !filter;
    for (size_t row = ROW_TOTAL + 1; row < diff->comparison->rows.count; row++) {
        const Change *change = &diff->changes[row];
        uint32_t parent = diff->comparison->rows.items[row].parent;
        diff->verdicts[row].chosen = !filter || pattern_occurs(filter, row_name(diff, row)) ||
                                     (parent != ROW_NONE && diff->verdicts[parent].chosen);
        if (diff->verdicts[row].chosen &&
            !vec_push(&diff->order,
                      (Ranked){row, greater_change(change, diff->cpu_figure, FIGURE_SELF_DEVICE),
                               greater_change(change, FIGURE_CPU_TOTAL, FIGURE_DEVICE_TOTAL)}))
            return false;
    }
    vec_sort(&diff->order, ranked_compare);
    return true;
}

/* Such as "Self CPU 10.000ms to 12.000ms, +20.00%". */
static const char *change_text(const Diff *diff, size_t row, Figure figure) {
    const Change *change = &diff->changes[row];
    int64_t before_ns = change->figures[SIDE_BEFORE][figure], change_ns = change_of(change, figure);
    NumberText percent = {""};
    if (before_ns)
        percent = decimal_fixed(divide_rounded((Int128)change_ns * 10000, before_ns), 2, "%");
    return table_text(diff->table, "%s %s to %s%s%s", figure_heading(diff, figure),
                      time_text(before_ns, diff->options->time_unit).text,
                      time_text(change->figures[SIDE_AFTER][figure], diff->options->time_unit).text,
                      !before_ns      ? ""
                      : change_ns > 0 ? ", +"
                                      : ", ",
                      percent.text);
}

/* Said where the sum gives another idea of the slowdown than the usual calls do. */
static const char *usual_text(const Diff *diff, size_t row, Figure figure) {
    const Estimate *estimates = diff->changes[row].estimates[figure];
    const double *whole_ns = estimates[ESTIMATOR_SUM].time_ns;
    const double *usual_ns = estimates[ESTIMATOR_USUAL].time_ns;
    if (whole_ns[SIDE_BEFORE] <= 0 || usual_ns[SIDE_BEFORE] <= 0)
        return "";
    double growth = usual_ns[SIDE_AFTER] / usual_ns[SIDE_BEFORE] - 1;
    if (growth < 0.01 || whole_ns[SIDE_AFTER] / whole_ns[SIDE_BEFORE] - 1 > growth / 2)
        return "";
    return table_text(diff->table, "; its usual calls take %s%% longer",
                      decimal_real(100 * growth, 'f', 0).text);
}

static void regressions_tell(Diff *diff, Gate *gate) {
    Table *table = diff->table;
    int64_t count = 0;
    for (size_t i = 0; i <= diff->order.count; i++) {
        size_t row = i < diff->order.count ? diff->order.items[i].row : ROW_TOTAL;
        if (!diff->verdicts[row].regression || count++ >= NOTED_REGRESSIONS)
            continue;
        const char *label = row == ROW_TOTAL ? "all rows together" : row_label(diff, row);
        table_add_note(table, "Regression in %s: %s%s.", label,
                       change_text(diff, row, diff->verdicts[row].figure),
                       usual_text(diff, row, diff->verdicts[row].figure));
        gate->found = gate->found ? table_text(table, "%s, %s", gate->found, label) : label;
    }
    if (count > NOTED_REGRESSIONS)
        table_add_note(table, "Further regressions: %s.",
                       decimal_fixed(count - NOTED_REGRESSIONS, 0, "").text);
    if (!count && !gate->doubt)
        table_add_note(table, "No regression above %s%%.",
                       decimal_real((double)gate->threshold / 1e4, 'g', 10).text);
    table_add_total(table, (Column){"regressions", "Regressions", COLUMN_COUNT, COLUMN_DATA_ONLY},
                    cell_integer(count));
}

static bool is_undecided(const Diff *diff, size_t row) {
    return diff->verdicts[row].status == STATUS_NOISE &&
           change_of(&diff->changes[row], diff->verdicts[row].figure) > 0;
}

/* With few runs, `noise` does not mean that a row is as fast as before, and the footer says so. */
static void doubt_tell(Diff *diff, Gate *gate, size_t runs) {
    size_t first = ROW_TOTAL, count = 0;
    VEC_EACH (ranked, &diff->order)
        if (is_undecided(diff, ranked->row) && !count++)
            first = ranked->row;
    count = runs >= RUNS_ENOUGH ? 0 : count ? count : is_undecided(diff, ROW_TOTAL);
    table_add_total(diff->table, (Column){"undecided", "Undecided", COLUMN_COUNT, COLUMN_DATA_ONLY},
                    cell_integer((int64_t)count));
    if (!count)
        return;
    gate->doubt = table_text(
        diff->table,
        "%s cannot tell whether %.200s%s regressed: a busy machine could explain the growth. "
        "Compare folders of five runs a side.",
        runs == SIDES ? "One run a side" : "So few runs",
        first == ROW_TOTAL ? "all rows together" : row_label(diff, first),
        count > 1 ? table_text(diff->table, " or %zu more row%s", count - 1, count > 2 ? "s" : "")
                  : "");
}

static void footer_add(Diff *diff, Gate *gate) {
    Table *table = diff->table;
    size_t before = diff->comparison->runs[SIDE_BEFORE].count;
    size_t after = diff->comparison->runs[SIDE_AFTER].count;
    table_add_total(table, (Column){"runs_before", "Runs", COLUMN_COUNT, COLUMN_DATA_ONLY},
                    cell_integer((int64_t)before));
    table_add_total(table, (Column){"runs_after", "Runs", COLUMN_COUNT, COLUMN_DATA_ONLY},
                    cell_integer((int64_t)after));
    doubt_tell(diff, gate, before + after);
    regressions_tell(diff, gate);
    if (gate->doubt)
        table_add_note(table, "%s", gate->doubt);
    for (Figure figure = 0; figure < JUDGED_FIGURES; figure++)
        if (figure_is_shown(diff, figure) && !diff->verdicts[ROW_TOTAL].regression)
            table_add_note(table, "All rows together: %s.", change_text(diff, ROW_TOTAL, figure));
    if (before + after > SIDES)
        table_add_note(table, "Figures are medians. Runs: %zu before, %zu after.", before, after);
    if (diff->comparison->of_samples || diff->cpu_figure == FIGURE_SELF_ON_CPU)
        table_add_note(
            table, "These times are sampled, so a change within the error of sampling is noise.");
}

/* After --device-every, CUDA times compare only between runs that traced as many steps. */
static bool coverage_check(const Diff *diff, const Gate *gate, Error *error) {
    static const char reason[] = "the runs traced CUDA work in different numbers of steps "
                                 "(--device-every), so their CUDA times do not compare";
    const RunFigures *first = diff->comparison->runs[SIDE_BEFORE].items;
    bool alike = true;
    for (Side side = 0; first && side < SIDES; side++)
        VEC_EACH (run, &diff->comparison->runs[side])
            alike &= run->traced_steps == first->traced_steps &&
                     !run->untraced_steps == !first->untraced_steps;
    if (alike && first && first->untraced_steps)
        table_add_note(diff->table,
                       "CUDA times cover only the %s traced steps of each run (--device-every).",
                       decimal_fixed((int64_t)first->traced_steps, 0, "").text);
    if (!alike && gate->armed)
        return error_set(error, "--fail-above cannot judge: %s", reason);
    return alike ||
           vec_push(&diff->table->warnings, (TableWarning){"device_coverage", reason, 1}) ||
           error_memory(error);
}

/* A guard that compared nothing must not pass. */
static bool gate_check(const Diff *diff, Error *error) {
    for (Side side = 0; side < SIDES; side++) {
        bool any = false;
        VEC_EACH (ranked, &diff->order)
            any |= diff->changes[ranked->row].present[side];
        if (!any)
            return error_set(error, "--fail-above has nothing to judge: %s has no rows%s",
                             side == SIDE_BEFORE ? "BEFORE" : "AFTER",
                             diff->options->filter ? " that --filter keeps" : "");
    }
    return true;
}

static bool table_fill(Diff *diff, Gate *gate, Error *error) {
    ReportOptions arranging = *diff->options;
    arranging.filter = NULL;
    verdicts_give(diff->verdicts, diff->comparison, diff->changes, gate->threshold,
                  diff->cpu_figure);
    columns_add(diff);
    size_t made = arranging.limit && !arranging.sort ? min_u64(arranging.limit, diff->order.count)
                                                     : diff->order.count;
    for (size_t i = 0; i < made; i++)
        row_add(diff, diff->order.items[i].row);
    diff->table->hidden_rows = diff->order.count - made;
    footer_add(diff, gate);
    return diff->table->failed ? error_memory(error)
                               : table_arrange(diff->table, &arranging, error);
}

static bool inputs_check(const Diff *diff, Error *error) {
    if (diff->comparison->of_samples && diff->comparison->of_scopes)
        return error_set(error, "some of the runs have scopes and others only samples; --samples "
                                "cpu compares the samples of all");
    if (diff->cpu_figure == FIGURE_SELF_ON_CPU && !diff->has_on_cpu)
        return error_set(error, "--columns on-cpu: a run has no time on a CPU. That needs the "
                                "samples of `scopetab run`, which cannot be cut to steps or times");
    return true;
}

bool diff_build(const Comparison *comparison, const ReportOptions *options, Gate *gate,
                Table *table, Error *error) {
    Diff diff = {.comparison = comparison,
                 .options = options,
                 .table = table,
                 .verdicts = calloc(comparison->rows.count, sizeof(Verdict)),
                 .by_path = strcmp(options->view, "tree") == 0,
                 .has_on_cpu = comparison_has_on_cpu(comparison),
                 .cpu_figure = diff_cpu_figure(comparison, options)};
    diff.changes = changes_measure(comparison);
    table->view = "diff";
    table_add_warnings(table, comparison->notes);
    bool ok = ((diff.changes && diff.verdicts && rows_choose(&diff)) || error_memory(error)) &&
              inputs_check(&diff, error) && coverage_check(&diff, gate, error) &&
              (!gate->armed || gate_check(&diff, error)) && table_fill(&diff, gate, error);
    free(diff.changes);
    free(diff.verdicts);
    vec_free(&diff.order);
    return ok;
}
