/* JSON: one object, with a line for each row. */
#include "write/cell.h"
#include "write/escape.h"
#include "write/report.h"

/* An absent field is left out. */
static void put_field(FILE *out, const Column *column, Cell cell, bool *any) {
    NumberText number = {""};
    if (column->type != COLUMN_TEXT)
        number = cell_for_programs(column->type, cell);
    if (column->type == COLUMN_TEXT ? !cell.present : !number.text[0])
        return;
    if (*any)
        fputs(", ", out);
    *any = true;
    put_json_string(out, column->key);
    fputs(": ", out);
    if (column->type == COLUMN_TEXT)
        put_json_string(out, cell.text);
    else
        fputs(number.text, out);
}

static void put_rows(FILE *out, const Table *table) {
    fputs(" \"rows\": [", out);
    for (size_t at = 0; at < table->rows.count && !ferror(out); at++) {
        bool any = false;
        fputs(at ? ",\n  {" : "\n  {", out);
        for (size_t i = 0; i < table->columns.count; i++)
            put_field(out, &table->columns.items[i], table->rows.items[at]->cells[i], &any);
        fputc('}', out);
    }
    fprintf(out, "],\n \"hidden_rows\": %s,\n", decimal_fixed(table->hidden_rows, 0, "").text);
}

bool write_json(const Report *report, FILE *out, Error *error) {
    (void)error;
    const Table *table = &report->table;
    fputs("{\"schema\": 1, \"view\": ", out);
    put_json_string(out, table->view);
    fputs(table->flat ? ",\n " : ",\n \"totals\": {", out);
    bool any = false;
    VEC_EACH (total, &table->totals)
        put_field(out, &total->column, total->cell, &any);
    fputs(table->flat ? ",\n" : "},\n", out);
    if (!table->flat || table->columns.count)
        put_rows(out, table);
    fputs(" \"notes\": [", out);
    VEC_EACH (note, &table->notes) {
        fputs(note == table->notes.items ? "\n  " : ",\n  ", out);
        put_json_string(out, *note);
    }
    fputs("],\n \"warnings\": [", out);
    VEC_EACH (warning, &table->warnings) {
        fputs(warning == table->warnings.items ? "\n  {\"code\": " : ",\n  {\"code\": ", out);
        put_json_string(out, warning->code);
        fprintf(out, ", \"count\": %s, \"message\": ", decimal_fixed(warning->count, 0, "").text);
        put_json_string(out, warning->message);
        fputc('}', out);
    }
    fputs("]}\n", out);
    return true;
}
