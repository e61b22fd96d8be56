/* From an address to its entry in .eh_frame, by the index in .eh_frame_hdr, and from there to the
 * function's table of call sites in .gcc_except_table. The LSB and the Itanium C++ ABI define them.
 * The unwinder trusts these tables, and so does this. */
#include "base/os/call_site.h"

#include <link.h>
#include <string.h>

/* A pointer's encoding: the form of its number, and flags. */
enum { FORM_MASK = 0x0F, FORM_ULEB = 1, FORM_U32 = 3, FORM_S32 = 0x0B, FORM_64_MASK = 3 };
enum { FROM_HERE = 0x10, FROM_INDEX = 0x30, OMITTED = 0xFF };

typedef struct TableReader {
    const uint8_t *at;
    bool failed; /* it has met a form that compilers do not use here */
} TableReader;

static uint64_t leb_read(TableReader *reader, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *reader->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t encoded_read(TableReader *reader, uint8_t encoding) {
    uintptr_t here = (uintptr_t)reader->at;
    uint64_t value = 0;
    uint8_t form = encoding & FORM_MASK;
    if (form == FORM_ULEB) {
        value = leb_read(reader, false);
    } else if (form == FORM_U32 || form == FORM_S32) {
        uint32_t word;
        memcpy(&word, reader->at, sizeof word);
        reader->at += sizeof word;
        value = form == FORM_S32 ? (uint64_t)(int64_t)(int32_t)word : word;
    } else if (!(form & FORM_64_MASK)) {
        memcpy(&value, reader->at, sizeof value);
        reader->at += sizeof value;
    } else {
        reader->failed = true;
    }
    return value && (encoding & 0x70) == FROM_HERE ? value + here : value;
}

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

/* The frame description of the last function that starts at or before the address, or NULL. */
static const uint8_t *description_find(uintptr_t address) {
    IndexSearch search = {.address = address};
    dl_iterate_phdr(file_visit, &search);
    const uint8_t *index = search.index;
    if (!index || index[0] != 1 || index[3] != (FROM_INDEX | FORM_S32))
        return NULL;
    TableReader reader = {.at = index + 4};
    encoded_read(&reader, index[1]);
    size_t low = 0, high = encoded_read(&reader, index[2]);
    const uint8_t *found = NULL;
    while (!reader.failed && low < high) {
        size_t middle = (low + high) / 2;
        int32_t pair[2]; /* the function's start and its description, from the index */
        memcpy(pair, reader.at + middle * sizeof pair, sizeof pair);
        bool before = (uintptr_t)index + (uintptr_t)(intptr_t)pair[0] <= address;
        found = before ? index + pair[1] : found;
        *(before ? &low : &high) = middle + before;
    }
    return found;
}

typedef struct Encodings {
    uint8_t code, table; /* of a description's start, and of its table of call sites */
} Encodings;

/* The common entry that a description points to lists its optional fields by letters. */
static Encodings common_entry_read(TableReader *reader) {
    Encodings encodings = {.table = OMITTED};
    const char *letters = (const char *)reader->at + 9; /* after length, id and version */
    reader->at += 10 + strlen(letters);
    reader->failed = *letters != 'z';
    for (int skipped = 0; !reader->failed && skipped < 4; skipped++)
        leb_read(reader, false); /* two factors, a register, and the optional fields' length */
    for (const char *letter = letters; !reader->failed && *++letter;) {
        if (*letter == 'P')
            encoded_read(reader, *reader->at++);
        else if (*letter == 'L' || *letter == 'R')
            *(*letter == 'L' ? &encodings.table : &encodings.code) = *reader->at++;
    }
    return encodings;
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
    const uint8_t *description = description_find(address);
    if (!description)
        return (CallSite){0};
    TableReader reader = {.at = description + 4};
    TableReader common = {.at = description + 4 - encoded_read(&reader, FORM_U32)};
    Encodings encodings = common_entry_read(&common);
    if (common.failed)
        return (CallSite){0};
    CallSite site = {.function = encoded_read(&reader, encodings.code)};
    uint64_t length = encoded_read(&reader, encodings.code & FORM_MASK);
    leb_read(&reader, false);
    uintptr_t table = encodings.table == OMITTED ? 0 : encoded_read(&reader, encodings.table);
    if (reader.failed || address - site.function >= length)
        return (CallSite){0};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the table's address is stored as a number
    bool ok = !table || table_search(&site, (const uint8_t *)table, address - site.function);
    return ok ? site : (CallSite){0};
}
