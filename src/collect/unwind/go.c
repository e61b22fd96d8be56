/* Go's "pclntab", as written by Go 1.18 and later. The runtime needs it for its own tracebacks, so
 * it is there even when symbols and DWARF are stripped. It gives each function's name, and for each
 * address the source line and the size of the frame. */
#include <string.h>

#include "collect/unwind/file.h"

#define MAGIC_GO_1_18 0xFFFFFFF0U
#define MAGIC_GO_1_20 0xFFFFFFF1U

/* Offsets in the runtime's `_func`. */
enum { FUNCTION_NAME = 4, FUNCTION_FRAME_SIZES = 16, FUNCTION_FILES = 20, FUNCTION_LINES = 24 };
enum { FUNCTION_UNIT = 32, FLAG_TOP_FRAME = 1, FLAG_SWITCHES_STACK = 2 };

/* 0 outside the table. */
static uint64_t number_at(const CodeSpan *span, uint64_t offset, size_t size_bytes) {
    uint64_t number = 0;
    if (offset < span->size_bytes && size_bytes <= span->size_bytes - offset)
        memcpy(&number, span->bytes + offset, size_bytes);
    return number;
}

static const char *text_at(const CodeSpan *span, uint64_t offset) {
    bool ends =
        offset < span->size_bytes && memchr(span->bytes + offset, 0, span->size_bytes - offset);
    return ends ? (const char *)span->bytes + offset : NULL;
}

static bool header_read(GoTable *table, CodeSpan span, uint64_t text_address) {
    uint64_t magic = number_at(&span, 0, 6), step_bytes = number_at(&span, 6, 1);
    if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || number_at(&span, 7, 1) != 8 ||
        (step_bytes != 1 && step_bytes != 4))
        return false;
    GoTable read = {.span = span,
                    .function_count = number_at(&span, 8, 8),
                    .text = number_at(&span, 24, 8),
                    .names = number_at(&span, 32, 8),
                    .units = number_at(&span, 40, 8),
                    .files = number_at(&span, 48, 8),
                    .values = number_at(&span, 56, 8),
                    .functions = number_at(&span, 64, 8),
                    .step_bytes = (uint32_t)step_bytes,
                    .flags_offset = magic == MAGIC_GO_1_18 ? 37 : 41};
    if (read.functions >= span.size_bytes || read.function_count >= span.size_bytes / 8)
        return false;
    read.text = read.text ? read.text : text_address;
    *table = read;
    return true;
}

void go_table_find(GoTable *table, CodeSpan span, bool search, uint64_t text_address) {
    while (span.size_bytes > 8 && !header_read(table, span, text_address) && search) {
        span.bytes += 8;
        span.size_bytes -= 8;
    }
}

/* The offset of the `_func` that holds the address, or 0. The index is pairs of 32-bit numbers: the
 * function's start, and that offset. */
static uint64_t function_find(const GoTable *table, uint64_t address, uint64_t *start) {
    uint64_t wanted = address - table->text, low = 0, high = table->function_count + 1;
    while (table->span.bytes && low < high) {
        uint64_t middle = (low + high) / 2;
        if (number_at(&table->span, table->functions + 8 * middle, 4) <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || low > table->function_count)
        return 0;
    uint64_t pair = table->functions + 8 * (low - 1);
    *start = table->text + number_at(&table->span, pair, 4);
    return table->functions + number_at(&table->span, pair + 4, 4);
}

static uint32_t varint_next(const CodeSpan *span, uint64_t *offset) {
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        uint64_t byte = number_at(span, (*offset)++, 1);
        value |= (uint32_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* A value that changes along a function is stored as pairs: its change, and for how many
 * instructions it then holds. -1 if the address has none. */
static int64_t value_at(const GoTable *table, uint64_t function, unsigned field,
                        uint64_t distance) {
    uint64_t first = number_at(&table->span, function + field, 4), covered = 0;
    int64_t value = -1;
    for (uint64_t at = table->values + first; first;) {
        uint32_t change = varint_next(&table->span, &at);
        uint32_t steps = varint_next(&table->span, &at);
        if (!change && (covered || !steps))
            break;
        value += change & 1 ? -(int64_t)(change >> 1) - 1 : change >> 1;
        covered += (uint64_t)steps * table->step_bytes;
        if (distance < covered)
            return value;
    }
    return -1;
}

const char *go_function(const GoTable *table, uint64_t address, uint64_t *start) {
    uint64_t function = function_find(table, address, start);
    uint64_t name = number_at(&table->span, function + FUNCTION_NAME, 4);
    return function ? text_at(&table->span, table->names + name) : NULL;
}

SourceLine go_line(const GoTable *table, uint64_t address) {
    uint64_t start, function = function_find(table, address, &start);
    int64_t file = function ? value_at(table, function, FUNCTION_FILES, address - start) : -1;
    int64_t line = function ? value_at(table, function, FUNCTION_LINES, address - start) : -1;
    if (file < 0 || line < 0)
        return (SourceLine){0};
    uint64_t unit = number_at(&table->span, function + FUNCTION_UNIT, 4);
    uint64_t name = number_at(&table->span, table->units + 4 * (unit + (uint64_t)file), 4);
    return (SourceLine){text_at(&table->span, table->files + name), (uint32_t)line};
}

const UnwindRule *go_rule(CodeFile *file, uint64_t address) {
    const GoTable *table = &file->go;
    uint64_t start, function = function_find(table, address, &start);
    int64_t size = function ? value_at(table, function, FUNCTION_FRAME_SIZES, address - start) : -1;
    UnwindRule *rule = size < 0 ? NULL : arena_alloc(&file->arena, sizeof *rule + sizeof(Place));
    if (!rule)
        return NULL;
    /* A goroutine's stack ends in runtime.goexit, and the scheduler's where it was switched to. */
    uint64_t flags = number_at(&table->span, function + table->flags_offset, 1);
    rule->kind = flags & (FLAG_TOP_FRAME | FLAG_SWITCHES_STACK) ? RULE_OUTERMOST : RULE_CALLED;
    rule->cfa = (Place){.kind = PLACE_REGISTER, .base = REGISTER_STACK, .offset = size};
    rule->restored[0] = (Place){.kind = PLACE_SAVED, .number = REGISTER_RETURN};
#if defined(__aarch64__)
    rule->restored[0].offset = -size;
    rule->count = size != 0; /* with no frame, the link register still holds the return address */
#else
    rule->cfa.offset += 8;
    rule->restored[0].offset = -8;
    rule->count = 1;
#endif
    return rule;
}
