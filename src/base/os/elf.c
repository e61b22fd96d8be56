/* Reading ELF headers and symbol tables, with every offset checked. */
#include "base/os/elf.h"

#include <elf.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/os/region.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* NULL unless that many items lie, aligned, inside the file. */
static const void *items_at(const ElfFile *file, uint64_t offset, uint64_t count,
                            size_t item_bytes) {
    bool inside = offset <= file->size_bytes && count <= (file->size_bytes - offset) / item_bytes;
    return inside && (item_bytes == 1 || offset % 8 == 0) ? file->bytes + offset : NULL;
}

static const Elf64_Ehdr *header_of(const ElfFile *file) {
    return items_at(file, 0, 1, sizeof(Elf64_Ehdr));
}

bool elf_open(ElfFile *file, const char *path) {
    file->bytes = region_open(path, &file->size_bytes);
    const Elf64_Ehdr *header = file->bytes ? header_of(file) : NULL;
    if (header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
        header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB)
        return true;
    elf_close(file);
    return false;
}

void elf_close(ElfFile *file) {
    if (file->bytes)
        region_release((void *)file->bytes, file->size_bytes);
    *file = (ElfFile){0};
}

uint64_t elf_stamp(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    uint64_t time = hash_numbers((uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec);
    return hash_numbers(time, (uint64_t)status.st_size) | 1;
}

/* NULL past the last. */
static const Elf64_Phdr *segment_at(const ElfFile *file, size_t number) {
    const Elf64_Ehdr *header = header_of(file);
    const Elf64_Phdr *all = items_at(file, header->e_phoff, header->e_phnum, sizeof *all);
    return all && number < header->e_phnum ? &all[number] : NULL;
}

static const Elf64_Shdr *section_at(const ElfFile *file, size_t number) {
    const Elf64_Ehdr *header = header_of(file);
    const Elf64_Shdr *all = items_at(file, header->e_shoff, header->e_shnum, sizeof *all);
    return all && number < header->e_shnum ? &all[number] : NULL;
}

uint64_t elf_offset(const ElfFile *file, uint64_t address) {
    const Elf64_Phdr *segment;
    for (size_t i = 0; (segment = segment_at(file, i)); i++)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    return 0;
}

uint64_t elf_address(const ElfFile *file, uint64_t offset) {
    const Elf64_Phdr *segment;
    for (size_t i = 0; (segment = segment_at(file, i)); i++)
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return offset - segment->p_offset + segment->p_vaddr;
    return 0;
}

/* The terminated text `at` bytes into a stretch of the file, or NULL. */
static const char *text_at(const ElfFile *file, uint64_t offset, uint64_t size_bytes, uint64_t at) {
    const char *bytes = items_at(file, offset, size_bytes, 1);
    return bytes && at < size_bytes && memchr(bytes + at, 0, size_bytes - at) ? bytes + at : NULL;
}

static const char *section_text(const ElfFile *file, const Elf64_Shdr *section, uint64_t at) {
    return section ? text_at(file, section->sh_offset, section->sh_size, at) : NULL;
}

const char *elf_interpreter(const ElfFile *file) {
    const Elf64_Phdr *segment;
    for (size_t i = 0; (segment = segment_at(file, i)); i++)
        if (segment->p_type == PT_INTERP)
            return text_at(file, segment->p_offset, segment->p_filesz, 0);
    return NULL;
}

static const Elf64_Shdr *section_named(const ElfFile *file, const char *name) {
    const Elf64_Shdr *names = section_at(file, header_of(file)->e_shstrndx), *section;
    for (size_t i = 0; (section = section_at(file, i)); i++) {
        const char *own = section_text(file, names, section->sh_name);
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

/* Visits the symbols of `holder`, which describe `file`. True if it has a full table. */
static bool tables_visit(const ElfFile *holder, const ElfFile *file, FunctionVisitor *visit,
                         void *context) {
    bool full = false;
    const Elf64_Shdr *table;
    for (size_t i = 0; (table = section_at(holder, i)); i++) {
        size_t count = table->sh_size / sizeof(Elf64_Sym);
        const Elf64_Sym *symbols = items_at(holder, table->sh_offset, count, sizeof *symbols);
        if (!symbols || (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM))
            continue;
        full |= table->sh_type == SHT_SYMTAB;
        const Elf64_Shdr *names = section_at(holder, table->sh_link);
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
            /* An undefined function has a value where a program's stub stands for its address. */
            bool function = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value;
            const char *name = function ? section_text(holder, names, symbol->st_name) : NULL;
            uint64_t offset = name && *name ? elf_offset(file, symbol->st_value) : 0;
            if (offset)
                visit(context, offset, name, ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL);
        }
    }
    return full;
}

enum { BUILD_ID_MAX_BYTES = 32 };

/* In hexadecimal; empty if there is none. */
static void build_id_read(const ElfFile *file, char id[2 * BUILD_ID_MAX_BYTES + 1]) {
    const size_t first = sizeof(Elf64_Nhdr) + sizeof "GNU";
    const Elf64_Shdr *note = section_named(file, ".note.gnu.build-id");
    const uint8_t *bytes = note ? items_at(file, note->sh_offset, note->sh_size, 1) : NULL;
    *id = 0;
    for (size_t at = first; bytes && at < min_u64(note->sh_size, first + BUILD_ID_MAX_BYTES); at++)
        id += snprintf(id, 3, "%02x", bytes[at]);
}

/* The places that debuggers agree on. False past the last. */
static bool debug_path(char *out, size_t size_bytes, int attempt, const char *path, const char *id,
                       const char *link) {
    static const char *const around[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    int folder_bytes = (int)(strrchr(path, '/') + 1 - path);
    if (attempt == 0)
        snprintf(out, size_bytes, DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, *id ? id + 2 : id);
    else if (link && attempt <= (int)COUNT_OF(around))
        snprintf(out, size_bytes, "%s%.*s%s%s", around[attempt - 1][0], folder_bytes, path,
                 around[attempt - 1][1], link);
    else
        return false;
    return true;
}

void elf_each_function(const ElfFile *file, const char *path, FunctionVisitor *visit,
                       void *context) {
    if (tables_visit(file, file, visit, context))
        return;
    char id[2 * BUILD_ID_MAX_BYTES + 1], its_id[sizeof id], candidate[1200];
    build_id_read(file, id);
    const char *link = section_text(file, section_named(file, ".gnu_debuglink"), 0);
    bool found = false;
    for (int i = 0; !found && debug_path(candidate, sizeof candidate, i, path, id, link); i++) {
        ElfFile debug;
        if (!elf_stamp(candidate) || !elf_open(&debug, candidate))
            continue;
        build_id_read(&debug, its_id);
        found = strcmp(id, its_id) == 0 && tables_visit(&debug, file, visit, context);
        elf_close(&debug);
    }
}
