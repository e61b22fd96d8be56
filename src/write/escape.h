/* Writing users' names so that they stay text. */
#ifndef WRITE_ESCAPE_H
#define WRITE_ESCAPE_H

#include <stdio.h>

#include "base/arena.h"

/* For XML or HTML, in content or in a quoted attribute. */
void put_xml_text(FILE *out, const char *text);
/* Quoted if need be; a text that a spreadsheet would run as a formula gets an apostrophe first. */
void put_csv_field(FILE *out, const char *text);
void put_markdown_text(FILE *out, const char *text);
/* Control characters, and those that reorder text, are written as \n, \x1b or \u202e. */
void put_visible(FILE *out, const char *text);
/* The same, with no semicolon, and no space before a number at the end: "layer 1" is "layer\x201",
 * since flame graph tools would read the 1 as a count. */
void put_folded_frame(FILE *out, const char *text);

/* What put_visible writes: the text itself if nothing changes. NULL when memory runs out. */
const char *text_visible(Arena *arena, const char *text);

#endif
