/* Picking out of an event's JSON the values that matter. */
#ifndef IMPORT_CHROME_FIELDS_H
#define IMPORT_CHROME_FIELDS_H

#include "import/chrome/keys.h"

typedef struct Fields {
    uint64_t present; /* FIELD_BIT of each */
    bool skipped; /* the event was past mending, and `present` has what came before the damage */
    Value values[FIELDS];
} Fields;

ALWAYS_INLINE bool fields_have(const Fields *fields, Field field) {
    return fields->present >> field & 1;
}

static inline const Value *fields_get(const Fields *fields, Field field) {
    static const Value absent = {.bytes = ""};
    return fields_have(fields, field) ? &fields->values[field] : &absent;
}

/* A joint is the text between one value and the next, such as `, "dur": `. A writer repeats a few
 * of these endlessly, so the parser caches the joints that have followed each key. One vector
 * comparison with a cached joint then replaces reading five tokens and looking up a key. */
typedef struct Joint {
    char text[2 * LANES];
    uint32_t lanes; /* a bit for each byte of the text; 0 in an unused joint */
    uint8_t length;
    uint8_t field; /* that the value after it is for */
    uint8_t next;  /* the row of the joints that may follow that value */
} Joint;

enum { JOINT_ROWS = 128, JOINT_WAYS = 6 };

/* The joints that have followed one key. With a size of 256 bytes, a shift finds a row. */
typedef union JointRow {
    Joint ways[JOINT_WAYS];
    char size[256];
} JointRow;

/* Zeroed, it knows nothing. */
typedef struct Joints {
    JointRow rows[JOINT_ROWS];
    unsigned turn;
} Joints;

/* Reads the event whose `{` is at `at`, and the comma after it if there is one. It stops before a
 * `{` or a `]`, or where the text does. The scanner's repairs are this event's. After a fault,
 * `present` has the fields that came before it. With `may_skip`, damage goes to loose_read. */
const char *fields_read(Scanner *scanner, Joints *joints, const char *at, unsigned outer_depth,
                        bool may_skip, Fields *fields);

#endif
