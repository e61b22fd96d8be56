/* The window size, and wcwidth under a private UTF-8 locale. */
#include "base/os/terminal.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <wchar.h>

unsigned terminal_width(FILE *stream) {
    struct winsize size;
    int cause = errno, fd = fileno(stream);
    unsigned width = fd >= 0 && ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
    errno = cause;
    return width;
}

static locale_t utf8_locale;

static void utf8_locale_open(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8_locale)
        utf8_locale = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", (locale_t)0);
}

unsigned terminal_cells(uint32_t code_point) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (code_point < 0x80)
        return 1;
    pthread_once(&once, utf8_locale_open);
    if (!utf8_locale)
        return 1;
    locale_t previous = uselocale(utf8_locale);
    int cells = wcwidth((wchar_t)code_point);
    uselocale(previous);
    return cells < 0 ? 1 : (unsigned)cells;
}
