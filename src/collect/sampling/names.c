/* The names of a process's Python functions and scopes, and Python's line tables. */
#include "base/hash.h"
#include "base/os/elf.h"
#include "base/os/file.h"
#include "collect/sampling/state.h"
#include "record/spool.h"

/* For a program that compiles code without end. Later names show as "[unknown]". */
#define NAMES_A_PROCESS_MAX (1 << 18)

const KnownName *name_find(const WatchedProcess *process, uint64_t key) {
    INDEX_EACH (position, &process->name_index, hash_numbers(key, 0))
        if (process->names.items[position].key == key)
            return &process->names.items[position];
    return NULL;
}

void names_forget(WatchedProcess *process) {
    vec_free(&process->names);
    index_free(&process->name_index);
    arena_free(&process->line_tables);
    process->name_index = (Index){0};
    process->line_tables = (Arena){0};
}

/* Python 3.10 keeps no qualified name in a code object, so it is read off the source. */
static void name_qualify(Sampling *sampling, KnownName *known) {
    PythonSource *source = &sampling->python_source;
    Names *names = &sampling->tree.names;
    if (source->path != known->file) {
        const char *path = names_text(names, known->file);
        size_t size_bytes;
        Error ignored;
        free(source->text);
        *source = (PythonSource){known->file,
                                 elf_stamp(path) ? file_read(path, &size_bytes, &ignored) : NULL};
    }
    char qualified[NAME_TEXT_MAX_BYTES];
    if (source->text && python_qualify(source->text, known->first_line,
                                       names_text(names, known->name), qualified, sizeof qualified))
        known->name = names_intern_text(names, qualified);
}

void name_learn(Sampling *sampling, WatchedProcess *process, const RingName *name,
                size_t size_bytes) {
    if (size_bytes < offsetof(RingName, bytes))
        return;
    RingName head;
    memcpy(&head, name, offsetof(RingName, bytes));
    if ((uint64_t)head.name_bytes + head.file_bytes + head.lines_bytes >
            size_bytes - offsetof(RingName, bytes) ||
        process->names.count >= NAMES_A_PROCESS_MAX || name_find(process, head.key))
        return;
    Names *names = &sampling->tree.names;
    uint8_t *lines = head.lines_bytes ? arena_alloc(&process->line_tables, head.lines_bytes) : NULL;
    if (lines)
        memcpy(lines, name->bytes + head.name_bytes + head.file_bytes, head.lines_bytes);
    /* A scope's text may begin with details, which are no part of its name. */
    const char *mark = !head.python_minor && head.name_bytes && name->bytes[0] == DETAIL_MARK
                           ? memrchr(name->bytes, DETAIL_MARK, head.name_bytes)
                           : NULL;
    size_t skipped = mark ? (size_t)(mark + 1 - name->bytes) : 0;
    KnownName known = {.key = head.key,
                       .name =
                           names_intern(names, name->bytes + skipped, head.name_bytes - skipped),
                       .file = names_intern(names, name->bytes + head.name_bytes, head.file_bytes),
                       .first_line = head.first_line,
                       .lines_bytes = lines ? head.lines_bytes : 0,
                       .lines = lines,
                       .python_minor = head.python_minor,
                       .kind = head.python_minor         ? NODE_PYTHON
                               : head.style == STYLE_API ? NODE_API
                                                         : NODE_SCOPE};
    if (known.python_minor == 10 && known.name != NAME_NONE && known.file != NAME_NONE)
        name_qualify(sampling, &known);
    sampling->out_of_memory |= !vec_push(&process->names, known) ||
                               !index_add(&process->name_index, hash_numbers(head.key, 0),
                                          (uint32_t)process->names.count - 1);
}

/* 3.10: pairs of bytes, the length of some bytecode and the change of line; -128 is "no line". */
static int64_t line_from_pairs(const KnownName *name, int64_t instruction) {
    int64_t line = name->first_line, covered_bytes = 0;
    for (uint32_t at = 0; at + 1 < name->lines_bytes; at += 2) {
        int change = name->lines[at + 1] < 128 ? name->lines[at + 1] : name->lines[at + 1] - 256;
        line += change == -128 ? 0 : change;
        covered_bytes += name->lines[at];
        if (instruction < covered_bytes / 2)
            return line;
    }
    return name->first_line;
}

/* Six bits a byte, lowest first; the lowest bit of the result is its sign. */
static int64_t signed_varint(const KnownName *name, uint32_t at) {
    uint64_t value = 0;
    for (unsigned shift = 0; at < name->lines_bytes && shift < 36; shift += 6) {
        value |= (uint64_t)(name->lines[at] & 63) << shift;
        if (!(name->lines[at++] & 64))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: an entry's first byte, and no other, has the top bit set. It holds the entry's form,
 * and the number of instructions less one. */
static int64_t line_from_locations(const KnownName *name, int64_t instruction) {
    enum { ONE_LINE_FIRST = 10, ONE_LINE_LAST = 12, NO_COLUMNS = 13, LONG_FORM = 14 };
    int64_t line = name->first_line, covered = 0;
    for (uint32_t at = 0; at < name->lines_bytes; at++) {
        int form = name->lines[at] >> 3 & 15;
        if (!(name->lines[at] & 128))
            continue;
        if (form >= ONE_LINE_FIRST && form <= ONE_LINE_LAST)
            line += form - ONE_LINE_FIRST;
        else if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_varint(name, at + 1);
        covered += (name->lines[at] & 7) + 1;
        if (instruction < covered)
            return line;
    }
    return name->first_line;
}

uint32_t python_line(const KnownName *name, int64_t instruction) {
    int64_t line = instruction < 0            ? name->first_line
                   : name->python_minor == 10 ? line_from_pairs(name, instruction)
                                              : line_from_locations(name, instruction);
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : name->first_line;
}
