/* The ranks view: how each name's total time is spread over the ranks. */
#include <string.h>

#include "analyse/across_threads.h"
#include "analyse/group_summary.h"
#include "model/cause.h"
#include "view/analysis/rank_waits.h"
#include "view/arrange.h"
#include "view/tally/columns.h"
#include "view/tally/footer.h"
#include "view/view.h"

typedef struct Spread {
    const char *name;
    uint64_t calls;
    int64_t sum_ns, min_ns, max_ns;
    int64_t waiting_ns; /* the part of `sum_ns` that ranks waited for each other */
    int64_t slowest;    /* the rank's number */
    int64_t slowest_work_ns,
        slowest_waiting_ns; /* that rank's time, apart from waiting and in it */
    bool communicates, waits;
    uint32_t ranks; /* that have the name */
} Spread;

typedef struct Ranks {
    const Profile *profile;
    bool device;
    bool by_pid;          /* no process has a rank, so each stands for one */
    VEC(int64_t) numbers; /* by group: the rank, or the process id */
    size_t count, unranked_processes;
    Spread *spreads; /* by name */
    RankSet set;
    NameWaitings waitings;
} Ranks;

static int number_compare(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* A search always finds the same one of equal numbers, so a rank's processes share a group. */
static uint32_t group_of_process(const Ranks *ranks, uint32_t process) {
    int64_t rank = ranks->profile->processes.items[process].rank;
    if (ranks->by_pid || rank == RANK_NONE || !ranks->numbers.items)
        return ranks->by_pid ? process : GROUP_NONE;
    const int64_t *found =
        bsearch(&rank, ranks->numbers.items, ranks->numbers.count, sizeof rank, number_compare);
    return found ? (uint32_t)(found - ranks->numbers.items) : GROUP_NONE;
}

static uint32_t set_position(const Ranks *ranks, int64_t number) {
    VEC_EACH (rank, &ranks->set.ranks)
        if (rank->number == number)
            return (uint32_t)(rank - ranks->set.ranks.items);
    return UINT32_MAX;
}

/* A rank is slow by the time that it did not spend waiting for others. In communication that time
 * is the same on all, and the slowest is the one that waited least, having come last. */
static void slowest_weigh(Spread *spread, int64_t number, int64_t time_ns,
                          const NameWaiting *waiting) {
    int64_t waiting_ns = waiting ? min_i64(waiting->waiting_ns, time_ns) : 0;
    spread->waits |= waiting != NULL;
    spread->communicates |= waiting && waiting->communicates;
    spread->waiting_ns = add_i64(spread->waiting_ns, waiting_ns);
    int order = spread->communicates ? 0 : COMPARE(time_ns - waiting_ns, spread->slowest_work_ns);
    order = order ? order : COMPARE(spread->slowest_waiting_ns, waiting_ns);
    if (!spread->ranks || order > 0 || (!order && number < spread->slowest)) {
        spread->slowest = number;
        spread->slowest_work_ns = time_ns - waiting_ns;
        spread->slowest_waiting_ns = waiting_ns;
    }
}

static bool take_rank(void *context, uint32_t group, const NameFigures *figures, size_t count) {
    Ranks *ranks = context;
    int64_t number = ranks->numbers.items[group];
    uint32_t position = ranks->waitings.count ? set_position(ranks, number) : UINT32_MAX;
    ranks->count += count || !ranks->by_pid;
    for (size_t at = 0; at < count; at++) {
        Spread *spread = &ranks->spreads[figures[at].name];
        int64_t time_ns = ranks->device ? figures[at].device_total_ns : figures[at].total_ns;
        slowest_weigh(spread, number, time_ns,
                      name_waitings_find(&ranks->waitings, position, figures[at].name));
        bool first = !spread->ranks++;
        spread->max_ns = first ? time_ns : max_i64(spread->max_ns, time_ns);
        spread->min_ns = first ? time_ns : min_i64(spread->min_ns, time_ns);
        spread->sum_ns = add_i64(spread->sum_ns, time_ns);
        spread->calls += figures[at].calls;
    }
    return true;
}

static bool waiting_find(Ranks *ranks, const ReportOptions *options) {
    NodeId *causes = NULL;
    LoopSurvey survey;
    StepTimes steps = {0};
    bool ok = survey_build(&survey, ranks->profile, options->communication) &&
              (!options->across_threads || profile_causes(ranks->profile, &causes)) &&
              steps_build(&steps, ranks->profile) &&
              ranks_of_profile(&ranks->set, &survey, &steps) &&
              name_waitings_build(&ranks->waitings, &ranks->set, &survey, causes, ranks->device);
    free(causes);
    vec_free(&steps);
    survey_free(&survey);
    return ok;
}

/* Steps take equally long on ranks that wait for each other, so their row goes by the footer. */
static void steps_row_settle(Ranks *ranks) {
    static const char step[] = "ProfilerStep*";
    NameId name = names_find(&ranks->profile->names, step, strlen(step));
    const RankTimes *slowest = ranks_slowest(&ranks->set);
    if (slowest && ranks->set.matched && name != NAME_NONE && !ranks->device)
        ranks->spreads[name].slowest = slowest->number;
}

static bool gather(Ranks *ranks, const Profile *profile) {
    VEC_EACH (process, &profile->processes)
        ranks->unranked_processes += process->rank == RANK_NONE;
    ranks->by_pid = ranks->unranked_processes == profile->processes.count;
    VEC_EACH (process, &profile->processes)
        if (!vec_push(&ranks->numbers, ranks->by_pid ? process->pid : process->rank))
            return false;
    if (!ranks->by_pid)
        vec_sort(&ranks->numbers, number_compare);
    ranks->spreads = calloc(names_count(&profile->names), sizeof *ranks->spreads);
    uint32_t *group_of = calloc(profile->threads.count + 1, sizeof *group_of);
    for (size_t thread = 0; group_of && thread < profile->threads.count; thread++)
        group_of[thread] = group_of_process(ranks, profile->threads.items[thread].process);
    bool ok = ranks->spreads && group_of &&
              profile_each_group(profile, group_of, ranks->numbers.count, take_rank, ranks);
    free(group_of);
    return ok;
}

static int spread_compare(const void *left, const void *right) {
    const Spread *a = left, *b = right;
    return a->max_ns != b->max_ns ? COMPARE(b->max_ns, a->max_ns) : strcmp(a->name, b->name);
}

/* Moves the spreads that make rows to the front, in order, and gives their number. */
static size_t choose_spreads(Ranks *ranks, const Tally *totals, Table *table) {
    int64_t whole_ns = ranks->device ? totals->device_ns : tally_cpu_whole_ns(totals);
    uint32_t min_share = totals->options.min_share;
    size_t count = 0, small = 0;
    for (NameId name = 0; name < names_count(&ranks->profile->names); name++) {
        Spread spread = ranks->spreads[name];
        if (!spread.ranks || (!spread.max_ns && (ranks->device || name == NAME_EMPTY)))
            continue;
        spread.name =
            name || !ranks->device ? profile_text(ranks->profile, name) : UNATTRIBUTED_NAME;
        if (min_share && !reaches_share(spread.sum_ns, whole_ns, min_share))
            small++;
        else
            ranks->spreads[count++] = spread;
    }
    if (small)
        table_add_note(table, "Rows left out by --min-share: %zu.", small);
    qsort(ranks->spreads, count, sizeof *ranks->spreads, spread_compare);
    return count;
}

/* How far the slowest rank is above the mean: (max - mean) / mean. */
static Cell imbalance(const Spread *spread, size_t ranks) {
    Int128 excess_ns = (Int128)spread->max_ns * (Int128)ranks - spread->sum_ns;
    int64_t whole_ns = spread->sum_ns;
    for (; excess_ns > INT64_MAX; excess_ns /= 2)
        whole_ns /= 2;
    return cell_percent((int64_t)excess_ns, whole_ns);
}

static void add_rows(const Ranks *ranks, size_t count, Table *table) {
    const Column columns[] = {
        {"name", "Name", COLUMN_TEXT, 0},
        {"min_ns", "Min", COLUMN_TIME, 0},
        {"mean_ns", "Mean", COLUMN_TIME, 0},
        {"max_ns", "Max", COLUMN_TIME, 0},
        {"imbalance_percent", "Imbalance", COLUMN_PERCENT, 0},
        {ranks->by_pid ? "slowest_pid" : "slowest_rank",
         ranks->by_pid ? "Slowest pid" : "Slowest rank", COLUMN_COUNT, 0},
        {"ranks", "Ranks", COLUMN_COUNT, COLUMN_MINOR},
        {"calls", "# of Calls", COLUMN_COUNT, 0},
        {"waiting_ns", "Waiting", COLUMN_TIME, 0},
        {"transfer_ns", "Transfer", COLUMN_TIME, 0},
    };
    size_t shown = COUNT_OF(columns) - (ranks->set.matched ? 0 : 2);
    for (size_t at = 0; at < shown; at++)
        table_add_column(table, columns[at]);
    Row *row;
    for (size_t at = 0; at < count && (row = table_add_row(table)); at++) {
        const Spread *spread = &ranks->spreads[at];
        const Cell cells[COUNT_OF(columns)] = {
            cell_text(spread->name),
            cell_integer(spread->ranks < ranks->count ? 0 : spread->min_ns),
            cell_average(spread->sum_ns, ranks->count),
            cell_integer(spread->max_ns),
            imbalance(spread, ranks->count),
            spread->max_ns ? cell_integer(spread->slowest) : (Cell){.present = false},
            cell_integer(spread->ranks),
            cell_integer((int64_t)spread->calls),
            spread->waits ? cell_average(spread->waiting_ns, ranks->count)
                          : (Cell){.present = false},
            spread->communicates ? cell_average(spread->sum_ns - spread->waiting_ns, ranks->count)
                                 : (Cell){.present = false},
        };
        memcpy(row->cells, cells, shown * sizeof *cells);
    }
}

static void add_footer(const Ranks *ranks, const Tally *totals, Table *table) {
    footer_add_totals(table, totals);
    table_add_total(table, (Column){"ranks", "Ranks", COLUMN_COUNT, 0},
                    cell_integer((int64_t)ranks->count));
    table_add_note(table, "Times are each rank's %s total; imbalance is (max - mean) / mean.",
                   ranks->device ? "CUDA" : "CPU");
    if (ranks->set.matched)
        table_add_note(table, "A row's slowest rank is judged without its waiting for the others.");
    rank_waits_footer_add(table, &ranks->set, totals->options.time_unit);
    if (!ranks->device && totals->device_ns)
        table_add_note(table, "--weight device compares CUDA totals.");
    if (ranks->by_pid)
        table_add_note(table, "No process has a rank, so each process counts as one.");
    else if (ranks->unranked_processes)
        table_add_note(table, "Processes left out for having no rank: %zu.",
                       ranks->unranked_processes);
}

bool view_ranks(const Profile *profile, const ReportOptions *options, Table *table, Error *error) {
    table->misused = options->device_span;
    if (table->misused)
        return error_set(error, "the ranks view sums device work, and takes no --device-time span");
    Ranks ranks = {.profile = profile, .device = options->weigh_device};
    Rehung rehung = {0};
    Tally totals;
    tally_open(&totals, profile, options, false);
    bool ok = !totals.failed && (profile->is_stacks || waiting_find(&ranks, options)) &&
              (!options->across_threads || rehung_build(&rehung, profile)) &&
              gather(&ranks, options->across_threads ? &rehung.profile : profile);
    rehung_free(&rehung);
    if (ok) {
        steps_row_settle(&ranks);
        size_t count = choose_spreads(&ranks, &totals, table);
        if (options->limit && !options->sort && !options->filter)
            table->hidden_rows = count - min_u64(count, options->limit);
        add_rows(&ranks, count - table->hidden_rows, table);
        add_footer(&ranks, &totals, table);
    }
    tally_free(&totals);
    vec_free(&ranks.numbers);
    free(ranks.spreads);
    ranks_free(&ranks.set);
    vec_free(&ranks.waitings);
    return ok || error_memory(error);
}
