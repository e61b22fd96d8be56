/* Columns of figures that nodes carry beside their times, such as samples or time on a CPU. */
#ifndef VIEW_TALLY_MEASURES_H
#define VIEW_TALLY_MEASURES_H

#include "model/measure.h"
#include "view/tally/columns.h"

/* Sets the value of each node that has one; the others stay MEASURE_ABSENT. False when memory runs
 * out. */
typedef bool MeasureComputer(const Profile *profile, int64_t *by_node);

/* A column has one of `stored`, `compute` and `derive`. */
typedef struct MeasureColumn {
    Column column;
    /* The word of --columns that shows it. Without one, it is shown wherever it was stored. */
    const char *word;
    const Measure *stored;    /* where it was, the formats for programs have it even unasked */
    MeasureComputer *compute; /* called only when the column is asked for; its values add up */
    CellReader *derive;       /* from other columns, which tally_measure reads */
    bool with_children;       /* under the recursion rule, as for CPU total */
    bool sparse;              /* a row without a value has none, rather than 0 */
    const char *note;         /* for the footer, if it is shown and has values; or NULL */
    const char *absent_note;  /* if it was asked for and has none; or NULL */
} MeasureColumn;

/* The bits of ReportOptions.measure_columns that a word of --columns stands for; 0 for none. */
uint32_t measures_of_word(const char *word);
/* Appends each word to the error's message, after a `|`. */
void measures_list_words(Error *error);
/* Sorting by one of these columns shows it. */
void measures_follow_sort(ReportOptions *options);

/* Fills tally->measures. */
void measures_open(Tally *tally);
/* Adds a node's values to an entry. Its children's count only if the call is `outermost`. */
void measures_add(Tally *tally, TallyEntry *entry, NodeId node, bool outermost);
/* For a row of subtotals: adds the node's own values, without its children's. */
void measures_add_own(Tally *tally, TallyEntry *entry, NodeId node);

/* The entry's cell in the stored or computed column with this key, whether or not that is shown. */
Cell tally_measure(const Tally *tally, const TallyEntry *entry, const char *key);

void measure_columns_add(const Tally *tally, Table *table, EntryColumns *columns);
void measure_notes_add(const Tally *tally, Table *table);

#endif
