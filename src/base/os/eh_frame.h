/* Platform layer: finding a function's entry in the .eh_frame of loaded code, by the index in
 * .eh_frame_hdr. The LSB defines both. The C++ unwinder trusts these tables, and so does this. */
#ifndef BASE_OS_EH_FRAME_H
#define BASE_OS_EH_FRAME_H

#include <string.h>

#include "base/util.h"

/* A pointer's encoding: the form of its number, and flags. */
enum { FORM_MASK = 0x0F, FORM_ULEB = 1, FORM_U32 = 3, FORM_S32 = 0x0B, FORM_64_MASK = 3 };
enum { FROM_HERE = 0x10, FROM_INDEX = 0x30, OMITTED = 0xFF };

typedef struct TableReader {
    const uint8_t *at;
    bool failed; /* it has met a form that compilers do not use here */
} TableReader;

static inline uint64_t leb_read(TableReader *reader, bool is_signed) {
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

static inline uint64_t encoded_read(TableReader *reader, uint8_t encoding) {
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

/* A stretch of call frame instructions. */
typedef struct FrameProgram {
    const uint8_t *at, *end;
} FrameProgram;

typedef struct FrameEntry {
    uintptr_t function;       /* its start */
    uintptr_t call_sites;     /* its table in .gcc_except_table, or 0 */
    FrameProgram common, own; /* the second follows the first */
    uint64_t code_factor, return_register;
    int64_t data_factor;
    uint8_t code_encoding, call_sites_encoding;
} FrameEntry;

/* The frame description of the last function that starts at or before the address, or NULL. */
static inline const uint8_t *frame_description_find(const uint8_t *index, uintptr_t address) {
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

/* The common entry that a description points to lists its optional fields by letters. */
static inline bool frame_common_read(const uint8_t *common, FrameEntry *entry) {
    TableReader reader = {.at = common};
    entry->common.end = common + 4 + encoded_read(&reader, FORM_U32);
    const char *letters = (const char *)common + 9; /* after length, id and version */
    if (*letters != 'z')
        return false;
    reader.at = common + 10 + strlen(letters);
    entry->code_factor = leb_read(&reader, false);
    entry->data_factor = (int64_t)leb_read(&reader, true);
    entry->return_register = leb_read(&reader, false);
    uint64_t fields_bytes = leb_read(&reader, false);
    entry->common.at = reader.at + fields_bytes;
    for (const char *letter = letters; !reader.failed && *++letter;) {
        if (*letter == 'P')
            encoded_read(&reader, *reader.at++);
        else if (*letter == 'L' || *letter == 'R')
            *(*letter == 'L' ? &entry->call_sites_encoding : &entry->code_encoding) = *reader.at++;
    }
    return !reader.failed;
}

/* `index` is the .eh_frame_hdr of the address's file, or NULL. False if no entry covers it. */
static inline bool frame_entry_find(const uint8_t *index, uintptr_t address, FrameEntry *entry) {
    const uint8_t *description = frame_description_find(index, address);
    if (!description)
        return false;
    TableReader reader = {.at = description};
    *entry = (FrameEntry){.call_sites_encoding = OMITTED};
    entry->own.end = description + 4 + encoded_read(&reader, FORM_U32);
    if (!frame_common_read(description + 4 - encoded_read(&reader, FORM_U32), entry))
        return false;
    entry->function = encoded_read(&reader, entry->code_encoding);
    uint64_t length = encoded_read(&reader, entry->code_encoding & FORM_MASK);
    uint64_t fields_bytes = leb_read(&reader, false);
    entry->own.at = reader.at + fields_bytes;
    if (entry->call_sites_encoding != OMITTED)
        entry->call_sites = encoded_read(&reader, entry->call_sites_encoding);
    return !reader.failed && address - entry->function < length;
}

#endif
