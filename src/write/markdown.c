/* A Markdown table, with the footer as a list. Warnings are in it, since it is read elsewhere. */
#include "write/cell.h"
#include "write/escape.h"
#include "write/prose.h"
#include "write/report.h"

static void put_cell(FILE *out, const Table *table, const Row *row, size_t at, TimeUnit unit) {
    const Column *column = &table->columns.items[at];
    if (at == 0) {
        for (uint32_t level = 0; level < row->depth && level < INDENT_MAX_LEVELS; level++)
            fputs("&nbsp;&nbsp;", out);
        if (row->depth > INDENT_MAX_LEVELS)
            fprintf(out, "%u: ", row->depth);
    }
    if (column->type != COLUMN_TEXT)
        fputs(cell_for_people(column, row->cells[at], unit).text, out);
    else
        put_markdown_text(out, cell_text_for_people(column, row->cells[at]));
    if (at == 0 && row->tag)
        fputs(row->tag, out);
}

bool write_markdown(const Report *report, FILE *out, Error *error) {
    (void)error;
    const Table *table = &report->table;
    TimeUnit unit = table_time_unit(table, report->options->time_unit);
    for (size_t line = 0; line < table->rows.count + 2 && !ferror(out); line++) {
        for (size_t at = 0; at < table->columns.count; at++) {
            const Column *column = &table->columns.items[at];
            if (column->flags & COLUMN_DATA_ONLY)
                continue;
            fputs("| ", out);
            if (line == 0)
                put_markdown_text(out, column->heading);
            else if (line == 1)
                fputs(column->type == COLUMN_TEXT ? ":--" : "--:", out);
            else
                put_cell(out, table, table->rows.items[line - 2], at, unit);
            fputc(' ', out);
        }
        fputs("|\n", out);
    }
    put_footer(out, table, &(ProseStyle){"- ", put_markdown_text, unit, true, 0});
    return true;
}
