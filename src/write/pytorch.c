/* The layout of key_averages().table(), to the byte. PyTorch counts characters, not display cells,
 * and rounds floating-point microseconds, so this file does both. */
#include "write/pytorch.h"

#include <string.h>

#include "base/utf8.h"
#include "write/cell.h"
#include "write/escape.h"
#include "write/prose.h"

enum { NAME_WIDTH_MAX = 55, SHAPES_WIDTH_MAX = 80, STACK_WIDTH_MAX = 75 };
enum { DOTS = 3, NUMBER_WIDTH = 12, SLACK = 4 };

static const char between_frames[] = " < ";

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

static bool is_stack(const Column *column) {
    return strcmp(column->key, "python_stack") == 0;
}

/* Gives the first frame of a stack, ready to print, and leaves the others in `*stack`. */
static const char *frame_take(Sheet *sheet, const char **stack) {
    const char *end = strstr(*stack, between_frames);
    size_t length = end ? (size_t)(end - *stack) : strlen(*stack);
    const char *frame = arena_text(&sheet->arena, *stack, length);
    frame = frame ? text_visible(&sheet->arena, frame) : NULL;
    *stack += length + (end ? strlen(between_frames) : 0);
    sheet->failed |= !frame;
    return frame ? frame : "";
}

static const char *stack_of(const Row *row, size_t position) {
    return row->cells[position].text ? row->cells[position].text : "";
}

static size_t longest_frame(Sheet *sheet, size_t position) {
    size_t longest = 0;
    for (size_t at = 0; at < sheet->table->rows.count; at++)
        for (const char *stack = stack_of(sheet->table->rows.items[at], position); *stack;)
            longest = max_u64(longest, utf8_count(frame_take(sheet, &stack)));
    return longest;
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
        } else if (is_stack(column)) {
            size_t longest = longest_frame(sheet, table_find_column(table, column->key));
            if (!longest)
                continue;
            width = min_u64(longest + SLACK, sheet->stack_width);
        } else if (column->type == COLUMN_TEXT) {
            width = SHAPES_WIDTH_MAX;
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

/* Left-aligned. A frame that is too long keeps its end, which has the function's name. */
static void put_frame(FILE *out, size_t width, const char *frame) {
    size_t characters = utf8_count(frame);
    const char *dots = characters > width && width > DOTS ? "..." : "";
    for (; characters + strlen(dots) > width; characters--)
        do
            frame++;
        while ((*frame & 0xC0) == 0x80);
    fprintf(out, "%s%s%*s  ", dots, frame, (int)(width - characters - strlen(dots)), "");
}

/* Each further frame has a line of its own, and an empty line ends the stack. */
static void put_other_frames(FILE *out, Sheet *sheet, const char *stack) {
    for (bool ended = false; !ended;) {
        ended = !*stack;
        VEC_EACH (field, &sheet->fields)
            put_frame(out, field->width, is_stack(field->column) ? frame_take(sheet, &stack) : "");
        fputc('\n', out);
    }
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
        const Row *row = sheet->table->rows.items[at];
        const char *stack = NULL;
        VEC_EACH (field, &sheet->fields) {
            Cell cell = row->cells[field->position];
            if (is_stack(field->column)) {
                stack = stack_of(row, field->position);
                put_frame(out, field->width, frame_take(sheet, &stack));
            } else if (field->column->type == COLUMN_TEXT) {
                put_text(out, sheet, field, cell.text, false);
            } else {
                put_field(out, field->width, pytorch_number(field->column, cell, sheet->unit).text,
                          SIZE_MAX, "");
            }
        }
        fputc('\n', out);
        if (stack)
            put_other_frames(out, sheet, stack);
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
        options->pytorch_stack_width ? options->pytorch_stack_width : STACK_WIDTH_MAX;
    choose_fields(&sheet);
    put_rule(out, &sheet);
    VEC_EACH (field, &sheet.fields) {
        if (is_stack(field->column))
            fprintf(out, "%-*s  ", (int)field->width, "Source Location");
        else
            put_text(out, &sheet, field, field->column->heading, true);
    }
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
