/* The constants of the .sctab format that its writer and reader share. */
#ifndef MODEL_FILE_LAYOUT_H
#define MODEL_FILE_LAYOUT_H

#include "base/bytes.h"
#include "model/file/sctab.h"

#define FORMAT_VERSION 1

enum {
    FILE_HEADER_BYTES = 16,    /* magic, version, checksum */
    SECTION_HEADER_BYTES = 16, /* tag, flags, payload length */
    CHECKSUM_BYTES = 4,
};

/* A section's flag: a reader that does not know the tag must refuse the file. */
enum { SECTION_REQUIRED = 1 };

enum { META_TIMELINE = 1, META_MEMORY = 2, META_REPLAYED = 4 };

/* Which optional parts follow in a node's record. */
enum {
    PART_KEY = 1,
    PART_COUNTS = 2,
    PART_TIMING = 4,
    PART_MEMORY = 8,
    PART_MOVED = 16,
    PART_COUNTERS = 32,
    PARTS_END = 64,
};

/* Reads one record of a section into the profile. False when memory runs out; damage shows in the
 * reader. `clock_ns` is the start of the section's previous event, at first 0. */
typedef bool RecordReader(Profile *profile, ByteReader *reader, int64_t *clock_ns);

typedef struct SectionKind {
    const char *tag;
    RecordReader *read;
    bool events;
} SectionKind;

/* NULL for a tag that this release does not know. */
const SectionKind *section_kind(const uint8_t *tag);

/* profile_decode into a profile that is still empty. */
bool profile_decode_into(Profile *profile, ByteReader file, bool events, Error *error);

#endif
