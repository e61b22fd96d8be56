/* The footer of the text and Markdown tables. */
#include "write/prose.h"

#include "write/cell.h"

static void start_line(FILE *out, const ProseStyle *style, bool *any) {
    if (!*any)
        fputc('\n', out);
    *any = true;
    fputs(style->line_start, out);
}

void put_footer(FILE *out, const Table *table, const ProseStyle *style) {
    bool any = false;
    VEC_EACH (total, &table->totals) {
        if ((total->column.flags & COLUMN_DATA_ONLY) || !total->cell.present)
            continue;
        start_line(out, style, &any);
        style->put_text(out, total->column.heading);
        fputs(": ", out);
        if (total->column.type == COLUMN_TEXT)
            style->put_text(out, total->cell.text);
        else
            fputs(cell_for_people(&total->column, total->cell, style->unit).text, out);
        fputc('\n', out);
    }
    if (table->hidden_rows) {
        start_line(out, style, &any);
        fprintf(out, "%s more row%s hidden; --limit 0 shows all.\n",
                decimal_fixed(table->hidden_rows, 0, "").text, table->hidden_rows > 1 ? "s" : "");
    }
    VEC_EACH (note, &table->notes) {
        start_line(out, style, &any);
        style->put_text(out, *note);
        fputc('\n', out);
    }
    for (size_t at = 0; style->warnings && at < table->warnings.count; at++) {
        start_line(out, style, &any);
        fprintf(out, "Warning: %s x ", decimal_fixed(table->warnings.items[at].count, 0, "").text);
        style->put_text(out, table->warnings.items[at].message);
        fputc('\n', out);
    }
}
