/* Finding a view and running it. */
#include "view/view.h"

#include <string.h>

#include "view/across_threads.h"
#include "view/analysis/allocations.h"
#include "view/arrange.h"
#include "view/coverage.h"

const View views[] = {
#define VIEW(name, flags, summary) {#name, summary, flags, view_##name},
#include "view/views.def" // NOLINT(readability-duplicate-include)
#undef VIEW
    {NULL, NULL, 0, NULL},
};

const View *view_find(const char *name, Error *error) {
    for (const View *view = views; view->name; view++)
        if (!name || strcmp(name, view->name) == 0)
            return view;
    error_format(error, "unknown view '%.100s'; the views are", name);
    for (const View *view = views; view->name; view++)
        error_format(error, "%s%s %s", error->message, view == views ? "" : ",", view->name);
    return NULL;
}

void table_add_warnings(Table *table, const Profile *profile) {
    VEC_EACH (warning, &profile->warnings)
        table->failed |=
            !vec_push(&table->warnings,
                      (TableWarning){profile_text(profile, warning->code),
                                     profile_text(profile, warning->message), warning->count});
}

static bool is_saturated(ColumnType type, Cell cell) {
    return (type == COLUMN_TIME || type == COLUMN_BYTES) && cell.present &&
           (cell.integer == INT64_MAX || cell.integer == INT64_MIN);
}

/* Sums stop at the ends of their range, whether in a reader, a merge or a view. */
static void saturation_warn(Table *table) {
    uint64_t count = 0;
    VEC_EACH (total, &table->totals)
        count += is_saturated(total->column.type, total->cell);
    VEC_EACH (row, &table->rows)
        for (size_t i = 0; i < table->columns.count; i++)
            count += is_saturated(table->columns.items[i].type, (*row)->cells[i]);
    TableWarning warning = {"sum_overflow",
                            "figure capped at what 64 bits hold (292 years, or 8 EiB), so shares "
                            "and averages are wrong too",
                            count};
    table->failed |= count && !vec_push(&table->warnings, warning);
}

bool view_build(const Profile *profile, const ReportOptions *options, Table *table, Error *error) {
    const View *view = view_find(options->view, error);
    if (!view)
        return false;
    if ((view->flags & VIEW_NEEDS_EVENTS) && !profile->timeline.kept)
        return error_set(error,
                         "the %s view needs events, and this profile has none: record it with "
                         "--timeline",
                         view->name);
    table->view = view->name;
    table_add_warnings(table, profile);
    bool of_heap = allocations_are_shown(profile, options);
    if (of_heap && !allocations_check(options, view, error))
        return false;
    bool ok = (of_heap ? view_allocations(profile, options, table, error)
                       : view_build_across(view, profile, options, table, error)) &&
              ((view->flags & VIEW_ARRANGES) || table_arrange(table, options, error));
    if (ok)
        coverage_describe(table, profile);
    if (ok && !table->failed)
        saturation_warn(table);
    return table->failed ? error_memory(error) : ok;
}
