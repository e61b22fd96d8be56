/* The keys of an event and of its arguments. */
#include "import/chrome/keys.h"

typedef struct Key {
    const char *text;
    uint8_t length;
    Field field;
} Key;

#define KEY(text, field)                                                                           \
    { text, sizeof(text) - 1, field }

/* Every key that the trace format defines for an event. */
static const Key event_keys[] = {
    KEY("ph", FIELD_PHASE),      KEY("cat", FIELD_CATEGORY),   KEY("name", FIELD_NAME),
    KEY("pid", FIELD_PID),       KEY("tid", FIELD_TID),        KEY("ts", FIELD_START),
    KEY("dur", FIELD_DURATION),  KEY("args", FIELD_ARGS),      KEY("id", FIELD_ID),
    KEY("id2", FIELD_ID2),       KEY("s", FIELD_OTHER),        KEY("bp", FIELD_OTHER),
    KEY("tts", FIELD_OTHER),     KEY("tdur", FIELD_OTHER),     KEY("cname", FIELD_OTHER),
    KEY("sf", FIELD_OTHER),      KEY("stack", FIELD_OTHER),    KEY("esf", FIELD_OTHER),
    KEY("estack", FIELD_OTHER),  KEY("scope", FIELD_OTHER),    KEY("bind_id", FIELD_OTHER),
    KEY("flow_in", FIELD_OTHER), KEY("flow_out", FIELD_OTHER),
};

/* In any letter case. */
static const Key argument_keys[] = {
    KEY("external id", FIELD_EXTERNAL_ID),
    KEY("correlation", FIELD_CORRELATION),
    KEY("input dims", FIELD_SHAPES),
    KEY("device", FIELD_DEVICE),
    KEY("stream", FIELD_STREAM),
    KEY("bytes", FIELD_BYTES),
    KEY("device type", FIELD_DEVICE_TYPE),
    KEY("name", FIELD_ARGUMENT_NAME),
    KEY("number", FIELD_NUMBER),
    KEY("rank", FIELD_NUMBER),
    KEY("message", FIELD_MESSAGE),
    KEY("still open", FIELD_OPEN),
    KEY("counters of this call path", FIELD_COUNTER_SUMS),
    KEY("labels", FIELD_LABELS),
    /* PyTorch. */
    KEY("input type", FIELD_INPUT_TYPES),
    KEY("concrete inputs", FIELD_INPUT_VALUES),
    KEY("sequence number", FIELD_SEQUENCE),
    KEY("fwd thread id", FIELD_FORWARD_THREAD),
    KEY("cuda_sync_kind", FIELD_SYNC_KIND),
    KEY("wait_on_stream", FIELD_WAIT_STREAM),
    KEY("wait_on_cuda_event_record_corr_id", FIELD_WAIT_CORRELATION),
    KEY("total allocated", FIELD_TOTAL_ALLOCATED),
    KEY("device id", FIELD_DEVICE_ID),
    KEY("addr", FIELD_ADDRESS),
    /* XLA. */
    KEY("correlation_id", FIELD_XLA_CORRELATION),
    KEY("step_num", FIELD_STEP_NUMBER),
    KEY("memcpy_details", FIELD_COPY_DETAILS),
    KEY("memset_details", FIELD_COPY_DETAILS),
    /* ONNX Runtime. */
    KEY("parent_name", FIELD_OWNER_NAME),
    KEY("grid_x", FIELD_GRID_X),
    KEY("op_name", FIELD_OPERATOR_TYPE),
    KEY("input_type_shape", FIELD_TYPED_SHAPES),
};

static const Key *event_key_find(Text text) {
    for (size_t i = 0; i < COUNT_OF(event_keys); i++)
        if (text.length == event_keys[i].length &&
            !memcmp(text.bytes, event_keys[i].text, text.length))
            return &event_keys[i];
    return NULL;
}

Field key_field(Text text, bool in_arguments) {
    if (!in_arguments) {
        const Key *key = event_key_find(text);
        return key ? key->field : FIELD_OTHER;
    }
    for (size_t i = 0; i < COUNT_OF(argument_keys); i++)
        if (text.length == argument_keys[i].length && text_is_like(text, argument_keys[i].text))
            return argument_keys[i].field;
    return FIELD_OTHER;
}

bool key_is_defined(Text text) {
    return event_key_find(text);
}

static const struct {
    const char *key, *advice;
} foreign_keys[] = {
    {"nodes",
     "this looks like a PyTorch execution trace (or a V8 CPU profile), which has no spans; "
     "save a Chrome trace with torch.profiler's export_chrome_trace"},
    {"ph", "this holds events with no array around them; if there is one a line, try `jq -s . "
           "FILE | scopetab report -`"},
    {"profiles", "this looks like a speedscope profile; save it in the Chrome trace format"},
    {"rocprofiler-sdk-tool", "this is rocprofv3's own JSON; use `--output-format pftrace`, then "
                             "Perfetto's `traceconv json`"},
    {"rows", "this looks like a report, not a trace; give the trace or .sctab file behind it"},
};

const char *key_foreign_advice(Text key) {
    for (size_t i = 0; i < COUNT_OF(foreign_keys); i++)
        if (text_is(key, foreign_keys[i].key))
            return foreign_keys[i].advice;
    return NULL;
}

bool key_shows_profile(Text key) {
    return text_is(key, "ph") || text_is(key, "profiles") || text_is(key, "rocprofiler-sdk-tool");
}
