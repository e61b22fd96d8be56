/* The widths of a text table's columns, and what gives way when it must fit a terminal. */
#ifndef WRITE_LAYOUT_H
#define WRITE_LAYOUT_H

#include "view/options.h"
#include "view/table.h"

enum { GAP_CELLS = 2 };

typedef struct Slot {
    const Column *column;
    size_t position; /* in the table */
    size_t width, value_cells;
    const char *heading[2]; /* the upper line is empty unless the headings are stacked */
    const char **texts;     /* of a text column, by row: escaped, indented and shortened */
} Slot;

typedef struct Layout {
    Slot *slots;
    size_t count;
    size_t dropped_count; /* columns that did not fit */
    bool stacked;
    TimeUnit unit;
    Arena arena; /* holds all of the above */
} Layout;

/* `width` is in cells, or 0 for any. False when memory runs out. The caller frees the arena. */
bool layout_build(Layout *layout, const Table *table, TimeUnit unit, size_t width);

#endif
