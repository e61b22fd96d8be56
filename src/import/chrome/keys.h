/* What the keys in a trace event stand for. */
#ifndef IMPORT_CHROME_KEYS_H
#define IMPORT_CHROME_KEYS_H

#include "import/json/json.h"

typedef enum Field {
    /* Of the event. */
    FIELD_PHASE,
    FIELD_CATEGORY,
    FIELD_NAME,
    FIELD_PID,
    FIELD_TID,
    FIELD_START,
    FIELD_DURATION,
    FIELD_ID,
    FIELD_ID2,
    FIELD_ARGS,
    /* Of its arguments. */
    FIELD_EXTERNAL_ID,
    FIELD_CORRELATION,
    FIELD_SHAPES,
    FIELD_DEVICE,
    FIELD_STREAM,
    FIELD_BYTES,
    FIELD_DEVICE_TYPE,
    FIELD_ARGUMENT_NAME,
    FIELD_NUMBER,
    FIELD_MESSAGE,
    FIELD_OPEN,
    FIELD_COUNTER_SUMS,
    FIELD_OTHER,
    FIELDS,
    FIELD_CLOSE = FIELDS, /* no field: the object ends */
} Field;

Field key_field(Text text, bool in_arguments);
/* Whether the trace format defines it for an event. */
bool key_is_defined(Text text);
/* For a key of the outermost object that shows it to be no trace: what it is, or else NULL. */
const char *key_foreign_advice(Text key);

#endif
