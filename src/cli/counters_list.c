/* scopetab counters list and chips. */
#include <string.h>

#include "base/pattern.h"
#include "cli/counters.h"
#include "source/cuda/counters/chip_name.h"
#include "source/cuda/counters/event.h"

enum { NAME, KIND, STATS, NAMEID, DEVICES, DESCRIPTION };

static void columns_add(Table *table, bool devices_differ) {
    table_add_column(table, (Column){"name", "Name", COLUMN_TEXT, 0});
    table_add_column(table, (Column){"kind", "Kind", COLUMN_TEXT, COLUMN_DATA_ONLY});
    table_add_column(table, (Column){"stats", "Stats", COLUMN_TEXT, COLUMN_DATA_ONLY});
    table_add_column(table, (Column){"nameid", "Nameid", COLUMN_COUNT, COLUMN_DATA_ONLY});
    table_add_column(
        table, (Column){"devices", "Devices", COLUMN_TEXT, devices_differ ? 0 : COLUMN_DATA_ONLY});
    table_add_column(table, (Column){"description", "Description", COLUMN_TEXT, 0});
}

/* A pattern may be in either spelling. */
static bool name_matches(const Catalogue *catalogue, const BaseMetric *base, sctab_event event,
                         const char *pattern) {
    if (pattern_occurs(pattern, event_papi_name(catalogue, &event).text))
        return true;
    for (event.stat = base_first_stat(base);
         strchr(pattern, '.') && event.stat <= base_last_stat(base); event.stat++)
        if (pattern_occurs(pattern, event_metric(catalogue, &event).text))
            return true;
    return false;
}

static void base_add_rows(const Catalogue *catalogue, const BaseMetric *base, const char *pattern,
                          bool base_only, Table *table) {
    const char *description = base_description(catalogue, base);
    Cell devices = counters_devices_cell(catalogue, base, table);
    bool all = pattern_occurs(pattern, description);
    uint32_t count = base_only ? 1 : base_group(catalogue, base)->suffix_count;
    for (uint32_t i = 0; i < count; i++) {
        sctab_event event = {.nameid = base->first_nameid + i};
        Row *row =
            all || name_matches(catalogue, base, event, pattern) ? table_add_row(table) : NULL;
        if (!row)
            continue;
        row->cells[NAME] =
            cell_text(base_only ? base->name
                                : table_text(table, "%s", event_papi_name(catalogue, &event).text));
        row->cells[KIND] = cell_text(base_kind_name(base));
        row->cells[STATS] = cell_text(base_stat_choices(base));
        row->cells[NAMEID] = cell_integer(event.nameid);
        row->cells[DEVICES] = devices;
        row->cells[DESCRIPTION] = cell_text(description);
    }
}

/* In columns, the longest name would push every description off the terminal. So each row becomes
 * one text: its whole name, and as much of the description as then fits. */
static void rows_fit(Table *table, int width, bool devices_differ) {
    int name_cells = 0;
    VEC_EACH (row, &table->rows)
        name_cells = (int)max_i64(name_cells, (int64_t)strlen((*row)->cells[NAME].text));
    name_cells = (int)min_i64(name_cells, width / 2);
    VEC_EACH (row, &table->rows) {
        Cell *cells = (*row)->cells;
        const char *about = devices_differ ? table_text(table, "[%s] %s", cells[DEVICES].text,
                                                        cells[DESCRIPTION].text)
                                           : cells[DESCRIPTION].text;
        int room = width - 2 - (int)max_i64(name_cells, (int64_t)strlen(cells[NAME].text));
        bool cut = (int)strlen(about) > room;
        if (*about && (!cut || room > 12))
            cells[NAME].text = table_text(table, "%-*s  %.*s%s", name_cells, cells[NAME].text,
                                          cut ? room - 3 : room, about, cut ? "..." : "");
    }
    table->columns.items[NAME].heading = table_text(table, "%-*s  %sDescription", name_cells,
                                                    "Name", devices_differ ? "[Devices] " : "");
    table->columns.items[DEVICES].flags = COLUMN_DATA_ONLY;
    table->columns.items[DESCRIPTION].flags = COLUMN_DATA_ONLY;
}

bool counters_list(const CountersCall *call, Table *table, Error *error) {
    const Catalogue *catalogue = call->catalogue;
    const char *pattern = call->operand_count ? call->operands[0] : "";
    bool base_only = call->on_terminal && !call->operand_count;
    if (strncmp(pattern, EVENT_PREFIX, strlen(EVENT_PREFIX)) == 0)
        pattern += strlen(EVENT_PREFIX);
    columns_add(table, catalogue->chip_count > 1);
    VEC_EACH (base, &catalogue->bases)
        base_add_rows(catalogue, base, pattern, base_only, table);
    if (table->failed)
        return error_memory(error);
    if (call->on_terminal && call->width)
        rows_fit(table, (int)call->width, catalogue->chip_count > 1);
    if (base_only)
        table_add_note(table,
                       "These %zu base metrics have %u names with their suffixes; give a PATTERN "
                       "to see them.",
                       table->rows.count, catalogue->name_count);
    else if (!table->rows.count)
        table_add_note(table, "No name or description matches '%s'.", pattern);
    return true;
}

bool counters_chips(const CountersCall *call, Table *table, Error *error) {
    (void)call;
    ChipNames known;
    if (!chip_names(&known, error))
        return false;
    table_add_column(table, (Column){"name", "Chip", COLUMN_TEXT, 0});
    table_add_column(table, (Column){"base_metrics", "Base metrics", COLUMN_COUNT, 0});
    table_add_column(table, (Column){"products", "Products", COLUMN_TEXT, 0});
    for (size_t i = 0; i < known.count; i++) {
        Row *row = table_add_row(table);
        Chip chip;
        if (!row)
            break;
        row->cells[0] = cell_text(known.names[i]);
        row->cells[2] = cell_text(chip_products(known.names[i]));
        if (!chip_open(&chip, known.names[i], error)) {
            table_add_note(table, "%s.", error->message);
            continue;
        }
        size_t count = 0;
        for (MetricKind kind = 0; kind < METRIC_KINDS; kind++)
            count += chip.groups[kind].count;
        row->cells[1] = cell_integer((int64_t)count);
        chip_close(&chip);
    }
    return true;
}
