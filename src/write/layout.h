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
    size_t next_position; /* of the first of those in the table, if the layout `continues` */
    bool stacked;
    TimeUnit unit;
    Arena arena; /* holds all of the above */
} Layout;

typedef struct LayoutRequest {
    TimeUnit unit;
    size_t width;   /* in cells, or 0 for any */
    bool continues; /* columns that do not fit will follow in another block, so the last ones go */
    size_t first_position; /* for such a block: of the first column after the rows' names */
} LayoutRequest;

/* False when memory runs out. The caller frees the arena. */
bool layout_build(Layout *layout, const Table *table, LayoutRequest request);

#endif
