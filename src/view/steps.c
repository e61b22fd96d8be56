/* The steps view: one row a step, with outliers marked and the name that made a slow one slow. */
#include <inttypes.h>

#include "analyse/activity.h"
#include "analyse/calls.h"
#include "view/select.h"
#include "view/view.h"

enum { NOTED_OUTLIERS = 10 };

typedef struct StepFigures {
    int64_t device_ns;
    int64_t excess_ns; /* of `cause`: its self time, over its mean in steps that are no outliers */
    NameId cause;
} StepFigures;

/* A call that lies within one step. */
typedef struct StepCall {
    uint32_t process;
    NameId name;
    size_t step;
    int64_t self_ns;
} StepCall;

typedef VEC(StepCall) StepCalls;

static int call_compare(const void *left, const void *right) {
    const StepCall *a = left, *b = right;
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->step, b->step);
}

static bool calls_collect(StepCalls *calls, const Profile *profile, const StepTimes *steps) {
    VEC_EACH (span, &profile->timeline.spans) {
        uint32_t process = node_process(profile, span->node);
        size_t step = steps_find(steps, process, span->start_ns);
        if (span->self_ns > 0 && step != SIZE_MAX &&
            span_time(span).end_ns <= step_time(&steps->items[step].event).end_ns &&
            !vec_push(calls, (StepCall){process, profile->nodes.items[span->node].key.name, step,
                                        span->self_ns}))
            return false;
    }
    vec_sort(calls, call_compare);
    return true;
}

/* The calls are those of one name in one process. */
static void name_weigh(const StepCall *calls, size_t count, const StepTimes *steps,
                       int64_t usual_steps, StepFigures *figures) {
    int64_t usual_ns = 0, sum_ns = 0;
    for (size_t i = 0; i < count; i++)
        if (!steps->items[calls[i].step].outlier)
            usual_ns = add_i64(usual_ns, calls[i].self_ns);
    usual_ns /= max_i64(usual_steps, 1);
    for (size_t i = 0; i < count; i++) {
        StepFigures *step = &figures[calls[i].step];
        sum_ns = add_i64(i && calls[i - 1].step == calls[i].step ? sum_ns : 0, calls[i].self_ns);
        if (steps->items[calls[i].step].outlier > 0 && sum_ns - usual_ns > step->excess_ns) {
            step->excess_ns = sum_ns - usual_ns;
            step->cause = calls[i].name;
        }
    }
}

static bool causes_find(const Profile *profile, const StepTimes *steps, StepFigures *figures) {
    StepCalls calls = {0};
    int64_t *usual_steps = calloc(profile->processes.count + 1, sizeof *usual_steps);
    bool ok = usual_steps && calls_collect(&calls, profile, steps);
    for (size_t i = 0; ok && i < steps->count; i++)
        usual_steps[steps->items[i].event.process] += !steps->items[i].outlier;
    for (size_t first = 0, end = 0; ok && first < calls.count; first = end) {
        const StepCall *call = &calls.items[first];
        while (end < calls.count && calls.items[end].process == call->process &&
               calls.items[end].name == call->name)
            end++;
        name_weigh(call, end - first, steps, usual_steps[call->process], figures);
    }
    free(usual_steps);
    vec_free(&calls);
    return ok;
}

enum {
    NAME,
    STEP,
    RANK,
    PID,
    START,
    DURATION,
    CHANGE,
    DEVICE,
    OUTLIER,
    VERDICT,
    CAUSE,
    EXCESS,
    COLUMNS
};

static void columns_add(Table *table, const Profile *profile) {
    const Column columns[COLUMNS] = {
        [NAME] = {"name", "Name", COLUMN_TEXT, 0},
        [STEP] = {"step", "Step", COLUMN_COUNT, COLUMN_DATA_ONLY},
        [RANK] = {"rank", "Rank", COLUMN_COUNT, COLUMN_DATA_ONLY},
        [PID] = {"pid", "Process", COLUMN_COUNT, COLUMN_DATA_ONLY},
        [START] = {"start_ns", "Start", COLUMN_TIME, 0},
        [DURATION] = {"duration_ns", "Duration", COLUMN_TIME, 0},
        [CHANGE] = {"over_median_percent", "Over median", COLUMN_PERCENT, COLUMN_SIGNED},
        [DEVICE] = {"device_total_ns", "CUDA total", COLUMN_TIME,
                    profile->timeline.work.count ? 0 : COLUMN_DATA_ONLY},
        [OUTLIER] = {"outlier", "Outlier", COLUMN_FLAG, COLUMN_DATA_ONLY},
        [VERDICT] = {"pace", "Outlier", COLUMN_TEXT, 0},
        [CAUSE] = {"grew_most", "Grew most", COLUMN_TEXT, 0},
        [EXCESS] = {"grew_by_ns", "Grew by", COLUMN_TIME, COLUMN_SIGNED},
    };
    for (size_t i = 0; i < COLUMNS; i++)
        table_add_column(table, columns[i]);
}

