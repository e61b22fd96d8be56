/* The keys of an event and of its arguments. */
#include "import/chrome/keys.h"

typedef struct Key {
    const char *text;
    Field field;
} Key;

/* Every key that the trace format defines for an event. */
static const Key event_keys[] = {
    {"ph", FIELD_PHASE},      {"cat", FIELD_CATEGORY},   {"name", FIELD_NAME},
    {"pid", FIELD_PID},       {"tid", FIELD_TID},        {"ts", FIELD_START},
    {"dur", FIELD_DURATION},  {"args", FIELD_ARGS},      {"id", FIELD_ID},
    {"id2", FIELD_ID2},       {"s", FIELD_OTHER},        {"bp", FIELD_OTHER},
    {"tts", FIELD_OTHER},     {"tdur", FIELD_OTHER},     {"cname", FIELD_OTHER},
    {"sf", FIELD_OTHER},      {"stack", FIELD_OTHER},    {"esf", FIELD_OTHER},
    {"estack", FIELD_OTHER},  {"scope", FIELD_OTHER},    {"bind_id", FIELD_OTHER},
    {"flow_in", FIELD_OTHER}, {"flow_out", FIELD_OTHER},
};

/* In any letter case. */
static const Key argument_keys[] = {
    {"external id", FIELD_EXTERNAL_ID},
    {"correlation", FIELD_CORRELATION},
    {"input dims", FIELD_SHAPES},
    {"device", FIELD_DEVICE},
    {"stream", FIELD_STREAM},
    {"bytes", FIELD_BYTES},
    {"device type", FIELD_DEVICE_TYPE},
    {"name", FIELD_ARGUMENT_NAME},
    {"number", FIELD_NUMBER},
    {"rank", FIELD_NUMBER},
    {"message", FIELD_MESSAGE},
    {"still open", FIELD_OPEN},
    {"counters of this call path", FIELD_COUNTER_SUMS},
    {"labels", FIELD_LABELS},
    /* PyTorch. */
    {"input type", FIELD_INPUT_TYPES},
    {"concrete inputs", FIELD_INPUT_VALUES},
    {"sequence number", FIELD_SEQUENCE},
    {"fwd thread id", FIELD_FORWARD_THREAD},
    {"cuda_sync_kind", FIELD_SYNC_KIND},
    {"wait_on_stream", FIELD_WAIT_STREAM},
    {"wait_on_cuda_event_record_corr_id", FIELD_WAIT_CORRELATION},
    {"total allocated", FIELD_TOTAL_ALLOCATED},
    {"device id", FIELD_DEVICE_ID},
    /* XLA. */
    {"correlation_id", FIELD_XLA_CORRELATION},
    {"step_num", FIELD_STEP_NUMBER},
    {"memcpy_details", FIELD_COPY_DETAILS},
    {"memset_details", FIELD_COPY_DETAILS},
    /* ONNX Runtime. */
    {"parent_name", FIELD_OWNER_NAME},
    {"grid_x", FIELD_GRID_X},
    {"op_name", FIELD_OPERATOR_TYPE},
    {"input_type_shape", FIELD_TYPED_SHAPES},
};

static const Key *event_key_find(Text text) {
    for (size_t i = 0; i < COUNT_OF(event_keys); i++)
        if (text_is(text, event_keys[i].text))
            return &event_keys[i];
    return NULL;
}

Field key_field(Text text, bool in_arguments) {
    if (!in_arguments) {
        const Key *key = event_key_find(text);
        return key ? key->field : FIELD_OTHER;
    }
    for (size_t i = 0; i < COUNT_OF(argument_keys); i++)
        if (text_is_like(text, argument_keys[i].text))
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
