/* XML: the JSON fields as attributes. */
#include <string.h>

#include "write/cell.h"
#include "write/escape.h"
#include "write/report.h"

/* Counter names come from files, and not every text is an XML name. */
static void put_name(FILE *out, const char *key) {
    static const char allowed[] =
        "0123456789.-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (!*key || strchr("0123456789.-", *key))
        fputc('_', out);
    while (*key) {
        size_t plain = strspn(key, allowed);
        fwrite(key, 1, plain, out);
        key += plain;
        if (*key)
            fprintf(out, "_x%02X_", (unsigned char)*key++);
    }
}

static void put_attribute(FILE *out, const Column *column, Cell cell) {
    NumberText number = {""};
    if (column->type != COLUMN_TEXT)
        number = cell_for_programs(column->type, cell);
    if (column->type == COLUMN_TEXT ? !cell.present : !number.text[0])
        return;
    fputc(' ', out);
    put_name(out, column->key);
    fputs("=\"", out);
    put_xml_text(out, column->type == COLUMN_TEXT ? cell.text : number.text);
    fputc('"', out);
}

bool write_xml(const Report *report, FILE *out, Error *error) {
    (void)error;
    const Table *table = &report->table;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<report schema=\"1\" view=\"%s\" hidden_rows=\"%s\">\n  <totals",
            table->view, decimal_fixed(table->hidden_rows, 0, "").text);
    VEC_EACH (total, &table->totals)
        put_attribute(out, &total->column, total->cell);
    fputs("/>\n", out);
    for (size_t at = 0; at < table->rows.count && !ferror(out); at++) {
        fputs("  <row", out);
        for (size_t i = 0; i < table->columns.count; i++)
            put_attribute(out, &table->columns.items[i], table->rows.items[at]->cells[i]);
        fputs("/>\n", out);
    }
    VEC_EACH (note, &table->notes) {
        fputs("  <note>", out);
        put_xml_text(out, *note);
        fputs("</note>\n", out);
    }
    VEC_EACH (warning, &table->warnings) {
        fputs("  <warning code=\"", out);
        put_xml_text(out, warning->code);
        fprintf(out, "\" count=\"%s\">", decimal_fixed(warning->count, 0, "").text);
        put_xml_text(out, warning->message);
        fputs("</warning>\n", out);
    }
    fputs("</report>\n", out);
    return true;
}