static void row_add(Table *table, const Profile *profile, const StepTime *step,
                    const StepFigures *figures, bool one_process, int64_t origin_ns) {
    const Process *process = &profile->processes.items[step->event.process];
    Row *row = table_add_row(table);
    if (!row)
        return;
    Cell *cells = row->cells;
    cells[NAME] = cell_text(table_text(table, "Step %" PRId64 "%s", step->event.number,
                                       one_process ? "" : process_suffix(table, process)));
    cells[STEP] = cell_integer(step->event.number);
    if (process->rank != RANK_NONE)
        cells[RANK] = cell_integer(process->rank);
    cells[PID] = cell_integer(process->pid);
    cells[START] = cell_integer(distance_i64(origin_ns, step->event.start_ns));
    cells[DURATION] = cell_integer(step->event.duration_ns);
    cells[CHANGE] = cell_percent(step->event.duration_ns - step->median_ns, step->median_ns);
    if (!step->untraced)
        cells[DEVICE] = cell_integer(figures->device_ns);
    cells[OUTLIER] = cell_integer(step->outlier != 0);
    if (step->outlier)
        cells[VERDICT] = cell_text(step->outlier > 0 ? "slow" : "fast");
    if (figures->excess_ns) {
        cells[CAUSE] = cell_text(profile_text(profile, figures->cause));
        cells[EXCESS] = cell_integer(figures->excess_ns);
    }
}

/* --limit may hide an outlier's row, so the footer names them too. */
static void footer_add(Table *table, const StepTimes *steps, bool one_process) {
    int64_t outliers = 0;
    const char *list = "";
    for (size_t i = 0; i < table->rows.count; i++)
        if (steps->items[i].outlier && outliers++ < NOTED_OUTLIERS)
            list = table_text(table, "%s%s%s", list, *list ? "; " : "",
                              table->rows.items[i]->cells[NAME].text);
    table_add_total(table, (Column){"steps", "Steps", COLUMN_COUNT, 0},
                    cell_integer((int64_t)steps->count));
    if (one_process)
        table_add_total(table, (Column){"median_ns", "Median step", COLUMN_TIME, 0},
                        cell_integer(steps->items[0].median_ns));
    table_add_total(table, (Column){"outliers", "Outliers", COLUMN_COUNT, COLUMN_DATA_ONLY},
                    cell_integer(outliers));
    if (outliers > NOTED_OUTLIERS)
        table_add_note(table, "Outliers: %s; and %" PRId64 " more.", list,
                       outliers - NOTED_OUTLIERS);
    else if (outliers)
        table_add_note(table, "Outliers: %s.", list);
    if (!steps->count)
        table_add_note(table, "There are no whole steps. Mark them with sctab_step(), or with "
                              "prof.step() under a schedule in PyTorch.");
}

bool view_steps(const Profile *profile, const ReportOptions *options, Table *table, Error *error) {
    (void)options;
    StepTimes steps = {0};
    StepFigures *figures = calloc(profile->timeline.steps.count + 1, sizeof *figures);
    bool ok = figures && steps_build(&steps, profile) && causes_find(profile, &steps, figures);
    if (ok) {
        VEC_EACH (work, &profile->timeline.work) {
            size_t at = steps_find(&steps, node_process(profile, work->node), work_origin_ns(work));
            if (at != SIZE_MAX)
                figures[at].device_ns = add_i64(figures[at].device_ns, work->duration_ns);
        }
        bool one_process = steps.count && steps.items[0].event.process ==
                                              steps.items[steps.count - 1].event.process;
        int64_t origin_ns = profile_origin_ns(profile);
        columns_add(table, profile);
        for (size_t i = 0; i < steps.count; i++)
            row_add(table, profile, &steps.items[i], &figures[i], one_process, origin_ns);
        footer_add(table, &steps, one_process);
    }
    free(figures);
    vec_free(&steps);
    return ok || error_memory(error);
}
