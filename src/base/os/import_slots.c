/* Finding slots through a library's relocations. */
#include "base/os/import_slots.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os/cpu_basics.h"

#if defined(__aarch64__)
enum { SLOT_OF_CALL = R_AARCH64_JUMP_SLOT, SLOT_OF_ADDRESS = R_AARCH64_GLOB_DAT };
#else
enum { SLOT_OF_CALL = R_X86_64_JUMP_SLOT, SLOT_OF_ADDRESS = R_X86_64_GLOB_DAT };
#endif

static void *pointer_at(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): the loader gives numbers
}

static uintptr_t dynamic_value(const struct link_map *map, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* glibc has added the library's address to these entries; other loaders have not. */
static const void *dynamic_table(const struct link_map *map, Elf64_Sxword tag) {
    uintptr_t value = dynamic_value(map, tag);
    return pointer_at(value && value < map->l_addr ? value + map->l_addr : value);
}

static AnyFunction **slot_search(const struct link_map *map, Elf64_Sxword table_tag,
                                 Elf64_Sxword size_tag, const char *symbol) {
    const Elf64_Rela *table = dynamic_table(map, table_tag);
    const Elf64_Sym *symbols = dynamic_table(map, DT_SYMTAB);
    const char *names = dynamic_table(map, DT_STRTAB);
    size_t count = table && symbols && names ? dynamic_value(map, size_tag) / sizeof *table : 0;
    /* Relocations that name no symbol come first, and a large library has a million. */
    for (size_t i = table_tag == DT_RELA ? dynamic_value(map, DT_RELACOUNT) : 0; i < count; i++) {
        uint64_t type = ELF64_R_TYPE(table[i].r_info);
        if ((type == SLOT_OF_CALL || type == SLOT_OF_ADDRESS) &&
            strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, symbol) == 0)
            return pointer_at(map->l_addr + table[i].r_offset);
    }
    return NULL;
}

AnyFunction **os_import_slot(void *library, const char *symbol) {
    struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return NULL;
    AnyFunction **slot = slot_search(map, DT_JMPREL, DT_PLTRELSZ, symbol);
    return slot ? slot : slot_search(map, DT_RELA, DT_RELASZ, symbol);
}

/* The loader protects the whole pages of a file's RELRO segment. */
static int page_is_protected(struct dl_phdr_info *file, size_t size_bytes, void *page) {
    (void)size_bytes;
    uintptr_t mask = -(uintptr_t)getpagesize();
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &file->dlpi_phdr[i];
        uintptr_t start = file->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && (uintptr_t)page >= (start & mask) &&
            (uintptr_t)page < ((start + segment->p_memsz) & mask))
            return 1;
    }
    return 0;
}

bool os_slot_write(AnyFunction **slot, AnyFunction *function) {
    size_t page_bytes = (size_t)getpagesize();
    void *page = (char *)slot - (uintptr_t)slot % page_bytes;
    bool protected = dl_iterate_phdr(page_is_protected, page);
    if (protected && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    PUBLISH(*slot, function);
    if (protected)
        mprotect(page, page_bytes, PROT_READ);
    return true;
}

typedef struct CodeSearch {
    const struct link_map *map;
    CodeRange code;
} CodeSearch;

static int code_search(struct dl_phdr_info *file, size_t size_bytes, void *context) {
    (void)size_bytes;
    CodeSearch *search = context;
    for (int i = 0; file->dlpi_addr == search->map->l_addr && i < file->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &file->dlpi_phdr[i];
        uintptr_t start = file->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            search->code = (CodeRange){search->code.start ? search->code.start : start,
                                       start + segment->p_memsz};
    }
    return search->code.end != 0;
}

CodeRange os_library_code(void *library) {
    CodeSearch search = {0};
    if (dlinfo(library, RTLD_DI_LINKMAP, &search.map) == 0)
        dl_iterate_phdr(code_search, &search);
    (void)os_called_from(search.code); /* the first backtrace loads the unwinder */
    return search.code;
}

bool os_called_from(CodeRange code) {
    void *callers[48];
    int count = backtrace(callers, COUNT_OF(callers));
    for (int i = 0; i < count; i++)
        if ((uintptr_t)callers[i] >= code.start && (uintptr_t)callers[i] < code.end)
            return true;
    return false;
}
