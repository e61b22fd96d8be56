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
        function_bare_name(readable, bare, sizeof bare);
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
