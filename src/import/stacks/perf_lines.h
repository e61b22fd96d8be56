/* The lines that `perf script` prints. A sample is a heading, and then a line for each frame,
 * innermost first:
 *
 *     my app 4711/4712 [003] 8205.123456:     250000 cpu-clock:u:
 *     <tab>    55d0c1a2 parse_file+0x42 (/usr/bin/app)
 *
 * Without call graphs, the one frame stands at the end of the heading. */
#ifndef IMPORT_STACKS_PERF_LINES_H
#define IMPORT_STACKS_PERF_LINES_H

#include "import/io/text.h"

typedef struct PerfHeading {
    Text command, event;
    Text rest;        /* what follows the event's name */
    int64_t pid, tid; /* the pid is -1 where perf printed only the tid */
    int64_t time_ns;  /* -1 if absent */
    int64_t period;   /* 0 if absent */
} PerfHeading;

typedef struct PerfFrame {
    Text function; /* without its offset */
    Text library;  /* the file's name alone; empty for an inlined function */
} PerfFrame;

bool perf_heading_parse(Text line, PerfHeading *heading);
bool perf_frame_parse(Text line, PerfFrame *frame);
/* The line that `-F +srcline` puts under a frame, as in "  parse.c:120". */
bool perf_place_parse(Text line, Text *file, uint32_t *number);

#endif
