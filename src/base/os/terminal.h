/* Platform layer: how wide a terminal is, and how wide characters are on one. */
#ifndef BASE_OS_TERMINAL_H
#define BASE_OS_TERMINAL_H

#include <stdint.h>
#include <stdio.h>

/* In cells; 0 if the stream is not a terminal or does not tell. */
unsigned terminal_width(FILE *stream);

/* 0, 1 or 2, whatever the program's locale. */
unsigned terminal_cells(uint32_t code_point);

#endif
