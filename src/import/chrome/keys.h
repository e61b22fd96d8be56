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
    FIELD_LABELS,
    FIELD_INPUT_TYPES,
    FIELD_INPUT_VALUES,
    FIELD_SEQUENCE,
    FIELD_FORWARD_THREAD,
    FIELD_SYNC_KIND,
    FIELD_WAIT_STREAM,
    FIELD_WAIT_CORRELATION,
    FIELD_TOTAL_ALLOCATED,
    FIELD_DEVICE_ID,
    FIELD_ADDRESS,
    FIELD_XLA_CORRELATION,
    FIELD_STEP_NUMBER,
    FIELD_COPY_DETAILS,
    FIELD_OWNER_NAME,
    FIELD_GRID_X,
    FIELD_OPERATOR_TYPE,
    FIELD_TYPED_SHAPES,
    FIELD_OTHER,
    FIELDS,
    FIELD_CLOSE = FIELDS, /* no field: the object ends */
} Field;

#define FIELD_BIT(field) (UINT64_C(1) << (field))

Field key_field(Text text, bool in_arguments);
/* Whether the trace format defines it for an event. */
bool key_is_defined(Text text);
/* For a key of the outermost object that shows it to be no trace: what it is, or else NULL. */
const char *key_foreign_advice(Text key);
/* Whether such a key shows the file to hold some profiler's timings. */
bool key_shows_profile(Text key);

#endif
