/* A table as data for the HTML page.
 *
 * Figures are stored by column, as series: texts of comma-separated numbers, one for each row, or a
 * single one for all. So the page splits only the columns that it shows and keeps every digit of a
 * 64-bit integer. Equal series, such as a time and the part of its percentage, are stored once. */
#include <string.h>

#include "view/arrange.h"
#include "write/cell.h"
#include "write/html/html.h"

typedef struct TableWriter {
    JsonWriter json;
    const Table *table;
    TimeUnit unit;
    HtmlPage *page;
    Names series;
    VEC(char) line;
} TableWriter;

/* One row's item of a series. It is empty where the row has no such figure. */
typedef NumberText SeriesReader(TableWriter *writer, const Row *row, size_t column);

static NumberText text_id(TableWriter *writer, const char *text) {
    return decimal_fixed(html_text_id(writer->page, text), 0, "");
}

static NumberText read_value(TableWriter *writer, const Row *row, size_t column) {
    ColumnType type = writer->table->columns.items[column].type;
    Cell cell = row->cells[column];
    if (!cell.present || type == COLUMN_REAL)
        return cell_for_programs(type, cell);
    return type == COLUMN_TEXT ? text_id(writer, cell.text) : decimal_fixed(cell.integer, 0, "");
}

static NumberText read_whole(TableWriter *writer, const Row *row, size_t column) {
    (void)writer;
    return decimal_fixed(row->cells[column].whole, 0, "");
}

/* The page formats integers itself, but does not imitate printf. */
static NumberText read_shown(TableWriter *writer, const Row *row, size_t column) {
    return cell_for_people(&writer->table->columns.items[column], row->cells[column], writer->unit);
}

static NumberText read_depth(TableWriter *writer, const Row *row, size_t column) {
    (void)writer, (void)column;
    return decimal_fixed(row->depth, 0, "");
}

static NumberText read_tag(TableWriter *writer, const Row *row, size_t column) {
    (void)column;
    return text_id(writer, row->tag ? row->tag : "");
}

/* Writes a member whose value is the series' position among the table's. */
static void put_series(TableWriter *writer, const char *key, SeriesReader *read, size_t column) {
    size_t first_bytes = 0;
    bool all_equal = true;
    writer->line.count = 0;
    VEC_EACH (row, &writer->table->rows) {
        NumberText item = read(writer, *row, column);
        size_t size_bytes = strlen(item.text) + 1;
        if (!vec_reserve(&writer->line, writer->line.count + size_bytes)) {
            writer->page->failed = true;
            return;
        }
        char *to = writer->line.items + writer->line.count;
        *(char *)mempcpy(to, item.text, size_bytes - 1) = ',';
        writer->line.count += size_bytes;
        first_bytes = first_bytes ? first_bytes : size_bytes;
        all_equal = all_equal && memcmp(to, writer->line.items, size_bytes) == 0;
    }
    size_t kept_bytes = all_equal ? first_bytes : writer->line.count;
    NameId id =
        kept_bytes ? names_intern(&writer->series, writer->line.items, kept_bytes - 1) : NAME_EMPTY;
    writer->page->failed |= id == NAME_NONE;
    json_put_integer(&writer->json, key, id);
}

/* The characters that the column's largest figure takes. */
static size_t column_characters(const TableWriter *writer, size_t at) {
    const Column *column = &writer->table->columns.items[at];
    Cell largest = {0};
    double largest_size = -1;
    VEC_EACH (row, &writer->table->rows) {
        Cell cell = (*row)->cells[at];
        double size = cell.present ? __builtin_fabs(cell_as_real(column->type, cell)) : -1;
        if (size > largest_size) {
            largest = cell;
            largest_size = size;
        }
    }
    return strlen(cell_for_people(column, largest, writer->unit).text);
}

static void put_column_start(JsonWriter *json, const Column *column) {
    static const char *const types[] = {
        [COLUMN_TEXT] = "text", [COLUMN_FLAG] = "flag",   [COLUMN_COUNT] = "count",
        [COLUMN_TIME] = "time", [COLUMN_BYTES] = "bytes", [COLUMN_PERCENT] = "percent",
        [COLUMN_REAL] = "real"};
    json_break_line(json, 0);
    json_begin_object(json, NULL);
    json_put_string(json, "key", column->key);
    html_put_string(json, "heading", column->heading);
    json_put_string(json, "type", types[column->type]);
    if (column->flags & COLUMN_DATA_ONLY)
        json_put_bool(json, "hidden", true);
    if (column->flags & COLUMN_SIGNED)
        json_put_bool(json, "signed", true);
}

static void put_column(TableWriter *writer, size_t at, const char *sort) {
    const Column *column = &writer->table->columns.items[at];
    put_column_start(&writer->json, column);
    put_series(writer, "values", read_value, at);
    if (column->type == COLUMN_TIME || column->type == COLUMN_PERCENT)
        put_series(writer, "wholes", read_whole, at);
    if (column->type == COLUMN_REAL)
        put_series(writer, "shown", read_shown, at);
    if (column->type != COLUMN_TEXT)
        json_put_integer(&writer->json, "characters", column_characters(writer, at));
    if (sort && sort_means(sort, column))
        json_put_bool(&writer->json, "sorted", true);
    json_end_object(&writer->json);
}

static void put_totals_and_notes(TableWriter *writer) {
    JsonWriter *json = &writer->json;
    json_begin_array(json, "totals");
    VEC_EACH (total, &writer->table->totals) {
        put_column_start(json, &total->column);
        if (total->cell.present && total->column.type == COLUMN_TEXT) {
            html_put_string(json, "text", total->cell.text);
        } else if (total->cell.present) {
            json_put_string(json, "text",
                            cell_for_people(&total->column, total->cell, writer->unit).text);
            json_put_string(json, "exact", cell_for_programs(total->column.type, total->cell).text);
        }
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "notes");
    VEC_EACH (note, &writer->table->notes)
        html_put_string(json, NULL, *note);
    json_end_array(json);
}

void html_put_table(HtmlPage *page, const Table *table, const ReportOptions *options) {
    static const char *const units[] = {
        [UNIT_AUTO] = "", [UNIT_NS] = "ns", [UNIT_US] = "us", [UNIT_MS] = "ms", [UNIT_S] = "s"};
    FILE *out = page->out;
    TableWriter writer = {
        {.out = out}, table, table_time_unit(table, options->time_unit), .page = page};
    html_block_open(out, "table", table->view);
    json_begin_object(&writer.json, NULL);
    json_put_integer(&writer.json, "rows", table->rows.count);
    json_put_integer(&writer.json, "hiddenRows", table->hidden_rows);
    json_put_string(&writer.json, "unit", units[writer.unit]);
    put_series(&writer, "depths", read_depth, 0);
    put_series(&writer, "tags", read_tag, 0);
    put_totals_and_notes(&writer);
    json_begin_array(&writer.json, "columns");
    for (size_t at = 0; at < table->columns.count; at++)
        put_column(&writer, at, options->sort);
    json_end_array(&writer.json);
    json_end_object(&writer.json);
    /* A series holds only numbers and their units, so it cannot end the block. */
    for (NameId id = 0; id < names_count(&writer.series); id++) {
        fputs("\n\n", out);
        fputs(names_text(&writer.series, id), out);
    }
    html_block_close(out);
    html_put_histograms(out, table);
    names_free(&writer.series);
    vec_free(&writer.line);
}
