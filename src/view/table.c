/* Building a table. */
#include "view/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/decimal.h"

void table_add_column(Table *table, Column column) {
    table->failed |= !vec_push(&table->columns, column);
}

Row *table_add_row(Table *table) {
    size_t size_bytes = sizeof(Row) + table->columns.count * sizeof(Cell);
    Row *row = table->failed ? NULL : arena_alloc(&table->arena, size_bytes);
    table->failed = !row || !vec_push(&table->rows, row);
    return table->failed ? NULL : row;
}

void table_add_total(Table *table, Column column, Cell cell) {
    table->failed |= !vec_push(&table->totals, (Total){column, cell});
}

__attribute__((format(printf, 2, 0))) static const char *
table_format(Table *table, const char *format, va_list arguments) {
    char *made;
    int length = vasprintf(&made, format, arguments);
    const char *text = length < 0 ? NULL : arena_text(&table->arena, made, (size_t)length);
    if (length >= 0)
        free(made);
    table->failed |= !text;
    return text ? text : "";
}

const char *table_text(Table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = table_format(table, format, arguments);
    va_end(arguments);
    return text;
}

void table_add_note(Table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *note = table_format(table, format, arguments);
    va_end(arguments);
    table->failed |= !vec_push(&table->notes, note);
}

size_t table_find_column(const Table *table, const char *key) {
    for (size_t at = 0; at < table->columns.count; at++)
        if (strcmp(table->columns.items[at].key, key) == 0)
            return at;
    return SIZE_MAX;
}

static void own_text(Table *table, const char **text) {
    const char *copy = arena_text(&table->arena, *text, strlen(*text));
    table->failed |= !copy;
    *text = copy ? copy : "";
}

void table_own_text(Table *table) {
    for (size_t at = 0; at < table->columns.count; at++) {
        own_text(table, &table->columns.items[at].key);
        if (table->columns.items[at].type != COLUMN_TEXT)
            continue;
        VEC_EACH (row, &table->rows)
            if ((*row)->cells[at].present)
                own_text(table, &(*row)->cells[at].text);
    }
    VEC_EACH (total, &table->totals) {
        own_text(table, &total->column.key);
        if (total->column.type == COLUMN_TEXT && total->cell.present)
            own_text(table, &total->cell.text);
    }
    VEC_EACH (warning, &table->warnings) {
        own_text(table, &warning->code);
        own_text(table, &warning->message);
    }
}

int64_t cell_as_integer(ColumnType type, Cell cell) {
    if (type != COLUMN_REAL && type != COLUMN_PERCENT)
        return cell.whole > 0 ? (int64_t)divide_rounded(cell.integer, cell.whole) : cell.integer;
    double real = cell_as_real(type, cell);
    if (!(real > -9e18 && real < 9e18))
        return real < 0 ? INT64_MIN : INT64_MAX;
    /* Adding a half would itself round, and make odd counts from 2^52 on even. */
    int64_t whole = (int64_t)real;
    double fraction = real - (double)whole;
    return whole + (fraction >= 0.5) - (fraction <= -0.5);
}

double cell_as_real(ColumnType type, Cell cell) {
    if (type == COLUMN_REAL)
        return cell.real;
    if (type == COLUMN_PERCENT)
        return cell.whole ? 100.0 * (double)cell.integer / (double)cell.whole : 0;
    return (double)cell.integer / (double)max_i64(cell.whole, 1);
}

void table_free(Table *table) {
    vec_free(&table->columns);
    vec_free(&table->rows);
    vec_free(&table->totals);
    vec_free(&table->notes);
    vec_free(&table->warnings);
    arena_free(&table->arena);
    *table = (Table){0};
}
