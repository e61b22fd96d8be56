/* Keeping a process's code mappings, and opening their files. */
#include "collect/unwind/space.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/os/elf.h"

#define DELETED " (deleted)"

/* The first mapping that ends after the address. */
static size_t position_of(const AddressSpace *space, uint64_t address) {
    size_t low = 0, high = space->mappings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (space->mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool mapping_put(AddressSpace *space, CodeMapping mapping) {
    if (mapping.start >= mapping.end)
        return true;
    if (!vec_reserve(&space->mappings, space->mappings.count + 1) ||
        (mapping.path && !(mapping.path = strdup(mapping.path))))
        return false;
    CodeMapping *all = space->mappings.items;
    size_t first = position_of(space, mapping.start), last = first;
    for (; last < space->mappings.count && all[last].start < mapping.end; last++) {
        /* The file that was opened stays right, even if it has been deleted since. */
        const char *before = all[last].path;
        if (!mapping.file && before && mapping.path &&
            all[last].start - all[last].file_offset == mapping.start - mapping.file_offset &&
            strncmp(before, mapping.path, strlen(before)) == 0 &&
            strcmp(mapping.path + strlen(before), DELETED) == 0) {
            mapping.file = all[last].file;
            mapping.bias = all[last].bias;
        }
        free(all[last].path);
    }
    memmove(all + first + 1, all + last, (space->mappings.count - last) * sizeof *all);
    all[first] = mapping;
    space->mappings.count += 1 - (last - first);
    return true;
}

bool space_add(AddressSpace *space, uint64_t start, uint64_t end, uint64_t file_offset,
               const char *path) {
    bool is_file = path && *path && strncmp(path, "//anon", 6) != 0 &&
                   strncmp(path, "/memfd:", 7) != 0 && (*path != '[' || !strcmp(path, "[vdso]"));
    return mapping_put(space, (CodeMapping){.start = start,
                                            .end = end,
                                            .file_offset = file_offset,
                                            .path = is_file ? (char *)path : NULL});
}

bool space_add_all(AddressSpace *space, const AddressSpace *from) {
    VEC_EACH (mapping, &from->mappings)
        if (!mapping_put(space, *mapping))
            return false;
    return true;
}

bool space_replace(AddressSpace *space, const AddressSpace *from) {
    bool ok = space_add_all(space, from);
    size_t kept = 0;
    VEC_EACH (mapping, &space->mappings) {
        size_t there = position_of(from, mapping->start);
        if (there < from->mappings.count && from->mappings.items[there].start == mapping->start)
            space->mappings.items[kept++] = *mapping;
        else
            free(mapping->path);
    }
    space->mappings.count = kept;
    return ok;
}

/* A line is "START-END rwxp OFFSET DEVICE INODE   PATH". */
static bool line_add(AddressSpace *space, char *line) {
    char *at;
    uint64_t start = strtoull(line, &at, 16), end = *at ? strtoull(at + 1, &at, 16) : 0;
    if (strnlen(at, 5) < 5 || at[3] != 'x')
        return true;
    uint64_t offset = strtoull(at + 5, &at, 16);
    for (int field = 0; field < 2; field++) {
        at += strspn(at, " ");
        at += strcspn(at, " \n");
    }
    at += strspn(at, " ");
    at[strcspn(at, "\n")] = 0;
    return space_add(space, start, end, offset, at);
}

bool space_read(AddressSpace *space) {
    char path[48], *line = NULL;
    snprintf(path, sizeof path, "/proc/%" PRId64 "/maps", space->pid);
    FILE *maps = space->pid ? fopen(path, "re") : NULL;
    if (!maps)
        return false;
    bool ok = true, any = false;
    for (size_t room = 0; ok && getline(&line, &room, maps) > 0; any = true)
        ok = line_add(space, line);
    free(line);
    fclose(maps);
    return ok && any;
}

void space_clear(AddressSpace *space) {
    VEC_EACH (mapping, &space->mappings)
        free(mapping->path);
    vec_free(&space->mappings);
}

/* The path by which we reach the file that the process means: it may have another root or current
 * folder, or have deleted its program. */
static void path_resolve(const AddressSpace *space, const char *known, char out[PATH_MAX]) {
    char theirs[PATH_MAX], program[PATH_MAX] = "";
    snprintf(theirs, sizeof theirs, "/proc/%" PRId64 "/%s/%s", space->pid,
             *known == '/' ? "root" : "cwd", known);
    uint64_t their_stamp = elf_stamp(theirs), our_stamp = elf_stamp(known);
    const char *chosen = their_stamp && their_stamp != our_stamp ? theirs : known;
    if (!their_stamp && !our_stamp) {
        snprintf(theirs, sizeof theirs, "/proc/%" PRId64 "/exe", space->pid);
        if (readlink(theirs, program, sizeof program - 1) > 0 && strstr(program, DELETED) &&
            strncmp(program, known, strlen(known)) == 0)
            chosen = theirs;
    }
    /* The loader and the kernel name one library differently: by its link, and by its target. */
    if (chosen != known || !realpath(known, out))
        snprintf(out, PATH_MAX, "%s", chosen);
}

static bool mapping_open(AddressSpace *space, CodeMapping *mapping) {
    char path[PATH_MAX], shown[PATH_MAX];
    path_resolve(space, mapping->path, path);
    snprintf(shown, sizeof shown, "%s", strncmp(path, "/proc/", 6) == 0 ? mapping->path : path);
    char *deleted = strstr(shown, DELETED);
    if (deleted)
        *deleted = 0;
    mapping->file = code_file_find(space->files, path, shown);
    if (mapping->file)
        mapping->bias = mapping->start - code_file_address(mapping->file, mapping->file_offset);
    return mapping->file != NULL;
}

const CodeMapping *space_find(AddressSpace *space, uint64_t address) {
    size_t position = position_of(space, address);
    if (position == space->mappings.count || address < space->mappings.items[position].start)
        return NULL;
    CodeMapping *mapping = &space->mappings.items[position];
    return mapping->file || !mapping->path || mapping_open(space, mapping) ? mapping : NULL;
}
