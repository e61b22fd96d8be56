/* Sorted symbols for each file, and the choice among several for one function. */
#include "collect/function_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/demangle.h"
#include "base/hash.h"
#include "record/function.h"

typedef struct Symbol {
    uint64_t offset;
    const char *text;
    const char *shown; /* once it has been asked for */
    bool global;
} Symbol;

typedef struct SymbolFile {
    const char *path;
    uint64_t stamp;
    ElfFile elf; /* zeroed if the file is gone, or no longer the one that ran */
    void *debug;
    VEC(Symbol) symbols; /* by offset, the best name first */
    Index by_text;
    Arena *texts;
    bool failed;
} SymbolFile;

static const DebugReader *debug_reader;

void function_names_use(const DebugReader *reader) {
    debug_reader = reader;
}

static void symbol_add(void *context, uint64_t offset, const char *symbol, bool global) {
    SymbolFile *file = context;
    const char *text = arena_text(file->texts, symbol, symbol_source_length(symbol));
    file->failed |= !text || !vec_push(&file->symbols, (Symbol){offset, text, NULL, global});
}

static int symbol_compare(const void *first, const void *second) {
    const Symbol *a = first, *b = second;
    int order = COMPARE(a->offset, b->offset);
    order = order ? order : COMPARE(strspn(a->text, "_"), strspn(b->text, "_"));
    order = order ? order : COMPARE(b->global, a->global);
    return order ? order : strcmp(a->text, b->text);
}

static uint64_t text_hash(const char *text) {
    return hash_bytes(text, strlen(text));
}

static void symbols_read(SymbolFile *file) {
    if (elf_stamp(file->path) != file->stamp || !elf_open(&file->elf, file->path))
        return;
    file->debug = debug_reader ? debug_reader->open(file->path) : NULL;
    if (file->debug)
        debug_reader->each_function(file->debug, &file->elf, symbol_add, file);
    elf_each_function(&file->elf, file->path, symbol_add, file);
    vec_sort(&file->symbols, symbol_compare);
    size_t kept = 0;
    VEC_EACH (symbol, &file->symbols) {
        if (kept && file->symbols.items[kept - 1].offset == symbol->offset)
            continue;
        file->failed |= !index_add(&file->by_text, text_hash(symbol->text), (uint32_t)kept);
        file->symbols.items[kept++] = *symbol;
    }
    file->symbols.count = kept;
}

static SymbolFile *file_find(FunctionNames *names, const char *path, uint64_t stamp) {
    VEC_EACH (known, &names->files)
        if (known->stamp == stamp && strcmp(known->path, path) == 0)
            return known;
    SymbolFile file = {.path = arena_text(&names->texts, path, strlen(path)),
                       .stamp = stamp,
                       .texts = &names->texts};
    if (!file.path || !vec_push(&names->files, file))
        return NULL;
    SymbolFile *added = &names->files.items[names->files.count - 1];
    if (stamp && *path == '/')
        symbols_read(added);
    return added;
}

static int offset_compare(const void *offset, const void *symbol) {
    return COMPARE(*(const uint64_t *)offset, ((const Symbol *)symbol)->offset);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *source_of(const SymbolFile *file, const Symbol *symbol) {
    const char *path = debug_reader->source_file(file->debug, &file->elf, symbol->offset);
    return path ? base_name(path) : NULL;
}

/* The source file of a function whose name another file also defines; otherwise NULL. The copies of
 * a header's static function are one function. */
static const char *source_if_needed(const SymbolFile *file, const Symbol *symbol) {
    enum { MOST_TRIES = 16 };
    int tries = 0;
    if (!file->debug || symbol->global)
        return NULL;
    INDEX_EACH (position, &file->by_text, text_hash(symbol->text)) {
        const Symbol *twin = &file->symbols.items[position];
        if (twin == symbol || strcmp(twin->text, symbol->text) != 0)
            continue;
        const char *own = source_of(file, symbol), *other = own ? source_of(file, twin) : NULL;
        if (other && strcmp(own, other) != 0)
            return own;
        if (!own || ++tries == MOST_TRIES)
            break;
    }
    return NULL;
}

static const char *symbol_show(const SymbolFile *file, Symbol *symbol) {
    if (!symbol->shown) {
        char *readable = demangle(symbol->text);
        const char *name = readable ? readable : symbol->text;
        const char *source = source_if_needed(file, symbol);
        symbol->shown = source ? arena_printf(file->texts, "%s (%s)", name, source)
                               : arena_text(file->texts, name, strlen(name));
        free(readable);
    }
    return symbol->shown;
}

static NameId nameless(Profile *profile, const SymbolFile *file, uint64_t offset) {
    char name[FUNCTION_PLACE_BYTES + 32];
    int length = snprintf(name, sizeof name, "%s+0x%" PRIx64, base_name(file->path), offset);
    bool counted = names_find(&profile->names, name, (size_t)length) != NAME_NONE;
    const char *cause =
        !file->elf.bytes ? "was changed, removed or unreadable when the names were looked up"
        : debug_reader   ? "is stripped, and no debug file for it was found"
                         : "is stripped, and no debug file for it was found (without libdw, "
                           "compressed ones are not read)";
    bool ok = profile_warn(profile, "function_unnamed", !counted,
                           "function without a name, shown by its place in its file; first: %s %s",
                           *file->path ? file->path : "its file", cause);
    return ok ? names_intern(&profile->names, name, (size_t)length) : NAME_NONE;
}

NameId function_name(FunctionNames *names, Profile *profile, const char *place, size_t length) {
    char text[FUNCTION_PLACE_BYTES] = "", *path;
    memcpy(text, place, min_u64(length, sizeof text - 1));
    uint64_t offset = strtoull(text, &path, 16), stamp = strtoull(path, &path, 16);
    SymbolFile *file = file_find(names, path + (*path == ' '), stamp);
    if (!file || file->failed)
        return NAME_NONE;
    Symbol *symbol = file->symbols.count
                         ? bsearch(&offset, file->symbols.items, file->symbols.count,
                                   sizeof *symbol, offset_compare)
                         : NULL;
    if (!symbol)
        return nameless(profile, file, offset);
    const char *shown = symbol_show(file, symbol);
    return shown ? names_intern_text(&profile->names, shown) : NAME_NONE;
}

void function_names_free(FunctionNames *names) {
    VEC_EACH (file, &names->files) {
        if (file->debug)
            debug_reader->close(file->debug);
        elf_close(&file->elf);
        vec_free(&file->symbols);
        index_free(&file->by_text);
    }
    if (names->frame_files)
        names->frame_files_free(names->frame_files);
    names->frame_files = NULL;
    vec_free(&names->files);
    arena_free(&names->texts);
}
