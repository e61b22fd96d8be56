/* The table of measure columns, and summing their values over trees and rows. */
#include "view/tally/measures.h"

#include <string.h>

#include "analyse/across_threads.h"
#include "view/arrange.h"

static Cell read_imbalance(const Tally *tally, const TallyEntry *entry, size_t at) {
    (void)at;
    Cell busiest = tally_measure(tally, entry, "busiest_thread_ns");
    Cell mean = tally_measure(tally, entry, "mean_thread_ns");
    return mean.present ? cell_percent(busiest.integer - mean.integer, mean.integer) : (Cell){0};
}

/* In the order of the columns. */
static const MeasureColumn known[] = {
    {{"samples", "Samples", COLUMN_COUNT, 0}, .stored = &measure_samples},
    {{"self_on_cpu_ns", "Self on CPU", COLUMN_TIME, COLUMN_MINOR},
     "on-cpu",
     .stored = &measure_on_cpu},
    {{"on_cpu_ns", "On CPU", COLUMN_TIME, 0},
     "on-cpu",
     .stored = &measure_on_cpu,
     .with_children = true,
     .note = "On CPU is estimated from samples. The rest of CPU total was spent blocked, or "
             "waiting for a CPU.",
     .absent_note = "There is no time on a CPU to show. It needs the samples of `scopetab run`, "
                    "which cannot be cut to steps or times."},
    {{"busiest_thread_ns", "Busiest thread", COLUMN_TIME, COLUMN_MINOR},
     "imbalance",
     .compute = team_busiest_find,
     .sparse = true},
    {{"mean_thread_ns", "Mean thread", COLUMN_TIME, COLUMN_MINOR},
     "imbalance",
     .compute = team_mean_find,
     .sparse = true},
    {{"imbalance_percent", "Imbalance", COLUMN_PERCENT, 0},
     "imbalance",
     .derive = read_imbalance,
     .note = "Imbalance is (busiest - mean) / mean, over the threads that worked for a row.",
     .absent_note = "There is no imbalance to show: no scope had several threads work for it."},
};

_Static_assert(COUNT_OF(known) <= MEASURE_COLUMNS_MAX, "each column needs a bit and a slot");

uint32_t measures_of_word(const char *word) {
    uint32_t bits = 0;
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (known[at].word && strcmp(known[at].word, word) == 0)
            bits |= 1U << at;
    return bits;
}

void measures_list_words(Error *error) {
    uint32_t listed = 0;
    for (size_t at = 0; at < COUNT_OF(known); at++) {
        const char *word = known[at].word;
        if (!word || listed >> at & 1)
            continue;
        listed |= measures_of_word(word);
        error_format(error, "%s|%s", error->message, word);
    }
}

void measures_follow_sort(ReportOptions *options) {
    for (size_t at = 0; options->sort && at < COUNT_OF(known); at++) {
        const char *word = known[at].word;
        if (word && sort_means(options->sort, &known[at].column))
            options->measure_columns |= measures_of_word(word);
    }
}

static bool is_asked_for(const Tally *tally, size_t at) {
    return tally->options.measure_columns >> at & 1;
}

static void value_add(size_t at, int64_t *sum, int64_t value) {
    MeasureRule rule = known[at].stored ? known[at].stored->rule : MEASURE_SUM;
    if (value != MEASURE_ABSENT)
        *sum = *sum == MEASURE_ABSENT ? value : measure_combine(rule, *sum, value);
}

static int64_t *values_new(Tally *tally, size_t count) {
    int64_t *values = arena_alloc(&tally->arena, count * sizeof *values);
    tally->failed |= !values;
    for (size_t at = 0; values && at < count; at++)
        values[at] = MEASURE_ABSENT;
    return values;
}

/* By node id. NULL if the profile has no such values, or they are not needed. */
static int64_t *own_values(Tally *tally, size_t at) {
    const Profile *profile = tally->profile;
    const MeasureColumn *column = &known[at];
    int64_t total;
    bool wanted = column->stored ? profile_measure_total(profile, column->stored, &total)
                                 : column->compute && is_asked_for(tally, at);
    int64_t *values = wanted ? values_new(tally, profile->nodes.count) : NULL;
    if (!values)
        return NULL;
    if (!column->stored) {
        tally->failed |= !column->compute(profile, values);
        return values;
    }
    NameId name = measure_find(profile, column->stored);
    for (size_t id = 0; id < profile->nodes.count; id++) {
        const MeasureValue *value = node_measure(&profile->nodes.items[id], name);
        if (value)
            values[id] = value->value;
    }
    return values;
}

static int64_t *subtree_values(Tally *tally, size_t at, const int64_t *own) {
    const Profile *profile = tally->profile;
    int64_t *values = values_new(tally, profile->nodes.count);
    for (size_t id = profile->nodes.count; values && id-- > 0;) {
        NodeId parent = profile->nodes.items[id].key.parent;
        value_add(at, &values[id], own[id]);
        if (parent != NODE_NONE)
            value_add(at, &values[parent], values[id]);
    }
    return values;
}

void measures_open(Tally *tally) {
    for (size_t at = 0; at < COUNT_OF(known); at++) {
        const int64_t *own = own_values(tally, at);
        const int64_t *shown =
            own && known[at].with_children ? subtree_values(tally, at, own) : own;
        if (shown)
            tally->measures[at] = (NodeValues){own, shown};
    }
}

static void entry_add(Tally *tally, TallyEntry *entry, size_t at, int64_t value) {
    if (value != MEASURE_ABSENT && !entry->measures)
        entry->measures = values_new(tally, COUNT_OF(known));
    if (entry->measures)
        value_add(at, &entry->measures[at], value);
}

void measures_add(Tally *tally, TallyEntry *entry, NodeId node, bool outermost) {
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (tally->measures[at].shown && (outermost || !known[at].with_children))
            entry_add(tally, entry, at, tally->measures[at].shown[node]);
}

void measures_add_own(Tally *tally, TallyEntry *entry, NodeId node) {
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (tally->measures[at].own)
            entry_add(tally, entry, at, tally->measures[at].own[node]);
}

static Cell read_measure(const Tally *tally, const TallyEntry *entry, size_t at) {
    if (entry->measures && entry->measures[at] != MEASURE_ABSENT)
        return cell_integer(entry->measures[at]);
    bool zero = tally->measures[at].shown && !known[at].sparse && !tally->summarised;
    return zero ? cell_integer(0) : (Cell){0};
}

Cell tally_measure(const Tally *tally, const TallyEntry *entry, const char *key) {
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (strcmp(known[at].column.key, key) == 0)
            return read_measure(tally, entry, at);
    return (Cell){0};
}

static EntryColumn entry_column(size_t at) {
    return (EntryColumn){known[at].column, known[at].derive ? known[at].derive : read_measure, at};
}

static bool is_shown(const Tally *tally, size_t at) {
    return known[at].word ? is_asked_for(tally, at) : tally->measures[at].shown != NULL;
}

void measure_columns_add(const Tally *tally, Table *table, EntryColumns *columns) {
    /* Data formats too get only what was asked for. Whether a short run has a sample is chance, and
     * must not decide which fields a script finds. */
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (is_shown(tally, at))
            columns_add(table, columns, entry_column(at));
}

void measure_notes_add(const Tally *tally, Table *table) {
    for (size_t at = 0; at < COUNT_OF(known); at++) {
        if (!is_shown(tally, at))
            continue;
        EntryColumn column = entry_column(at);
        const char *note =
            columns_have_value(tally, &column) ? known[at].note : known[at].absent_note;
        if (note)
            table_add_note(table, "%s", note);
    }
}
