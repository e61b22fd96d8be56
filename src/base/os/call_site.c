/* From an address to its entry in .eh_frame, by the index in .eh_frame_hdr, and from there to the
 * function's table of call sites in .gcc_except_table. The LSB and the Itanium C++ ABI define them.
 * The unwinder trusts these tables, and so does this. */
#include "base/os/call_site.h"

#include <link.h>

#include "base/os/eh_frame.h"

typedef struct IndexSearch {
    uintptr_t address;
    const uint8_t *index; /* .eh_frame_hdr of the file that holds it */
} IndexSearch;

static int file_visit(struct dl_phdr_info *file, size_t size_bytes, void *context) {
    (void)size_bytes;
    IndexSearch *search = context;
    uintptr_t index = 0;
    bool holds = false;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &file->dlpi_phdr[i];
        uintptr_t start = file->dlpi_addr + segment->p_vaddr;
        holds |= segment->p_type == PT_LOAD && search->address - start < segment->p_memsz;
        index = segment->p_type == PT_GNU_EH_FRAME ? start : index;
    }
    if (holds)
        search->index = (const uint8_t *)index; // NOLINT(performance-no-int-to-ptr)
    return holds;
}

/* A chain of actions, each a type's number, or 0 for destructors, and the way to the next. */
static void actions_count(CallSite *site, const uint8_t *first) {
    TableReader reader = {.at = first};
    for (int64_t next = 1, seen = 0; next && seen < 1000; seen++) {
        bool is_cleanup = leb_read(&reader, true) == 0;
        site->cleans_up |= is_cleanup;
        site->catches += !is_cleanup;
        const uint8_t *from = reader.at;
        next = (int64_t)leb_read(&reader, true);
        reader.at = from + next;
    }
}

static bool table_search(CallSite *site, const uint8_t *table, uint64_t offset) {
    if (table[0] != OMITTED)
        return false; /* its landing pads lie in another section */
    TableReader reader = {.at = table + 2};
    if (table[1] != OMITTED)
        leb_read(&reader, false); /* the way to the types */
    uint8_t encoding = *reader.at++;
    uint64_t size_bytes = leb_read(&reader, false);
    const uint8_t *actions = reader.at + size_bytes;
    while (!reader.failed && reader.at < actions) {
        uint64_t start = encoded_read(&reader, encoding), length = encoded_read(&reader, encoding);
        uint64_t landing_pad = encoded_read(&reader, encoding), action = leb_read(&reader, false);
        if (reader.failed || offset - start >= length)
            continue;
        site->landing_pad = landing_pad;
        if (action)
            actions_count(site, actions + action - 1);
        break;
    }
    return !reader.failed;
}

CallSite call_site_find(uintptr_t return_address) {
    uintptr_t address = return_address - 1; /* a call may be its function's last instruction */
    IndexSearch search = {.address = address};
    dl_iterate_phdr(file_visit, &search);
    FrameEntry entry;
    if (!frame_entry_find(search.index, address, &entry))
        return (CallSite){0};
    CallSite site = {.function = entry.function};
    uintptr_t table = entry.call_sites;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the table's address is stored as a number
    bool ok = !table || table_search(&site, (const uint8_t *)table, address - site.function);
    return ok ? site : (CallSite){0};
}
