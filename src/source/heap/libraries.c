/* A table of libraries that only grows. */
#include "source/heap/libraries.h"

#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/elf.h"
#include "base/os/pages.h"

#define SMALLEST_PAGE_BYTES 4096
/* The ELF header, the program headers and, with the usual linkers, the build id. */
#define HEADER_BYTES 1024
/* How much further from the header code may lie in memory than in the file: lld adds a page for
 * each segment, and pages have up to 64 KB. */
#define HEADER_SLACK_BYTES (256 << 10)

/* Filled from 1 up. */
static Library *libraries[LIBRARIES];

/* The kernel reads the new mask before it refuses the unknown operation, and changes nothing. */
bool address_is_readable(uintptr_t address) {
    return address >= SMALLEST_PAGE_BYTES &&
           syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 && errno == EINVAL;
}

static uint64_t header_hash(const uint8_t *header) {
    return hash_bytes((const char *)header, HEADER_BYTES);
}

/* True if the page holds the ELF header of the library's code. */
static bool header_adopt(Library *library, uintptr_t page) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)page; // NOLINT(performance-no-int-to-ptr)
    if (!address_is_readable(page) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff % 8 || header->e_phoff > SMALLEST_PAGE_BYTES ||
        header->e_phnum * sizeof(Elf64_Phdr) > SMALLEST_PAGE_BYTES - header->e_phoff)
        return false;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
    uintptr_t base = 0, index = 0, file_start = library->mapping.start - library->mapping.offset;
    bool has_base = false, holds_code = false;
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
        if (segment->p_type == PT_GNU_EH_FRAME)
            index = segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        base = has_base ? base : segment->p_vaddr - segment->p_offset;
        has_base = true;
        holds_code |= segment->p_flags & PF_X &&
                      page + (segment->p_vaddr - base) - segment->p_offset == file_start;
    }
    if (!holds_code)
        return false;
    library->header = (const uint8_t *)header;
    library->header_hash = header_hash(library->header);
    if (index && address_is_readable(page + (index - base)))
        library->frame_index = library->header + (index - base);
    return true;
}

static void library_describe(Library *library) {
    const Mapping *mapping = &library->mapping;
    for (uintptr_t slack = 0; *mapping->path == '/' && slack <= HEADER_SLACK_BYTES;
         slack += SMALLEST_PAGE_BYTES)
        if (header_adopt(library, mapping->start - mapping->offset - slack))
            break;
    library->is_hook = strstr(mapping->path, "/libscopetab-malloc.so") != NULL;
    int length = snprintf(library->name_text, sizeof library->name_text, "%" PRIx64 " %s",
                          elf_stamp(mapping->path), mapping->path);
    library->name = (ScopeName){label_hash(library->name_text, (size_t)length), library->name_text};
}

/* The C library unloads some libraries of its own without a call of dlclose. */
static bool library_is_there(const Library *library) {
    return !library->header || (address_is_readable((uintptr_t)library->header) &&
                                header_hash(library->header) == library->header_hash);
}

/* A library that comes back to its place gets its number back. So do threads that race here. */
static uint32_t library_enlist(Library *made) {
    uint32_t number = 1;
    for (; number < LIBRARIES; number++) {
        Library *known = ACQUIRE(libraries[number]);
        if (!known && SWAP_IF(libraries[number], &known, made))
            return number;
        if (known->mapping.start == made->mapping.start &&
            known->mapping.end == made->mapping.end && known->name.hash == made->name.hash &&
            known->header_hash == made->header_hash) {
            STORE(known->closed, false);
            break;
        }
    }
    os_pages_free(made, sizeof *made);
    return number % LIBRARIES;
}

uint32_t library_find(uintptr_t address) {
    Library *library;
    for (uint32_t number = 1; number < LIBRARIES && (library = ACQUIRE(libraries[number]));
         number++) {
        if (address < library->mapping.start || address >= library->mapping.end ||
            LOAD(library->closed))
            continue;
        if (library_is_there(library))
            return number;
        STORE(library->closed, true);
    }
    library = LOAD(libraries[LIBRARIES - 1]) ? NULL : os_pages_alloc(sizeof *library);
    if (!library || !mapping_find(address, &library->mapping)) {
        os_pages_free(library, sizeof *library);
        return 0;
    }
    library_describe(library);
    return library_enlist(library);
}

const Library *library_get(uint32_t number) {
    static const Library none = {.name = {UINT64_MAX - 16, "0 "}};
    const Library *library = ACQUIRE(libraries[number % LIBRARIES]);
    return library ? library : &none;
}

/* This reads no library's memory, since another thread may be unloading one. */
bool libraries_check(void) {
    bool any_gone = false;
    Library *library;
    for (uint32_t number = 1; number < LIBRARIES && (library = ACQUIRE(libraries[number]));
         number++) {
        if (!LOAD(library->closed) && !mapping_exists(library->mapping.start)) {
            STORE(library->closed, true);
            any_gone = true;
        }
    }
    return any_gone;
}
