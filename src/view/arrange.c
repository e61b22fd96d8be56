/* Sort keys, and arranging a table whose rows are already built. */
#include "view/arrange.h"

#include <string.h>

#include "base/pattern.h"

/* PyTorch's sort_by names, in which `cuda` and `xpu` may stand for `device`. */
static const struct {
    const char *word, *key;
} aliases[] = {
    {"cpu_time_total", "cpu_total_ns"},
    {"self_cpu_time_total", "self_cpu_ns"},
    {"cpu_time", "cpu_avg_ns"},
    {"device_time_total", "device_total_ns"},
    {"self_device_time_total", "self_device_ns"},
    {"device_time", "device_avg_ns"},
    {"cpu_memory_usage", "cpu_mem_bytes"},
    {"self_cpu_memory_usage", "self_cpu_mem_bytes"},
    {"device_memory_usage", "device_mem_bytes"},
    {"self_device_memory_usage", "self_device_mem_bytes"},
    {"count", "calls"},
    {"key", "name"},
};

/* The length of a key without its unit. */
static size_t stem_length(const char *key) {
    const char *unit = strrchr(key, '_');
    bool has_unit = unit && (strcmp(unit, "_ns") == 0 || strcmp(unit, "_bytes") == 0);
    return has_unit ? (size_t)(unit - key) : strlen(key);
}

bool sort_means(const char *word, const Column *column) {
    static const char *const devices[] = {"cuda", "xpu", "privateuse1"};
    if (strcmp(word, column->key) == 0 || strcmp(word, column->heading) == 0)
        return true;
    char plain[256];
    snprintf(plain, sizeof plain, "%s", word);
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        const char *at = strstr(word, devices[i]);
        if (at)
            snprintf(plain, sizeof plain, "%.*sdevice%s", (int)(at - word), word,
                     at + strlen(devices[i]));
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(plain, aliases[i].word) == 0)
            return strcmp(column->key, aliases[i].key) == 0;
    size_t length = strlen(plain);
    return (length == stem_length(column->key) || length == strlen(column->key)) &&
           memcmp(plain, column->key, length) == 0;
}

size_t sort_column(Table *table, const char *word, Error *error) {
    for (size_t at = 0; at < table->columns.count; at++)
        if (sort_means(word, &table->columns.items[at]))
            return at;
    /* Only now, so that self_cpu is the time and not its share. */
    char share[256];
    snprintf(share, sizeof share, "%s_percent", word);
    if (table_find_column(table, share) != SIZE_MAX)
        return table_find_column(table, share);
    error_format(error, "--sort '%.100s': this table sorts by", word);
    VEC_EACH (column, &table->columns)
        error_format(error, "%s%s %.*s", error->message, column == table->columns.items ? "" : ",",
                     (int)stem_length(column->key), column->key);
    table->misused = true;
    return SIZE_MAX;
}

int64_t sort_value(ColumnType type, Cell cell) {
    if (!cell.present)
        return INT64_MIN;
    if (type != COLUMN_REAL && type != COLUMN_PERCENT)
        return cell_as_integer(type, cell);
    /* The bits of a double order as it does, once those of a negative one are flipped. */
    double real = cell_as_real(type, cell);
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

typedef struct SortedRow {
    int64_t value;
    const char *text;
    size_t position;
    Row *row;
} SortedRow;

static int row_compare(const void *left, const void *right) {
    const SortedRow *a = left, *b = right;
    int order = a->value != b->value ? COMPARE(b->value, a->value) : strcmp(a->text, b->text);
    return order ? order : COMPARE(a->position, b->position);
}

static bool sort_rows(Table *table, size_t column, Error *error) {
    ColumnType type = table->columns.items[column].type;
    SortedRow *sorted = calloc(table->rows.count + 1, sizeof *sorted);
    if (!sorted)
        return error_memory(error);
    for (size_t at = 0; at < table->rows.count; at++) {
        Row *row = table->rows.items[at];
        Cell cell = row->cells[column];
        sorted[at] = type == COLUMN_TEXT && cell.present
                         ? (SortedRow){0, cell.text, at, row}
                         : (SortedRow){sort_value(type, cell), "", at, row};
    }
    qsort(sorted, table->rows.count, sizeof *sorted, row_compare);
    for (size_t at = 0; at < table->rows.count; at++)
        table->rows.items[at] = sorted[at].row;
    free(sorted);
    return true;
}

static void filter_rows(Table *table, const char *pattern) {
    size_t column = 0, kept = 0;
    while (column < table->columns.count && table->columns.items[column].type != COLUMN_TEXT)
        column++;
    if (column == table->columns.count) {
        table_add_note(table, "--filter does not apply: these rows have no names.");
        return;
    }
    VEC_EACH (row, &table->rows)
        if ((*row)->cells[column].present && pattern_occurs(pattern, (*row)->cells[column].text))
            table->rows.items[kept++] = *row;
    if (kept < table->rows.count)
        table_add_note(table, "Rows left out by --filter: %zu.", table->rows.count - kept);
    table->rows.count = kept;
}

bool table_arrange(Table *table, const ReportOptions *options, Error *error) {
    if (options->filter)
        filter_rows(table, options->filter);
    if (options->sort) {
        size_t column = sort_column(table, options->sort, error);
        if (column == SIZE_MAX || !sort_rows(table, column, error))
            return false;
    }
    if (options->limit && table->rows.count > options->limit) {
        table->hidden_rows += table->rows.count - options->limit;
        table->rows.count = options->limit;
    }
    return true;
}
