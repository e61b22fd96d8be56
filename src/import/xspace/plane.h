/* One plane of XLA's xplane.proto: the host or a device. Its events give their names, and the names
 * of their values ("stats"), as ids in two dictionaries that follow them in the file. */
#ifndef IMPORT_XSPACE_PLANE_H
#define IMPORT_XSPACE_PLANE_H

#include "base/index.h"
#include "base/protobuf.h"
#include "import/io/text.h"

enum { PLANE_ID = 1, PLANE_NAME = 2, PLANE_LINE = 3, PLANE_STAT = 6 };

/* The stats that mean something here. */
typedef enum StatKey {
    STAT_OTHER,
    STAT_CORRELATION,
    STAT_STEP,
    STAT_COPY,
    STAT_PATH, /* of an operation, with its named scopes */
    STAT_FRAMEWORK_PATH,
    STAT_INSTRUCTION,
    STAT_PROGRAM,
    STAT_PROGRAM_PROTO,
    STAT_DEVICE_NAME,
    STAT_KEYS
} StatKey;

typedef struct StatValue {
    bool is_number;
    int64_t number;
    Text text; /* empty unless it is text or bytes */
} StatValue;

typedef struct Stats {
    StatValue values[STAT_KEYS];
} Stats;

typedef struct PlaneWord {
    uint64_t id;
    Text name;
    StatKey key;        /* of a stat's name */
    ByteReader message; /* of an event's name: its XEventMetadata, which has stats too */
} PlaneWord;

typedef struct PlaneWords {
    VEC(PlaneWord) items;
    Index index;
} PlaneWords;

/* Its texts lie in the message that it was read from. */
typedef struct Plane {
    Text name;
    PlaneWords event_names, stat_names;
} Plane;

/* Reads all but the lines into a zeroed plane. False when memory runs out; damage shows in the
 * reader. */
bool plane_read(Plane *plane, ByteReader *message);
void plane_free(Plane *plane);

/* NULL for an id that the plane does not define. */
const PlaneWord *plane_word(const PlaneWords *words, uint64_t id);

/* Notes an XStat if it is one that matters. False if it is damaged. */
bool stats_add(Stats *stats, const Plane *plane, ByteReader message);
/* Likewise for the stats that all events of one name share. */
bool stats_add_shared(Stats *stats, const Plane *plane, const PlaneWord *event_name);

static inline Text bytes_text(ByteReader bytes) {
    return (Text){(const char *)bytes.at, (size_t)(bytes.end - bytes.at)};
}

#endif
