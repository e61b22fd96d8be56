/* JSON: one object, with a line for each row. */
#include "write/json.h"

#include "write/cell.h"
#include "write/report.h"

/* An absent field is left out. */
static void put_field(JsonWriter *json, const Column *column, Cell cell) {
    if (column->type == COLUMN_TEXT) {
        if (cell.present)
            json_put_string(json, column->key, cell.text);
        return;
    }
    NumberText number = cell_for_programs(column->type, cell);
    if (number.text[0])
        json_put_raw(json, column->key, number.text);
}

static void put_totals(JsonWriter *json, const Table *table) {
    json_break_line(json, 1);
    if (!table->flat)
        json_begin_object(json, "totals");
    VEC_EACH (total, &table->totals)
        put_field(json, &total->column, total->cell);
    if (!table->flat)
        json_end_object(json);
}

static void begin_list(JsonWriter *json, const char *key) {
    json_break_line(json, 1);
    json_begin_array(json, key);
}

static void put_rows(JsonWriter *json, const Table *table) {
    begin_list(json, "rows");
    for (size_t at = 0; at < table->rows.count && !ferror(json->out); at++) {
        json_break_line(json, 2);
        json_begin_object(json, NULL);
        for (size_t i = 0; i < table->columns.count; i++)
            put_field(json, &table->columns.items[i], table->rows.items[at]->cells[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_break_line(json, 1);
    json_put_integer(json, "hidden_rows", table->hidden_rows);
}

void json_put_notes_and_warnings(JsonWriter *json, const Table *table) {
    begin_list(json, "notes");
    VEC_EACH (note, &table->notes) {
        json_break_line(json, 2);
        json_put_string(json, NULL, *note);
    }
    json_end_array(json);
    begin_list(json, "warnings");
    VEC_EACH (warning, &table->warnings) {
        json_break_line(json, 2);
        json_begin_object(json, NULL);
        json_put_string(json, "code", warning->code);
        json_put_integer(json, "count", warning->count);
        json_put_string(json, "message", warning->message);
        json_end_object(json);
    }
    json_end_array(json);
}

bool write_json(const Report *report, FILE *out, Error *error) {
    (void)error;
    const Table *table = &report->table;
    JsonWriter json = {.out = out, .spaced = true};
    json_begin_object(&json, NULL);
    json_put_integer(&json, "schema", 1);
    json_put_string(&json, "view", table->view);
    put_totals(&json, table);
    if (!table->flat || table->columns.count)
        put_rows(&json, table);
    json_put_notes_and_warnings(&json, table);
    json_end_object(&json);
    fputc('\n', out);
    return true;
}
