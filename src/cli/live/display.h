/* The screen of `scopetab top`: what it shows, how keys change that, and how it is drawn. */
#ifndef CLI_LIVE_DISPLAY_H
#define CLI_LIVE_DISPLAY_H

#include "cli/live/rates.h"
#include "cli/os/screen.h"

enum { FILTER_BYTES = 200, PAGES_MAX = 64 };

/* One table. Opening a row's callers puts another on top of it. */
typedef struct Page {
    const char *view, *name;
    const char *sort; /* a column's key, or NULL for the view's own order */
    char filter[FILTER_BYTES];
    size_t first_row, selected_row;
    const char *selected_name; /* the selection follows it when rows change places; or NULL */
} Page;

typedef struct Display {
    Screen screen;
    const Recent *recent;
    ReportOptions options; /* from the command line */
    Page pages[PAGES_MAX];
    size_t depth;     /* the position of the page on show */
    RowSource source; /* ROW_SOURCES until the user chooses */
    bool typing;      /* keys go to the filter */
    bool paused, helping;
    Names texts; /* that pages point to */
    /* As last drawn. */
    Rates rates;
    size_t rows_on_screen;
} Display;

/* The screen is open. */
void display_start(Display *display, const Recent *recent, const ReportOptions *options);
void display_free(Display *display);

RowSource display_source(const Display *display);
/* A copy that lasts as long as the display, or NULL. */
const char *display_keep(Display *display, const char *text);
/* The name in a row of the table as last drawn, or NULL. */
const char *display_row_name(const Display *display, size_t row);

void display_draw(Display *display);
/* False if the key ends the program. */
bool display_press(Display *display, int key);

/* Lets the user choose one group of several, or all. False if they leave instead. */
bool job_pick(Screen *screen, Job *job);

#endif
