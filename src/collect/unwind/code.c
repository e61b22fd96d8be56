/* Finding files, and the function that holds an address. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/os/elf.h"
#include "collect/unwind/file.h"

static uint64_t inode_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? hash_numbers(status.st_dev, status.st_ino) : 0;
}

static void file_free(CodeFile *file) {
    debug_close(file);
    vec_free(&file->segments);
    vec_free(&file->symbols);
    vec_free(&file->starts);
    vec_free(&file->sites);
    vec_free(&file->functions);
    index_free(&file->site_index);
    index_free(&file->function_index);
    arena_free(&file->arena);
    free(file);
}

static CodeFile *file_new(const char *path, const char *shown, uint64_t stamp) {
    CodeFile *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    const char *slash = strrchr(shown, '/');
    file->path = arena_printf(&file->arena, "%s", path);
    file->name = arena_printf(&file->arena, "%s", slash ? slash + 1 : shown);
    if (!file->path || !file->name) {
        file_free(file);
        return NULL;
    }
    file->stamp = stamp;
    file->inode = stamp ? inode_of(path) : 0;
    debug_open(file);
    return file;
}

CodeFile *code_file_find(CodeFiles *files, const char *path, const char *shown) {
    uint64_t stamp = elf_stamp(path), hash = hash_numbers(hash_bytes(path, strlen(path)), stamp);
    INDEX_EACH (position, &files->by_path, hash) {
        CodeFile *file = files->files.items[position];
        if (file->stamp == stamp && strcmp(file->path, path) == 0)
            return file;
    }
    CodeFile *file = file_new(path, shown, stamp);
    if (file && !vec_push(&files->files, file)) {
        file_free(file);
        return NULL;
    }
    return file && index_add(&files->by_path, hash, (uint32_t)files->files.count - 1) ? file : NULL;
}

void code_files_free(CodeFiles *files) {
    VEC_EACH (file, &files->files)
        file_free(*file);
    vec_free(&files->files);
    index_free(&files->by_path);
}

const char *code_file_name(const CodeFile *file) {
    return file->name;
}

/* A linker replaces its output, which leaves our mapping as it was. `cp` cuts the old file short,
 * and then reading the mapping raises SIGBUS. */
bool code_file_is_intact(CodeFile *file) {
    if (file->stamp && !file->overwritten && elf_stamp(file->path) != file->stamp)
        file->overwritten = inode_of(file->path) == file->inode;
    return file->debug && !file->overwritten;
}

uint64_t code_file_address(const CodeFile *file, uint64_t offset) {
    VEC_EACH (segment, &file->segments)
        if (offset < segment->file_offset + segment->size_bytes)
            return segment->address - segment->file_offset + offset;
    return offset;
}

const uint8_t *code_bytes(const CodeFile *file, uint64_t address, size_t size_bytes) {
    VEC_EACH (segment, &file->segments) {
        uint64_t offset = address - segment->address;
        if (offset < segment->size_bytes && size_bytes <= segment->size_bytes - offset)
            return file->overwritten ? NULL : segment->bytes + offset;
    }
    return NULL;
}

uint64_t code_file_symbol(CodeFile *file, const char *name) {
    return code_file_is_intact(file) ? debug_symbol(file, name) : 0;
}

static int symbol_compare(const void *a, const void *b) {
    const CodeSymbol *left = a, *right = b;
    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    return left->rank != right->rank ? COMPARE(right->rank, left->rank)
                                     : strcmp(right->text, left->text);
}

