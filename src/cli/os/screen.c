/* termios, a signalfd, and ANSI escape sequences. */
#include "cli/os/screen.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/os/terminal.h"
#include "base/utf8.h"

/* The alternate screen, no cursor and no wrapping; and back. */
#define ENTER_SCREEN "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[2J"
#define LEAVE_SCREEN "\x1b[?7h\x1b[?25h\x1b[?1049l"
/* The rest of an arrow key's sequence comes at once. After this long, it was the Escape key. */
#define ESCAPE_WAIT_MS 50

bool screen_is_possible(void) {
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp() && kind && *kind &&
           strcmp(kind, "dumb") != 0;
}

static void size_read(Screen *screen) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    screen->rows = size.ws_row ? size.ws_row : 24;
    screen->columns = size.ws_col ? size.ws_col : 80;
}

static void screen_enter(const Screen *screen) {
    struct termios modes = screen->modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    fputs(ENTER_SCREEN, stdout);
}

static void screen_leave(const Screen *screen) {
    fputs(LEAVE_SCREEN, stdout);
    fflush(stdout);
    tcsetattr(STDIN_FILENO, TCSANOW, &screen->modes);
}

bool screen_open(Screen *screen, Error *error) {
    static const int numbers[] = {SIGWINCH, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP};
    static char buffer[1 << 16];
    *screen = (Screen){0};
    sigset_t handled;
    sigemptyset(&handled);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&handled, numbers[i]);
    if (tcgetattr(STDIN_FILENO, &screen->modes) != 0 ||
        (screen->signals = signalfd(-1, &handled, SFD_CLOEXEC)) < 0)
        return error_errno(error, "cannot use the terminal");
    sigprocmask(SIG_BLOCK, &handled, &screen->mask);
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    size_read(screen);
    screen_enter(screen);
    return true;
}

void screen_close(Screen *screen) {
    screen_leave(screen);
    close(screen->signals);
    sigprocmask(SIG_SETMASK, &screen->mask, NULL);
}

static int signal_take(Screen *screen) {
    struct signalfd_siginfo info;
    if (read(screen->signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGWINCH)
        return KEY_NONE;
    if (info.ssi_signo != SIGTSTP) {
        screen->ended_by = (int)info.ssi_signo;
        return KEY_HANG_UP;
    }
    sigset_t blocked;
    screen_leave(screen);
    raise(SIGTSTP);
    sigprocmask(SIG_SETMASK, &screen->mask, &blocked);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    screen_enter(screen);
    return KEY_NONE;
}

/* -1 if none comes in time. */
static int byte_read(int timeout_ms) {
    unsigned char byte;
    bool ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, timeout_ms) == 1;
    return ready && read(STDIN_FILENO, &byte, 1) == 1 ? byte : -1;
}

/* After ESC: "[A" or "OA" is up, "[5~" is page up, and so on. */
static int sequence_read(void) {
    int introducer = byte_read(ESCAPE_WAIT_MS);
    if (introducer != '[' && introducer != 'O')
        return KEY_ESCAPE;
    int first = byte_read(ESCAPE_WAIT_MS), last = first;
    size_t length = 1;
    for (; last >= '0' && last <= ';'; length++)
        last = byte_read(ESCAPE_WAIT_MS);
    if (last >= 'A' && last <= 'D')
        return KEY_UP + last - 'A';
    int number = last == '~' && length == 2 ? first : 0;
    if (number == '5' || number == '6')
        return number == '5' ? KEY_PAGE_UP : KEY_PAGE_DOWN;
    return last == 'H' || number == '1' ? KEY_HOME : KEY_NONE;
}

static int key_read(void) {
    int byte = byte_read(0);
    if (byte == '\x1b')
        return sequence_read();
    if (byte == '\r' || byte == '\n')
        return KEY_ENTER;
    if (byte == '\b' || byte == 0x7F)
        return KEY_BACKSPACE;
    return byte < 0 ? KEY_HANG_UP : byte;
}

int screen_key(Screen *screen, uint64_t timeout_ns) {
    fflush(stdout);
    struct pollfd sources[] = {{screen->signals, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    poll(sources, COUNT_OF(sources), (int)min_u64(timeout_ns / 1000000 + 1, INT32_MAX));
    int key = sources[0].revents ? signal_take(screen) : sources[1].revents ? key_read() : KEY_NONE;
    size_read(screen);
    return key;
}

void screen_line(const Screen *screen, unsigned row, const char *text, LineStyle style) {
    static const char *const styles[] = {"", "\x1b[1m", "\x1b[7m"};
    if (row >= screen->rows)
        return;
    size_t length = strlen(text), kept = 0;
    unsigned cells = 0;
    while (kept < length) {
        uint32_t code;
        size_t size = utf8_decode(text + kept, length - kept, &code);
        if (!size || cells + terminal_cells(code) > screen->columns)
            break;
        cells += terminal_cells(code);
        kept += size;
    }
    int padding = style == LINE_REVERSE ? (int)(screen->columns - cells) : 0;
    printf("\x1b[%u;1H\x1b[2K%s%.*s%*s\x1b[m", row + 1, styles[style], (int)kept, text, padding,
           "");
}
