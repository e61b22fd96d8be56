/* Messages on standard error. */
#include "cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"
#include "write/prose.h"
#include "write/shorten.h"

static size_t line_cells;

void cli_wrap_lines(void) {
    line_cells = LOG_LINE_CELLS;
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments) {
    char text[4096], line[4 * sizeof text];
    vsnprintf(text, sizeof text, format, arguments);
    /* Single bytes are shown as they are in a path. put_wrapped escapes the other invisibles. */
    size_t length = strlen(text), used = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code;
        size_t size = utf8_decode(text + at, length - at, &code);
        if (!size || code < 0x20 || (code >= 0x7F && code < 0xA0)) {
            used += (size_t)sprintf(line + used, "\\x%02x", (unsigned char)text[at++]);
        } else {
            memcpy(line + used, text + at, size);
            used += size;
            at += size;
        }
    }
    line[used] = 0;
    put_wrapped(stderr, "scopetab: ", line, line_cells);
}

void cli_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return EXIT_FAILED;
}

int cli_usage(const char *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'scopetab %s%s--help'.\n", command, *command ? " " : "");
    return EXIT_USAGE;
}
