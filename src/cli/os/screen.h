/* Platform layer: a full-screen terminal, with its keys and its size. It uses only the escape
 * sequences that every terminal since the VT100 and xterm has. */
#ifndef CLI_OS_SCREEN_H
#define CLI_OS_SCREEN_H

#include <signal.h>
#include <termios.h>

#include "base/error.h"
#include "base/util.h"

/* A key is a byte, or one of these. */
enum {
    KEY_NONE = 256, /* the time is up, or the screen must be drawn again */
    KEY_HANG_UP,    /* the terminal has gone, or a signal asks us to end */
    KEY_UP,
    KEY_DOWN,
    KEY_RIGHT,
    KEY_LEFT,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_HOME,
    KEY_ESCAPE,
    KEY_ENTER,
    KEY_BACKSPACE,
};

typedef struct Screen {
    unsigned rows, columns; /* as of the last screen_key */
    int ended_by;           /* the signal behind KEY_HANG_UP, or 0 */
    struct termios modes;   /* to put back */
    sigset_t mask;          /* likewise */
    int signals;
} Screen;

/* Whether standard input and output are a terminal that can do this, and we are in its foreground.
 */
bool screen_is_possible(void);

bool screen_open(Screen *screen, Error *error);
/* Leaves the terminal as it was. */
void screen_close(Screen *screen);

/* Waits for a key. It also handles Ctrl-Z and changes of size, and then gives KEY_NONE. */
int screen_key(Screen *screen, uint64_t timeout_ns);

typedef enum LineStyle { LINE_PLAIN, LINE_BOLD, LINE_REVERSE } LineStyle;

/* Replaces a line, counted from 0. The text has no control characters, and is cut to the width.
 * Lines appear together, at the next screen_key. */
void screen_line(const Screen *screen, unsigned row, const char *text, LineStyle style);

#endif