/* The last symbol at or before the address, or NULL. */
static const CodeSymbol *symbol_before(CodeFile *file, uint64_t address) {
    if (!file->symbols_read) {
        file->symbols_read = true;
        debug_read_symbols(file);
        vec_sort(&file->symbols, symbol_compare);
    }
    size_t low = 0, high = file->symbols.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (file->symbols.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &file->symbols.items[low - 1] : NULL;
}

static int start_compare(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* .eh_frame_hdr is a sorted table of pairs: a function's start, and its entry in .eh_frame. Every
 * linker writes it with these encodings. */
static bool index_starts_read(CodeFile *file) {
    static const uint8_t usual[] = {1, 0x1B, 0x03, 0x3B};
    enum { COUNT_OFFSET = 8, TABLE_OFFSET = 12 };
    const CodeSpan *index = &file->frame_index;
    uint32_t count;
    if (index->size_bytes < TABLE_OFFSET || memcmp(index->bytes, usual, sizeof usual) != 0)
        return false;
    memcpy(&count, index->bytes + COUNT_OFFSET, sizeof count);
    if (count > (index->size_bytes - TABLE_OFFSET) / 8 || !vec_reserve(&file->starts, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        int32_t distance;
        memcpy(&distance, index->bytes + TABLE_OFFSET + 8 * i, sizeof distance);
        file->starts.items[file->starts.count++] = index->address + (uint64_t)(int64_t)distance;
    }
    return true;
}

/* The last start in the unwind tables at or before the address, or 0. */
static uint64_t start_before(CodeFile *file, uint64_t address) {
    if (!file->starts_read && !index_starts_read(file)) {
        debug_read_starts(file);
        vec_sort(&file->starts, start_compare);
    }
    file->starts_read = true;
    size_t low = 0, high = file->starts.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (file->starts.items[middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? file->starts.items[low - 1] : 0;
}

/* The function's symbol, or NULL; and its start, or 0. */
static const char *function_locate(CodeFile *file, uint64_t address, uint64_t *start) {
    const CodeSymbol *symbol = symbol_before(file, address);
    if (symbol && address - symbol->address < symbol->size_bytes) {
        *start = symbol->address;
        return symbol->text;
    }
    *start = start_before(file, address);
    /* Assembly often gives its symbols no size. */
    if (!symbol || symbol->size_bytes || symbol->address < *start)
        return NULL;
    *start = symbol->address;
    return symbol->text;
}

static const CodeFunction *function_find(CodeFile *file, uint64_t address) {
    uint64_t start = 0;
    bool intact = code_file_is_intact(file);
    const char *go_name = intact ? go_function(&file->go, address, &start) : NULL;
    const char *symbol = intact && !go_name ? function_locate(file, address, &start) : NULL;
    uint64_t hash = hash_numbers(start, 0);
    INDEX_EACH (position, &file->function_index, hash)
        if (file->functions.items[position]->start == start)
            return file->functions.items[position];
    CodeFunction *function = arena_alloc(&file->arena, sizeof *function);
    const char *name = go_name  ? arena_printf(&file->arena, "%s", go_name)
                       : symbol ? symbol_readable(symbol, &file->arena)
                       : start  ? arena_printf(&file->arena, "%s+0x%" PRIx64, file->name, start)
                       : *file->name == '[' ? file->name
                                            : arena_printf(&file->arena, "[%s]", file->name);
    if (!function || !name || !vec_push(&file->functions, function))
        return NULL;
    *function = (CodeFunction){name, file, start};
    return index_add(&file->function_index, hash, (uint32_t)file->functions.count - 1) ? function
                                                                                       : NULL;
}

CodeSite *code_site(CodeFile *file, uint64_t address) {
    uint64_t hash = hash_numbers(address, 0);
    INDEX_EACH (position, &file->site_index, hash)
        if (file->sites.items[position].address == address)
            return &file->sites.items[position];
    const CodeFunction *function = function_find(file, address);
    if (!function || !vec_push(&file->sites, (CodeSite){address, function, NULL}) ||
        !index_add(&file->site_index, hash, (uint32_t)file->sites.count - 1))
        return NULL;
    return &file->sites.items[file->sites.count - 1];
}

const CodeFunction *code_function(CodeFile *file, uint64_t address) {
    const CodeSite *site = code_site(file, address);
    return site ? site->function : NULL;
}

LinesCost code_lines_cost(CodeFile *file) {
    if (!file->debug || file->overwritten)
        return LINES_ABSENT;
    return file->go.span.bytes ? LINES_CHEAP : debug_lines_cost(file);
}

SourceLine code_line(CodeFile *file, uint64_t address) {
    if (!code_file_is_intact(file))
        return (SourceLine){0};
    SourceLine place =
        file->go.span.bytes ? go_line(&file->go, address) : debug_line(file, address);
    /* The text must outlast the file's mapping, should the file be overwritten. */
    if (place.file && file->go.span.bytes)
        place.file = arena_printf(&file->arena, "%s", place.file);
    return place;
}

size_t code_inlined(CodeFile *file, uint64_t address, InlinedCall *calls, size_t room) {
    return code_file_is_intact(file) ? debug_inlined(file, address, calls, room) : 0;
}
