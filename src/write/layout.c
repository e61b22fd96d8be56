/* Fitting gives up, in this order: the length of texts beyond a comfortable one, the padding of
 * numbers, headings on one line, the comfort of texts, and last whole columns. */
#include "write/layout.h"

#include <string.h>

#include "write/cell.h"
#include "write/escape.h"
#include "write/prose.h"
#include "write/shorten.h"

enum { NAME_CELLS = 20, NUMBER_CELLS = 12, COMFORT_CELLS = 40, LEAST_CELLS = 8 };

static bool is_text(const Slot *slot) {
    return slot->column->type == COLUMN_TEXT;
}

/* What stands before the first column's text. */
static NumberText depth_label(const Row *row, size_t max_levels) {
    return row->depth > max_levels ? decimal_fixed(row->depth, 0, ": ") : (NumberText){""};
}

static size_t decoration_cells(const Row *row, size_t max_levels) {
    return 2 * min_u64(row->depth, max_levels) + strlen(depth_label(row, max_levels).text) +
           (row->tag ? strlen(row->tag) : 0);
}

static bool measure(Layout *layout, Slot *slot, const Table *table) {
    slot->heading[0] = "";
    slot->heading[1] = text_visible(&layout->arena, slot->column->heading);
    slot->texts =
        is_text(slot) ? arena_alloc(&layout->arena, table->rows.count * sizeof *slot->texts) : NULL;
    if (!slot->heading[1] || (is_text(slot) && !slot->texts))
        return false;
    for (size_t at = 0; at < table->rows.count; at++) {
        const Row *row = table->rows.items[at];
        Cell cell = row->cells[slot->position];
        size_t cells;
        if (slot->texts) {
            slot->texts[at] =
                text_visible(&layout->arena, cell_text_for_people(slot->column, cell));
            if (!slot->texts[at])
                return false;
            cells = text_cells(slot->texts[at]) +
                    (slot->position ? 0 : decoration_cells(row, INDENT_MAX_LEVELS));
        } else {
            cells = strlen(cell_for_people(slot->column, cell, layout->unit).text);
        }
        slot->value_cells = max_u64(slot->value_cells, cells);
    }
    return true;
}

static size_t heading_cells(const Slot *slot) {
    return max_u64(text_cells(slot->heading[0]), text_cells(slot->heading[1]));
}

/* Sets every width, and gives their sum with the gaps. */
static size_t set_widths(Layout *layout, size_t text_cap, size_t number_floor) {
    size_t total = 0;
    for (size_t at = 0; at < layout->count; at++) {
        Slot *slot = &layout->slots[at];
        size_t wanted = is_text(slot) ? max_u64(slot->value_cells, slot->position ? 0 : NAME_CELLS)
                                      : max_u64(slot->value_cells, number_floor);
        slot->width =
            max_u64(is_text(slot) ? min_u64(wanted, text_cap) : wanted, heading_cells(slot));
        total += slot->width + (at ? GAP_CELLS : 0);
    }
    return total;
}

/* Breaks each heading that is wider than its numbers, at the space nearest its middle. */
static bool stack_headings(Layout *layout) {
    for (size_t at = 0; at < layout->count; at++) {
        Slot *slot = &layout->slots[at];
        const char *heading = slot->heading[1], *best = NULL;
        size_t length = strlen(heading), best_cells = length;
        for (const char *space = heading; (space = strchr(space, ' ')); space++) {
            size_t cells = max_u64((size_t)(space - heading), strlen(space + 1));
            best = cells < best_cells ? space : best;
            best_cells = min_u64(cells, best_cells);
        }
        if (!best || is_text(slot) || length <= slot->value_cells)
            continue;
        slot->heading[0] = arena_text(&layout->arena, heading, (size_t)(best - heading));
        slot->heading[1] = best + 1;
        layout->stacked = true;
        if (!slot->heading[0])
            return false;
    }
    return true;
}

/* Takes out the last column or, unless `in_order`, the last minor one if there is any. */
static void drop_column(Layout *layout, bool in_order) {
    size_t victim = layout->count - 1;
    for (size_t at = 1; !in_order && at < layout->count; at++)
        victim = layout->slots[at].column->flags & COLUMN_MINOR ? at : victim;
    layout->next_position = layout->slots[victim].position;
    memmove(&layout->slots[victim], &layout->slots[victim + 1],
            (--layout->count - victim) * sizeof *layout->slots);
    layout->dropped_count++;
}

