/* Picking out of an event's JSON the values that matter. */
#ifndef IMPORT_CHROME_FIELDS_H
#define IMPORT_CHROME_FIELDS_H

#include "import/chrome/keys.h"

typedef struct Fields {
    uint32_t present; /* a bit for each field */
    Value values[FIELDS];
} Fields;

static inline const Value *fields_get(const Fields *fields, Field field) {
    static const Value absent = {.bytes = ""};
    return fields->present >> field & 1 ? &fields->values[field] : &absent;
}

/* The text from one value to the next, such as `, "dur": `. A writer repeats a few of these
 * endlessly, so comparing with those that followed the same key before replaces five tokens. */
typedef struct Joint {
    char text[2 * LANES];
    uint32_t lanes; /* a bit for each byte of the text; 0 in an unused joint */
    uint8_t length, field, next;
} Joint;

enum { JOINT_ROWS = 128, JOINT_WAYS = 6 };

/* Zeroed, it knows nothing. */
typedef struct Joints {
    Joint rows[JOINT_ROWS][JOINT_WAYS];
    unsigned turn;
} Joints;

/* Reads the event whose `{` is at `at`, and the comma after it if there is one. It stops before a
 * `{` or a `]`, or where the text does. The scanner's repairs are this event's. After a fault,
 * `present` has the fields that came before it. */
const char *fields_read(Scanner *scanner, Joints *joints, const char *at, unsigned outer_depth,
                        Fields *fields);

#endif
