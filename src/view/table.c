/* Building a table. */
#include "view/table.h"

#include <stdarg.h>
#include <stdio.h>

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

void table_free(Table *table) {
    vec_free(&table->columns);
    vec_free(&table->rows);
    vec_free(&table->totals);
    vec_free(&table->notes);
    vec_free(&table->warnings);
    arena_free(&table->arena);
    *table = (Table){0};
}
