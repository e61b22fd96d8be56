/* The layout of key_averages().table(), to the byte. PyTorch counts characters, not display cells,
 * and rounds floating-point microseconds, so this file does both. */
#include "write/pytorch.h"

#include <string.h>

#include "base/utf8.h"
#include "write/cell.h"
#include "write/escape.h"
#include "write/prose.h"

enum { NAME_WIDTH_MAX = 55, SHAPES_WIDTH_MAX = 80, DOTS = 3, NUMBER_WIDTH = 12, SLACK = 4 };

typedef struct Field {
    const Column *column;
    size_t position, width;
} Field;

typedef struct Sheet {
    const Table *table;
    VEC(Field) fields;
    TimeUnit unit;
    size_t name_width, shapes_width, stack_width; /* the most that each may take */
    Arena arena;
    bool failed;
} Sheet;

static NumberText with_suffix(NumberText number, const char *suffix) {
    size_t length = strlen(number.text);
    snprintf(number.text + length, sizeof number.text - length, "%s", suffix);
    return number;
}

static NumberText pytorch_time(Cell cell, TimeUnit unit) {
    double time_us = (double)cell.integer / 1000 / (double)max_i64(cell.whole, 1);
    if (unit == UNIT_NS)
        return with_suffix(decimal_real(time_us * 1000, 'f', 3), "ns");
    if (unit == UNIT_S || (unit == UNIT_AUTO && time_us >= 1e6))
        return with_suffix(decimal_real(time_us / 1e6, 'f', 3), "s");
    if (unit == UNIT_MS || (unit == UNIT_AUTO && time_us >= 1e3))
        return with_suffix(decimal_real(time_us / 1e3, 'f', 3), "ms");
    return with_suffix(decimal_real(time_us, 'f', 3), "us");
}

static NumberText pytorch_bytes(int64_t size_bytes) {
    static const char *const suffixes[] = {" KB", " MB", " GB"};
    for (int step = 3; step > 0; step--) {
        int64_t unit_bytes = INT64_C(1) << (10 * step);
        if (size_bytes / unit_bytes)
            return with_suffix(decimal_real((double)size_bytes / (double)unit_bytes, 'f', 2),
                               suffixes[step - 1]);
    }
    return decimal_fixed(size_bytes, 0, " B");
}

static NumberText pytorch_number(const Column *column, Cell cell, TimeUnit unit) {
    if (cell.present && column->type == COLUMN_TIME)
        return pytorch_time(cell, unit);
    if (cell.present && column->type == COLUMN_BYTES)
        return pytorch_bytes(cell.integer);
    if (column->type != COLUMN_PERCENT)
        return cell_for_people(column, cell, unit);
    if (!cell.whole)
        return (NumberText){"NaN"};
    double share = (double)cell.integer / 1000 * 100 / ((double)cell.whole / 1000);
    return with_suffix(decimal_real(share, 'f', 2), "%");
}

static void add_field(Sheet *sheet, const char *key, size_t width) {
    size_t at = table_find_column(sheet->table, key);
    if (at != SIZE_MAX)
        sheet->failed |=
            !vec_push(&sheet->fields, (Field){&sheet->table->columns.items[at], at, width});
}

/* The shown columns in their order, but for memory: PyTorch has its own, before the calls. */
static void choose_fields(Sheet *sheet) {
    const Table *table = sheet->table;
    VEC_EACH (column, &table->columns) {
        size_t width = NUMBER_WIDTH;
        if ((column->flags & COLUMN_DATA_ONLY) || column->type == COLUMN_BYTES)
            continue;
        if (strcmp(column->key, "calls") == 0) {
            add_field(sheet, "cpu_mem_bytes", width);
            add_field(sheet, "self_cpu_mem_bytes", width);
            if (table->pytorch.has_device_memory) {
                add_field(sheet, "device_mem_bytes", width);
                add_field(sheet, "self_device_mem_bytes", width);
            }
        } else if (strcmp(column->key, "name") == 0) {
            width = min_u64(table->pytorch.longest_name + SLACK, sheet->name_width);
        } else if (strcmp(column->key, "shapes") == 0) {
            if (!table->pytorch.longest_shapes)
                continue;
            width = min_u64(table->pytorch.longest_shapes + SLACK, sheet->shapes_width);
        } else if (column->type == COLUMN_TEXT) {
            width = sheet->stack_width;
        }
        add_field(sheet, column->key, width);
    }
}

