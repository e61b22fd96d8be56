/* What the two formats for people share: the footer, and indenting. */
#ifndef WRITE_PROSE_H
#define WRITE_PROSE_H

#include "view/options.h"
#include "view/table.h"

/* A deeper row is indented this far and says its depth, so that output stays linear in size. */
#define INDENT_MAX_LEVELS 64

typedef struct ProseStyle {
    const char *line_start;
    void (*put_text)(FILE *out, const char *text);
    TimeUnit unit;
    bool warnings;
    size_t line_cells; /* at which the plain text table wraps its lines; 0 for never */
} ProseStyle;

/* Writes `start` and the text, with invisible characters escaped, in lines of at most `cells`, or
 * in one for 0. Further lines repeat `start`, and are indented. */
void put_wrapped(FILE *out, const char *start, const char *text, size_t cells);

/* After an empty line: the totals, the count of hidden rows, the notes and maybe the warnings. */
void put_footer(FILE *out, const Table *table, const ProseStyle *style);

#endif
