/* Listing the loaded files. `run` reads /proc/PID/maps when it meets a new address, but by then the
 * process may have ended, or unloaded the library. So the list is written ahead of both. */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "source/sampler/preload/sampler.h"
#include "source/sampler/preload/unload.h"

typedef struct LibraryList {
    char *bytes; /* NULL while only measuring */
    size_t used_bytes, room_bytes;
    const char *program;
} LibraryList;

static int file_list(struct dl_phdr_info *file, size_t info_bytes, void *context) {
    (void)info_bytes;
    LibraryList *list = context;
    const char *path = file->dlpi_addr && file->dlpi_addr == getauxval(AT_SYSINFO_EHDR) ? "[vdso]"
                       : *file->dlpi_name ? file->dlpi_name
                                          : list->program;
    size_t path_bytes = strlen(path) + 1,
           size_bytes = sizeof(RingLibrary) + (path_bytes + 7) / 8 * 8;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &file->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
            size_bytes > list->room_bytes - list->used_bytes)
            continue;
        if (list->bytes) {
            RingLibrary *library = (RingLibrary *)(list->bytes + list->used_bytes);
            library->start = file->dlpi_addr + segment->p_vaddr;
            library->end = library->start + segment->p_memsz;
            library->file_offset = segment->p_offset;
            library->path_bytes = path_bytes;
            bytes_copy(library->path, path, path_bytes);
        }
        list->used_bytes += size_bytes;
    }
    return 0;
}

void libraries_list(void) {
    static char program[PATH_MAX];
    if (sampler.loader_unsafe)
        return;
    if (!*program)
        kernel_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    STORE(sampler.sampled_lately, false);
    LibraryList list = {.room_bytes = sampler.ring_bytes / 8, .program = program};
    dl_iterate_phdr(file_list, &list);
    uint64_t position;
    RingRecord *record = ring_reserve(RING_LIBRARIES, sizeof *record + list.used_bytes, &position);
    if (!record)
        return;
    list = (LibraryList){(char *)(record + 1), 0, list.used_bytes, program};
    dl_iterate_phdr(file_list, &list);
    /* Another thread has unloaded something meanwhile. An entry with no path ends the list. */
    if (list.room_bytes - list.used_bytes >= sizeof(RingLibrary))
        ((RingLibrary *)(list.bytes + list.used_bytes))->path_bytes = 0;
    ring_seal(record, position);
}

void sampler_before_unload(void) {
    int programs_errno = errno;
    if (LOAD(sampler.sampled_lately) && sampler_is_active())
        libraries_list();
    errno = programs_errno;
}

void sampler_after_unload(void) {
    FETCH_ADD(sampler.unloads, 1);
}
