/* Measuring texts in display cells, and shortening them so that different ones stay different. */
#ifndef WRITE_SHORTEN_H
#define WRITE_SHORTEN_H

#include "base/arena.h"

/* The text holds no control characters. */
size_t text_cells(const char *text);

typedef struct FittedText {
    const char *text;
    size_t room_cells; /* under 8, a text may not fit it */
} FittedText;

/* Replaces each text that is wider than its room. False when memory runs out. */
bool texts_shorten(FittedText *labels, size_t count, Arena *arena);

#endif
