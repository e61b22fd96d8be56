/* A build without libdw: no file is ever opened, so the other functions have nothing to tell. */
#include "collect/unwind/file.h"

void debug_open(CodeFile *file) {
    file->debug = NULL;
}

void debug_close(CodeFile *file) {
    (void)file;
}

void debug_read_symbols(CodeFile *file) {
    (void)file;
}

void debug_read_starts(CodeFile *file) {
    (void)file;
}

uint64_t debug_symbol(CodeFile *file, const char *name) {
    (void)file, (void)name;
    return 0;
}

LinesCost debug_lines_cost(CodeFile *file) {
    (void)file;
    return LINES_ABSENT;
}

SourceLine debug_line(CodeFile *file, uint64_t address) {
    (void)file, (void)address;
    return (SourceLine){0};
}

size_t debug_inlined(CodeFile *file, uint64_t address, InlinedCall *calls, size_t room) {
    (void)file, (void)address, (void)calls, (void)room;
    return 0;
}

const UnwindRule *debug_rule(CodeFile *file, uint64_t address) {
    (void)file, (void)address;
    return NULL;
}
