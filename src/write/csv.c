/* CSV: the JSON fields as a heading line, then the rows. */
#include "write/cell.h"
#include "write/escape.h"
#include "write/report.h"

bool write_csv(const Report *report, FILE *out, Error *error) {
    (void)error;
    const Table *table = &report->table;
    for (size_t i = 0; i < table->columns.count; i++) {
        put_csv_field(out, table->columns.items[i].key);
        fputc(i + 1 < table->columns.count ? ',' : '\n', out);
    }
    for (size_t at = 0; at < table->rows.count && !ferror(out); at++) {
        for (size_t i = 0; i < table->columns.count; i++) {
            ColumnType type = table->columns.items[i].type;
            Cell cell = table->rows.items[at]->cells[i];
            if (type != COLUMN_TEXT)
                fputs(cell_for_programs(type, cell).text, out);
            else if (cell.present)
                put_csv_field(out, cell.text);
            fputc(i + 1 < table->columns.count ? ',' : '\n', out);
        }
    }
    return true;
}