static bool fit(Layout *layout, size_t width, bool continues) {
    size_t comfort = COMFORT_CELLS;
    for (size_t at = 1; at < layout->count; at++) /* shapes and stacks say little when cut */
        comfort = is_text(&layout->slots[at]) && !(layout->slots[at].column->flags & COLUMN_PATH)
                      ? width
                      : comfort;
    size_t floor = set_widths(layout, comfort, NUMBER_CELLS) > width ? 0 : NUMBER_CELLS;
    if (set_widths(layout, comfort, floor) > width && !stack_headings(layout))
        return false;
    while (layout->count > 2 &&
           set_widths(layout, continues ? COMFORT_CELLS : NAME_CELLS, floor) > width)
        drop_column(layout, continues);
    size_t low = LEAST_CELLS, high = width;
    while (low < high) {
        size_t cap = high - (high - low) / 2;
        if (set_widths(layout, cap, floor) <= width)
            low = cap;
        else
            high = cap - 1;
    }
    set_widths(layout, low, floor);
    return true;
}

static bool shorten(Layout *layout, Slot *slot, const Table *table, size_t max_levels) {
    FittedText *labels = calloc(table->rows.count + 1, sizeof *labels);
    for (size_t at = 0; labels && at < table->rows.count; at++) {
        size_t taken = slot->position ? 0 : decoration_cells(table->rows.items[at], max_levels);
        labels[at] = (FittedText){slot->texts[at], slot->width - min_u64(taken, slot->width)};
    }
    bool ok = labels && texts_shorten(labels, table->rows.count, &layout->arena);
    for (size_t at = 0; ok && at < table->rows.count; at++)
        slot->texts[at] = labels[at].text;
    free(labels);
    return ok;
}

/* Indenting takes at most two fifths of a narrow column, and leaves every name some room. */
static size_t levels_that_fit(const Table *table, size_t width) {
    size_t needed = LEAST_CELLS;
    VEC_EACH (row, &table->rows)
        needed = max_u64(needed, LEAST_CELLS + decoration_cells(*row, 0));
    return min_u64(min_u64(width / 5, (width - min_u64(needed, width)) / 2), INDENT_MAX_LEVELS);
}

static bool finish_texts(Layout *layout, Slot *slot, const Table *table) {
    bool narrow = slot->value_cells > slot->width;
    size_t max_levels = narrow ? levels_that_fit(table, slot->width) : INDENT_MAX_LEVELS;
    if (narrow && !shorten(layout, slot, table, max_levels))
        return false;
    for (size_t at = 0; !slot->position && at < table->rows.count; at++) {
        const Row *row = table->rows.items[at];
        if (row->depth || row->tag)
            slot->texts[at] = arena_printf(
                &layout->arena, "%*s%s%s%s", 2 * (int)min_u64(row->depth, max_levels), "",
                depth_label(row, max_levels).text, slot->texts[at], row->tag ? row->tag : "");
        if (!slot->texts[at])
            return false;
    }
    return true;
}

bool layout_build(Layout *layout, const Table *table, LayoutRequest request) {
    *layout = (Layout){.unit = table_time_unit(table, request.unit)};
    layout->slots = arena_alloc(&layout->arena, table->columns.count * sizeof *layout->slots);
    bool ok = layout->slots != NULL;
    for (size_t at = 0; ok && at < table->columns.count; at++) {
        if (table->columns.items[at].flags & COLUMN_DATA_ONLY ||
            (layout->count && at < request.first_position))
            continue;
        layout->slots[layout->count] = (Slot){.column = &table->columns.items[at], .position = at};
        ok = measure(layout, &layout->slots[layout->count++], table);
    }
    if (ok && set_widths(layout, SIZE_MAX, NUMBER_CELLS) > request.width && request.width)
        ok = fit(layout, request.width, request.continues);
    for (size_t at = 0; ok && at < layout->count; at++)
        ok = !layout->slots[at].texts || finish_texts(layout, &layout->slots[at], table);
    return ok;
}