/* Writes at most `most` characters and then `ending`, right-aligned. */
static void put_field(FILE *out, size_t width, const char *text, size_t most, const char *ending) {
    size_t characters = min_u64(utf8_count(text), most), length = 0;
    for (size_t seen = 0; text[length]; length++)
        if ((text[length] & 0xC0) != 0x80 && seen++ == characters)
            break;
    size_t used = characters + strlen(ending);
    fprintf(out, "%*s%.*s%s  ", (int)(width - min_u64(used, width)), "", (int)length, text, ending);
}

static void put_text(FILE *out, Sheet *sheet, const Field *field, const char *text, bool whole) {
    text = text_visible(&sheet->arena, text);
    sheet->failed |= !text;
    if (!text)
        return;
    size_t cut = max_u64(sheet->name_width, DOTS) - DOTS;
    if (!whole && field->position == 0 && utf8_count(text) >= cut)
        put_field(out, field->width, text, cut, "...");
    else
        put_field(out, field->width, text, whole || !field->position ? SIZE_MAX : field->width, "");
}

static void put_rule(FILE *out, const Sheet *sheet) {
    VEC_EACH (field, &sheet->fields) {
        for (size_t cell = 0; cell < field->width; cell++)
            fputc('-', out);
        fputs("  ", out);
    }
    fputc('\n', out);
}

static void put_rows(FILE *out, Sheet *sheet) {
    for (size_t at = 0; at < sheet->table->rows.count && !ferror(out); at++) {
        VEC_EACH (field, &sheet->fields) {
            Cell cell = sheet->table->rows.items[at]->cells[field->position];
            if (field->column->type == COLUMN_TEXT)
                put_text(out, sheet, field, cell.text, false);
            else
                put_field(out, field->width, pytorch_number(field->column, cell, sheet->unit).text,
                          SIZE_MAX, "");
        }
        fputc('\n', out);
    }
}

bool write_pytorch_table(const Report *report, FILE *out, Error *error) {
    const Table *table = &report->table;
    if (!table->rows.count)
        return true;
    Sheet sheet = {.table = table, .unit = table_time_unit(table, report->options->time_unit)};
    const ReportOptions *options = report->options;
    sheet.name_width = options->pytorch_name_width ? options->pytorch_name_width : NAME_WIDTH_MAX;
    sheet.shapes_width =
        options->pytorch_shapes_width ? options->pytorch_shapes_width : SHAPES_WIDTH_MAX;
    sheet.stack_width =
        options->pytorch_stack_width ? options->pytorch_stack_width : SHAPES_WIDTH_MAX;
    choose_fields(&sheet);
    put_rule(out, &sheet);
    VEC_EACH (field, &sheet.fields)
        put_text(out, &sheet, field, field->column->heading, true);
    fputc('\n', out);
    put_rule(out, &sheet);
    put_rows(out, &sheet);
    put_rule(out, &sheet);
    VEC_EACH (total, &table->totals)
        if (strncmp(total->column.key, "self_", 5) == 0 &&
            !(total->column.flags & COLUMN_DATA_ONLY))
            fprintf(out, "%s: %s\n", total->column.heading,
                    pytorch_time(total->cell, sheet.unit).text);
    put_footer(out, &(Table){.warnings = table->warnings},
               &(ProseStyle){"", put_visible, sheet.unit, report->options->warnings_in_footer, 0});
    vec_free(&sheet.fields);
    arena_free(&sheet.arena);
    return !sheet.failed || error_memory(error);
}
