/* glibc has no call that puts an error back. From 2.34 on, all of a thread's state hangs on one
 * thread-local pointer, which is swapped here. The pointer is private to glibc, so it is looked up
 * and not linked against, and by hand, since dlsym would clear it. */
#include "base/os/loader_error.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

#include "base/util.h"

#define SLOT_SYMBOL "__libc_dlerror_result"

/* The address that a loaded file's dynamic section gives for `tag`, or NULL. */
static const void *dynamic_address(const struct dl_phdr_info *file, Elf64_Sxword tag) {
    // NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
    for (int i = 0; i < file->dlpi_phnum; i++) {
        if (file->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = (const Elf64_Dyn *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            /* On most architectures the loader has added the file's address already. */
            Elf64_Addr address = entry->d_un.d_ptr;
            if (entry->d_tag == tag)
                return (const void *)(address + (address < file->dlpi_addr ? file->dlpi_addr : 0));
        }
    }
    // NOLINTEND(performance-no-int-to-ptr)
    return NULL;
}

/* Looks in the GNU hash table: four counts, a Bloom filter, the buckets, and then the chains. */
static const Elf64_Sym *symbol_find(const struct dl_phdr_info *file, const char *name) {
    const uint32_t *table = dynamic_address(file, DT_GNU_HASH);
    const Elf64_Sym *symbols = dynamic_address(file, DT_SYMTAB);
    const char *names = dynamic_address(file, DT_STRTAB);
    if (!table || !symbols || !names || !table[0])
        return NULL;
    uint32_t bucket_count = table[0], first_symbol = table[1], hash = 5381;
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2], *chains = buckets + bucket_count;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    for (uint32_t i = buckets[hash % bucket_count]; i && i >= first_symbol; i++) {
        if (strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
        if (chains[i - first_symbol] & 1)
            break;
    }
    return NULL;
}

static int file_visit(struct dl_phdr_info *file, size_t size_bytes, void *context) {
    (void)size_bytes;
    const char *slash = strrchr(file->dlpi_name, '/');
    if (!slash || strcmp(slash, "/libc.so.6") != 0)
        return 0;
    const Elf64_Sym *symbol = file->dlpi_tls_data ? symbol_find(file, SLOT_SYMBOL) : NULL;
    if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_TLS && symbol->st_size == sizeof(void *))
        ((LoaderError *)context)->slot = (void **)((char *)file->dlpi_tls_data + symbol->st_value);
    return 1;
}

LoaderError loader_error_set_aside(void) {
    LoaderError aside = {0};
    dl_iterate_phdr(file_visit, &aside);
    if (aside.slot) {
        aside.programs = *aside.slot;
        *aside.slot = NULL;
    }
    return aside;
}

void loader_error_restore(LoaderError aside) {
    int programs_errno = errno;
    /* The first call gives our own error, if there is one, and the second frees it. */
    while (dlerror()) {
    }
    if (aside.slot)
        *aside.slot = aside.programs;
    errno = programs_errno;
}
