/* Matching a file's function symbols against the patterns. */
#include "source/functions/filter.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "base/os/elf.h"
#include "base/os/pages.h"
#include "base/pattern.h"
#include "source/variables.h"

enum { VERDICT_INCLUDED = 1, VERDICT_EXCLUDED = 2, NAME_BYTES = 1024 };

/* The environment's own text, which lasts although the program may unset the variables. */
static const char *include, *exclude;

static const char *pattern_read(const char *variable) {
    const char *pattern = secure_getenv(variable);
    return pattern && *pattern ? pattern : NULL;
}

static void patterns_read(void) {
    include = pattern_read(INCLUDE_VARIABLE);
    exclude = pattern_read(EXCLUDE_VARIABLE);
}

__attribute__((constructor(101))) static void patterns_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, patterns_read);
}

static bool text_starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The length of the operator's name that starts here, or 0. Its brackets do not pair. */
static size_t operator_length(const char *name, const char *at) {
    const size_t word = strlen("operator");
    if (!text_starts(at, "operator") || (at != name && at[-1] != ' ' && at[-1] != ':'))
        return 0;
    if (text_starts(at + word, "()"))
        return word + 2;
    /* Template arguments follow at once, but for a space after an operator that ends in `<`. */
    size_t signs = strspn(at + word, at[word] == '<' ? "<>=" : ">=!+-*/%^&|~[],");
    if (text_starts(at + word, "<=<") || text_starts(at + word, "<<=<") ||
        text_starts(at + word, "<=><"))
        signs--;
    return at[word] == ' ' ? word + strcspn(at + word, "(<") : signs ? word + signs : 0;
}

void filter_bare_name(const char *name, char *bare, size_t size_bytes) {
    size_t length = 0, depth = 0;
    for (const char *at = name; *at;) {
        size_t whole = operator_length(name, at), step = whole ? whole : 1;
        bool after_list = at != name && at[-1] == ')';
        bool keep = !depth;
        if (!whole && strchr("<(", *at)) {
            depth++;
            keep = false;
        } else if (!whole && strchr(">)", *at) && depth) {
            depth--;
        } else if (!whole && !depth && *at == ' ') {
            bool qualifier = after_list && (text_starts(at, " const") ||
                                            text_starts(at, " volatile") || at[1] == '&');
            step = qualifier ? strcspn(at, ":") : 1;
            length = qualifier || at[1] == '<' ? length : 0;
            keep = false;
        }
        for (size_t i = 0; keep && i < step && length + 1 < size_bytes; i++)
            bare[length++] = at[i];
        at += step;
    }
    bare[length] = 0;
}

/* Otherwise `std::` would also pick every function that takes a std::string. */
static bool pattern_picks(const char *pattern, const char *name, const char *bare) {
    return pattern && (pattern_occurs(pattern, bare) ||
                       (strpbrk(pattern, "(<") && pattern_occurs(pattern, name)));
}

typedef struct Judging {
    const Mapping *mapping;
    Filter filter;
} Judging;

static void symbol_judge(void *context, uint64_t offset, const char *symbol, bool global) {
    (void)global;
    Judging *judging = context;
    uint64_t at = offset - judging->mapping->offset;
    if (at >= judging->filter.size_bytes)
        return;
    char bare[NAME_BYTES];
    size_t length = symbol_source_length(symbol);
    snprintf(bare, sizeof bare, "%.*s", (int)length, symbol);
    char *readable = demangle(symbol[length] ? bare : symbol);
    if (readable)
        filter_bare_name(readable, bare, sizeof bare);
    const char *name = readable ? readable : bare;
    int verdict = (pattern_picks(include, name, bare) ? VERDICT_INCLUDED : 0) |
                  (pattern_picks(exclude, name, bare) ? VERDICT_EXCLUDED : 0);
    if (verdict)
        judging->filter.verdicts[at] |= (uint8_t)verdict;
    free(readable);
}

Filter filter_make(const Mapping *mapping) {
    patterns_prepare();
    size_t size_bytes = mapping->end - mapping->start;
    Judging judging = {
        mapping,
        {include || exclude ? os_pages_alloc(size_bytes) : NULL, size_bytes, include != NULL}};
    ElfFile file;
    if (judging.filter.verdicts && *mapping->path == '/' && elf_open(&file, mapping->path)) {
        elf_each_function(&file, mapping->path, symbol_judge, &judging);
        elf_close(&file);
    }
    return judging.filter;
}

void filter_free(Filter *filter) {
    os_pages_free(filter->verdicts, filter->size_bytes);
    *filter = (Filter){0};
}

bool filter_excludes(const Filter *filter, size_t at) {
    return filter->verdicts && (filter->verdicts[at] & VERDICT_EXCLUDED ||
                                (filter->needs_inclusion && !filter->verdicts[at]));
}
