/* Qualified names for Python 3.10, from the indentation of the source: the classes and functions
 * that are open at the line where a function is defined. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "collect/sampling/state.h"

enum { NESTING_MAX = 32 };

typedef struct Definition {
    size_t indent;
    const char *name;
    int name_bytes;
    bool is_function;
} Definition;

typedef struct Scanner {
    const char *at;
    uint32_t line;
    Definition open[NESTING_MAX];
    size_t depth;
} Scanner;

static void advance(Scanner *scanner) {
    scanner->line += *scanner->at == '\n';
    scanner->at += *scanner->at != 0;
}

static void string_skip(Scanner *scanner) {
    const char *quote = scanner->at;
    size_t quote_bytes = quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1;
    scanner->at += quote_bytes;
    while (*scanner->at && strncmp(scanner->at, quote, quote_bytes) != 0) {
        if (*scanner->at == '\\')
            advance(scanner);
        advance(scanner);
    }
    scanner->at += *scanner->at ? quote_bytes : 0;
}

/* A statement goes on past the end of a line inside brackets and strings, and after a backslash. */
static void statement_skip(Scanner *scanner) {
    for (int brackets = 0; *scanner->at && (*scanner->at != '\n' || brackets > 0);) {
        char letter = *scanner->at;
        if (letter == '#') {
            scanner->at += strcspn(scanner->at, "\n");
        } else if (letter == '"' || letter == '\'') {
            string_skip(scanner);
        } else {
            brackets += (strchr("([{", letter) != NULL) - (strchr(")]}", letter) != NULL);
            if (letter == '\\')
                advance(scanner);
            advance(scanner);
        }
    }
    advance(scanner);
}

static bool keyword_skip(const char **at, const char *keyword) {
    size_t length = strlen(keyword);
    if (strncmp(*at, keyword, length) != 0 || !isblank((unsigned char)(*at)[length]))
        return false;
    *at += length + strspn(*at + length, " \t");
    return true;
}

static void definition_open(Scanner *scanner, size_t indent) {
    const char *at = scanner->at;
    keyword_skip(&at, "async");
    bool is_function = keyword_skip(&at, "def");
    if ((is_function || keyword_skip(&at, "class")) && scanner->depth < NESTING_MAX)
        scanner->open[scanner->depth++] =
            (Definition){indent, at, (int)strcspn(at, "(: \t\r\n"), is_function};
}

bool python_qualify(const char *source, uint32_t line, const char *name, char *out,
                    size_t size_bytes) {
    Scanner scanner = {.at = source, .line = 1};
    while (*scanner.at && scanner.line <= line) {
        size_t indent = strspn(scanner.at, " \t");
        scanner.at += indent;
        bool blank = strchr("#\r\n", *scanner.at) != NULL;
        while (!blank && scanner.depth && scanner.open[scanner.depth - 1].indent >= indent)
            scanner.depth--;
        if (scanner.line == line)
            break;
        definition_open(&scanner, indent);
        statement_skip(&scanner);
    }
    size_t used = 0;
    for (size_t i = 0; i < scanner.depth && used < size_bytes; i++)
        used +=
            (size_t)snprintf(out + used, size_bytes - used, "%.*s.%s", scanner.open[i].name_bytes,
                             scanner.open[i].name, scanner.open[i].is_function ? "<locals>." : "");
    return used < size_bytes &&
           (size_t)snprintf(out + used, size_bytes - used, "%s", name) < size_bytes - used;
}
