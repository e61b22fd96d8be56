/* The steps view: one row a step, with where its time went, outliers marked, and the name that made
 * a slow one slow. */
#include <inttypes.h>

#include "analyse/calls.h"
#include "analyse/timeline/split.h"
#include "analyse/timeline/step_growth.h"
#include "view/analysis/rank_waits.h"
#include "view/select.h"
#include "view/view.h"

enum { NOTED_OUTLIERS = 10 };

/* The arrays are in the order of `steps`. */
typedef struct StepFigures {
    StepTimes steps;
    int64_t *device_ns, *waiting_ns;
    StepGrowth *growth;
    Split *splits;
    RankSet ranks;
} StepFigures;

static bool figures_build(StepFigures *figures, const LoopSurvey *survey) {
    const Profile *profile = survey->profile;
    const StepTimes *steps = &figures->steps;
    if (!steps_build(&figures->steps, profile))
        return false;
    figures->device_ns = steps_launched_ns(profile, steps);
    figures->waiting_ns = calloc(steps->count + 1, sizeof *figures->waiting_ns);
    figures->growth = steps_growth(profile, steps);
    figures->splits = steps_split(survey, steps);
    if (!figures->device_ns || !figures->waiting_ns || !figures->growth || !figures->splits ||
        !ranks_of_profile(&figures->ranks, survey, steps))
        return false;
    VEC_EACH (collective, &figures->ranks.collectives) {
        size_t at =
            steps_find(steps, node_process(profile, collective->node), collective->asked_ns);
        if (at != SIZE_MAX)
            figures->waiting_ns[at] = add_i64(figures->waiting_ns[at], collective->waiting_ns);
    }
    return true;
}

static void figures_free(StepFigures *figures) {
    vec_free(&figures->steps);
    free(figures->device_ns);
    free(figures->waiting_ns);
    free(figures->growth);
    free(figures->splits);
    ranks_free(&figures->ranks);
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
    SPLIT, /* a column for each part */
    WAITING = SPLIT + PARTS,
    COLUMNS
};

static void columns_add(Table *table, const Profile *profile, const StepFigures *figures) {
    Column columns[COLUMNS] = {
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
        [WAITING] = {"waiting_ns", "Waiting", COLUMN_TIME,
                     figures->ranks.matched ? 0 : COLUMN_DATA_ONLY},
    };
    /* People see the parts that have any time, unless all of it is the host's. */
    bool any_used = false;
    for (int part = 0; part < PARTS; part++) {
        bool used = part == PART_HOST && any_used;
        for (size_t at = 0; part != PART_HOST && at < figures->steps.count; at++)
            used |= figures->splits[at].ns[part] != 0;
        any_used |= used;
        columns[SPLIT + part] = (Column){part_names[part].key, part_names[part].heading,
                                         COLUMN_TIME, used ? 0 : COLUMN_DATA_ONLY};
    }
    columns[START].flags |= any_used ? COLUMN_MINOR : 0;
    columns[DEVICE].flags |= COLUMN_MINOR;
    for (size_t i = 0; i < COLUMNS; i++)
        table_add_column(table, columns[i]);
}

static void row_add(Table *table, const Profile *profile, const StepFigures *figures, size_t at,
                    bool one_process, int64_t origin_ns) {
    const StepTime *step = &figures->steps.items[at];
    StepGrowth growth = figures->growth[at];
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
        cells[DEVICE] = cell_integer(figures->device_ns[at]);
    cells[OUTLIER] = cell_integer(step->outlier != 0);
    if (step->outlier)
        cells[VERDICT] = cell_text(step->outlier > 0 ? "slow" : "fast");
    if (growth.excess_ns) {
        cells[CAUSE] = cell_text(profile_text(profile, growth.name));
        cells[EXCESS] = cell_integer(growth.excess_ns);
    }
    for (int part = 0; !step->untraced && part < PARTS; part++)
        cells[SPLIT + part] = cell_integer(figures->splits[at].ns[part]);
    if (figures->ranks.matched)
        cells[WAITING] = cell_integer(figures->waiting_ns[at]);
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
    LoopSurvey survey;
    StepFigures figures = {0};
    const StepTimes *steps = &figures.steps;
    bool ok =
        survey_build(&survey, profile, options->communication) && figures_build(&figures, &survey);
    if (ok) {
        bool one_process = steps->count && steps->items[0].event.process ==
                                               steps->items[steps->count - 1].event.process;
        int64_t origin_ns = profile_origin_ns(profile);
        columns_add(table, profile, &figures);
        for (size_t at = 0; at < steps->count; at++)
            row_add(table, profile, &figures, at, one_process, origin_ns);
        footer_add(table, steps, one_process);
        rank_waits_footer_add(table, &figures.ranks, options->time_unit);
    }
    figures_free(&figures);
    survey_free(&survey);
    return ok || error_memory(error);
}
