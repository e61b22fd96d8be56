/* Opening a file with libdw, and reading its symbols. No descriptor stays open for it, since a
 * program can have more libraries than we may have descriptors. */
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "collect/unwind/libdw/data.h"

Elf_Scn *debug_section(Elf *elf, const char *name, GElf_Shdr *header) {
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *own = gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS
                              ? elf_strptr(elf, names, header->sh_name)
                              : NULL;
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

/* Empty unless it lies inside the file. */
static CodeSpan span_of(Elf *elf, uint64_t offset, uint64_t size_bytes, uint64_t address) {
    size_t file_bytes = 0;
    const char *bytes = elf_rawfile(elf, &file_bytes);
    if (!bytes || offset > file_bytes || size_bytes > file_bytes - offset)
        return (CodeSpan){0};
    return (CodeSpan){(const uint8_t *)bytes + offset, address, size_bytes, offset};
}

static CodeSpan section_span(Elf *elf, const char *name) {
    GElf_Shdr header;
    return debug_section(elf, name, &header)
               ? span_of(elf, header.sh_offset, header.sh_size, header.sh_addr)
               : (CodeSpan){0};
}

/* Every 64-bit process on the machine has the same vDSO, so ours stands for the program's. */
static Elf *vdso_open(DebugData *debug) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    size_t size_bytes =
        header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
    if (!size_bytes || !(debug->vdso_copy = malloc(size_bytes)))
        return NULL;
    return elf_memory(memcpy(debug->vdso_copy, header, size_bytes), size_bytes);
}

static Elf *file_open(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    if (fd >= 0)
        close(fd);
    return elf;
}

static int elf_hand_over(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                         char **path, Elf **elf) {
    (void)module, (void)name, (void)base;
    CodeFile *file = *user;
    *path = file->stamp ? realpath(file->path, NULL) : NULL; /* a debug file may lie beside it */
    *elf = file->debug->elf;
    file->debug->handed_over = true;
    return -1;
}

/* Gives the range of addresses that the file is linked at. */
static bool segments_read(CodeFile *file, Elf *elf, uint64_t *low, uint64_t *high) {
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    *low = UINT64_MAX;
    *high = 0;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, (int)i, &segment))
            return false;
        CodeSpan span = span_of(elf, segment.p_offset, segment.p_filesz, segment.p_vaddr);
        if (segment.p_type == PT_GNU_EH_FRAME)
            file->frame_index = span;
        if (segment.p_type != PT_LOAD)
            continue;
        if (!*high)
            *low = segment.p_vaddr & -max_u64(segment.p_align, 1);
        *high = max_u64(*high, segment.p_vaddr + segment.p_memsz);
        if (segment.p_flags & PF_X && span.bytes && !vec_push(&file->segments, span))
            return false;
    }
    return *low < *high;
}

static void go_find(CodeFile *file, Elf *elf) {
    static const char *const names[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    if (!section_span(elf, ".go.buildinfo").bytes && !section_span(elf, ".gopclntab").bytes)
        return;
    uint64_t text = section_span(elf, ".text").address;
    for (size_t i = 0; i < COUNT_OF(names) && !file->go.span.bytes; i++)
        go_table_find(&file->go, section_span(elf, names[i]), i == COUNT_OF(names) - 1, text);
    /* Linked with C code, Go's part does not begin the section, and only a symbol tells where. */
    uint64_t marked = file->go.text == text ? debug_symbol(file, "runtime.text") : 0;
    file->go.text = marked ? marked : file->go.text;
}

static bool module_report(CodeFile *file) {
    static const Dwfl_Callbacks callbacks = {.find_elf = elf_hand_over,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    DebugData *debug = file->debug;
    GElf_Ehdr header;
    uint64_t low, high;
    if (!debug->elf || gelf_getclass(debug->elf) != ELFCLASS64 ||
        !gelf_getehdr(debug->elf, &header) || !segments_read(file, debug->elf, &low, &high))
        return false;
    file->entry = header.e_entry;
    debug->session = dwfl_begin(&callbacks);
    debug->module = debug->session ? dwfl_report_module(debug->session, "", low, high) : NULL;
    if (!debug->module || dwfl_report_end(debug->session, NULL, NULL) != 0)
        return false;
    void **user;
    dwfl_module_info(debug->module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
    *user = file;
    Dwarf_Addr bias;
    return dwfl_module_getelf(debug->module, &bias) != NULL;
}

void debug_open(CodeFile *file) {
    DebugData *debug = file->debug = calloc(1, sizeof *debug);
    if (!debug)
        return;
    elf_version(EV_CURRENT);
    debug->elf = strcmp(file->path, "[vdso]") == 0 ? vdso_open(debug)
                 : file->stamp                     ? file_open(file->path)
                                                   : NULL;
    if (!module_report(file)) {
        debug_close(file);
        file->segments.count = 0;
        return;
    }
    file->frame_table = section_span(debug->elf, ".eh_frame");
    debug->has_debug_frame = section_span(debug->elf, ".debug_frame").bytes != NULL;
    go_find(file, debug->elf);
}

void debug_close(CodeFile *file) {
    DebugData *debug = file->debug;
    if (!debug)
        return;
    dwfl_end(debug->session);
    if (!debug->handed_over)
        elf_end(debug->elf);
    vec_free(&debug->units);
    vec_free(&debug->functions);
    vec_free(&debug->listed);
    index_free(&debug->listed_index);
    free(debug->vdso_copy);
    free(debug);
    file->debug = NULL;
}

/* Of `read`, `__read` and `__GI___libc_read`, the first. */
static uint32_t symbol_rank(const char *name, const GElf_Sym *symbol) {
    uint32_t rank = !symbol->st_size;
    rank = rank << 4 | (uint32_t)min_u64(strspn(name, "_"), 15);
    rank = rank << 1 | (GELF_ST_BIND(symbol->st_info) == STB_LOCAL);
    return rank << 8 | (uint32_t)strnlen(name, 255);
}

void debug_read_symbols(CodeFile *file) {
    Dwfl_Module *module = file->debug->module;
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
        if (!name || !*name || section == SHN_UNDEF)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        bool label = type == STT_NOTYPE && GELF_ST_BIND(symbol.st_info) != STB_LOCAL &&
                     code_bytes(file, address, 1);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC || label) &&
            !vec_push(&file->symbols,
                      (CodeSymbol){address, name, (uint32_t)min_u64(symbol.st_size, UINT32_MAX),
                                   symbol_rank(name, &symbol)}))
            return;
    }
}

uint64_t debug_symbol(CodeFile *file, const char *name) {
    Dwfl_Module *module = file->debug->module;
    for (int i = dwfl_module_getsymtab(module); i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *own =
            dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
        if (own && section != SHN_UNDEF && strcmp(own, name) == 0)
            return address;
    }
    return 0;
}
