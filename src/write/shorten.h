/* Measuring texts in display cells, and shortening them so that different ones stay different. */
#ifndef WRITE_SHORTEN_H
#define WRITE_SHORTEN_H

#include "base/arena.h"

/* The text holds no control characters. */
size_t text_cells(const char *text);

/* Lines for a log, which has no width of its own, are kept to this many cells. */
enum { LOG_LINE_CELLS = 200 };

/* For wrapping: the bytes of the text's first line of at most `cells`, which is at least 2. The
 * line ends before a space if it can. */
size_t text_line_bytes(const char *text, size_t cells);

typedef struct FittedText {
    const char *text;
    size_t room_cells; /* under 8, a text may not fit it */
} FittedText;

/* Replaces each text that is wider than its room. False when memory runs out. */
bool texts_shorten(FittedText *labels, size_t count, Arena *arena);

#endif
