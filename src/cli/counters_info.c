/* scopetab counters info, decode and plan. */
#include <string.h>

#include "cli/counters.h"
#include "source/cuda/counters/counter_set.h"
#include "write/cell.h"

/* The facts about one thing are gathered as totals, and laid out by record_finish. */
static void add_text(Table *table, const char *key, const char *heading, const char *text) {
    table_add_total(table, (Column){key, heading, COLUMN_TEXT, 0},
                    cell_text(table_text(table, "%s", text)));
}

static void add_number(Table *table, const char *key, const char *heading, uint64_t number) {
    table_add_total(table, (Column){key, heading, COLUMN_COUNT, 0}, cell_integer((int64_t)number));
}

static void record_as_lines(Table *table) {
    table_add_column(table, (Column){"field", "Field", COLUMN_TEXT, 0});
    table_add_column(table, (Column){"value", "Value", COLUMN_TEXT, 0});
    VEC_EACH (fact, &table->totals) {
        Row *row = fact->cell.present ? table_add_row(table) : NULL;
        if (!row)
            continue;
        row->cells[0] = cell_text(fact->column.heading);
        row->cells[1] = fact->column.type == COLUMN_TEXT
                            ? fact->cell
                            : cell_text(table_text(
                                  table, "%s", cell_for_programs(COLUMN_COUNT, fact->cell).text));
    }
}

static void record_as_row(Table *table) {
    VEC_EACH (fact, &table->totals)
        table_add_column(table, fact->column);
    Row *row = table_add_row(table);
    for (size_t at = 0; row && at < table->columns.count; at++)
        row->cells[at] = table->totals.items[at].cell;
}

static void record_finish(const CountersCall *call, Table *table) {
    table->flat = strcmp(call->format, "json") == 0;
    if (table->flat)
        return;
    if (strcmp(call->format, "csv") == 0 || strcmp(call->format, "xml") == 0)
        record_as_row(table);
    else
        record_as_lines(table);
    table->totals.count = 0;
}

static void add_id(Table *table, uint32_t id, const sctab_event *event) {
    add_number(table, "id", "Id", id);
    add_text(table, "id_hex", "Id in hex", table_text(table, "0x%08X", id));
    add_number(table, "stat", "stat", event->stat);
    add_text(table, "stat_name", "stat means", stat_names[event->stat]);
    add_number(table, "device", "device", event->device);
    add_number(table, "qlmask", "qlmask", event->qlmask);
    add_number(table, "nameid", "nameid", event->nameid);
}

static void add_names(Table *table, const Catalogue *catalogue, const sctab_event *event) {
    add_text(table, "name", "PAPI name",
             table_text(table, EVENT_PREFIX "%s", event_papi_name(catalogue, event).text));
    add_text(table, "metric", "NVIDIA name", event_metric(catalogue, event).text);
}

Cell counters_devices_cell(const Catalogue *catalogue, const BaseMetric *base, Table *table) {
    if (!catalogue->device_count)
        return (Cell){0};
    const char *text = "";
    for (uint32_t device = 0; (device = base_next_device(catalogue, base, device)) < DEVICE_LIMIT;
         device++)
        text = table_text(table, "%s%s%u", text, *text ? ", " : "", device);
    return cell_text(text);
}

bool counters_info(const CountersCall *call, Table *table, Error *error) {
    const Catalogue *catalogue = call->catalogue;
    EventName name;
    sctab_event event;
    uint32_t id;
    if (!event_name_parse(call->operands[0], &name, error) ||
        !event_find(catalogue, &name, &event, error) || !event_encode(&event, &id, error))
        return false;
    const BaseMetric *base = catalogue_base(catalogue, event.nameid);
    const Chip *chip = device_chip(catalogue, event.device);
    EventText metric = event_metric(catalogue, &event), unit;
    if (!chip_unit(chip, metric.text, unit.text, sizeof unit.text, error))
        return false;
    add_names(table, catalogue, &event);
    add_text(table, "description", "Description", base_description(catalogue, base));
    add_text(table, "unit", "Unit", unit.text);
    add_text(table, "kind", "Kind", base_kind_name(base));
    add_text(table, "stats", "Valid stats", base_stat_choices(base));
    add_text(table, "chip", "Chip", chip->name);
    table_add_total(table, (Column){"devices", "Devices", COLUMN_TEXT, 0},
                    counters_devices_cell(catalogue, base, table));
    add_id(table, id, &event);
    record_finish(call, table);
    return true;
}

static bool id_parse(const char *text, uint32_t *id, Table *table, Error *error) {
    bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    const char *digits = hex ? text + 2 : text;
    table->misused =
        !*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")];
    if (table->misused)
        return error_set(error, "'%.100s' is not an id; give a number such as 0x083C05DD", text);
    unsigned long long value = strtoull(digits, NULL, hex ? 16 : 10); /* its largest on overflow */
    *id = (uint32_t)value;
    return value <= UINT32_MAX ||
           error_set(error, "%.100s is not an event id: it does not fit 32 bits", text);
}

bool counters_decode(const CountersCall *call, Table *table, Error *error) {
    const Catalogue *catalogue = call->catalogue;
    sctab_event event;
    uint32_t id;
    if (!id_parse(call->operands[0], &id, table, error) ||
        !(catalogue ? event_of_id(catalogue, id, &event, error) : event_decode(id, &event, error)))
        return false;
    if (catalogue)
        add_names(table, catalogue, &event);
    add_id(table, id, &event);
    record_finish(call, table);
    return true;
}

static bool plan_add_rows(const CounterSet *set, const Catalogue *catalogue, size_t passes,
                          Table *table, Error *error) {
    table_add_column(table, (Column){"metric", "Metric", COLUMN_TEXT, 0});
    table_add_column(table, (Column){"device", "Device", COLUMN_COUNT, COLUMN_DATA_ONLY});
    table_add_column(table, (Column){"passes_alone", "Passes alone", COLUMN_COUNT, 0});
    table_add_column(table, (Column){"passes", "Passes", COLUMN_COUNT, COLUMN_DATA_ONLY});
    VEC_EACH (counter, set) {
        size_t alone;
        if (!counter_set_passes(&(CounterSet){counter, 1, 1}, catalogue, &alone, error))
            return false;
        Row *row = table_add_row(table);
        if (!row)
            break;
        row->cells[0] = cell_text(table_text(table, "%s", counter->metric.text));
        if (counter->device != QUALIFIER_NONE) {
            row->cells[1] = cell_integer(counter->device);
            table->columns.items[1].flags = 0;
        }
        row->cells[2] = cell_integer((int64_t)alone);
        row->cells[3] = cell_integer((int64_t)passes);
    }
    return true;
}

bool counters_plan(const CountersCall *call, Table *table, Error *error) {
    CounterSet set = {0};
    size_t passes = 0, collected = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < call->operand_count; i++)
        ok = counter_set_add(&set, call->catalogue, call->operands[i], error);
    ok = ok && counter_set_passes(&set, call->catalogue, &passes, error) &&
         plan_add_rows(&set, call->catalogue, passes, table, error) &&
         counter_set_add_duration(&set, call->catalogue, error) &&
         counter_set_passes(&set, call->catalogue, &collected, error);
    if (collected > passes)
        table_add_note(table, "Collecting it takes %zu, with the kernel's duration.", collected);
    add_number(table, "passes", "Passes for the set", passes);
    table->flat = true;
    vec_free(&set);
    return ok;
}
