/* A plane's dictionaries, and its stats. */
#include "import/xspace/plane.h"

#include "base/hash.h"
#include "import/io/number.h"

enum { PLANE_EVENT_NAME = 4, PLANE_STAT_NAME = 5 };
enum { MAP_KEY = 1, MAP_VALUE = 2 };
enum { WORD_NAME = 2, EVENT_WORD_SHOWN_NAME = 4, EVENT_WORD_STAT = 5 };
enum {
    STAT_ID = 1,
    STAT_UNSIGNED = 3,
    STAT_SIGNED = 4,
    STAT_TEXT = 5,
    STAT_BYTES = 6,
    STAT_WORD = 7
};

static StatKey stat_key(Text name) {
    static const char *const names[STAT_KEYS] = {
        [STAT_CORRELATION] = "correlation_id", [STAT_STEP] = "step_num",
        [STAT_COPY] = "memcpy_details",        [STAT_PATH] = "name",
        [STAT_FRAMEWORK_PATH] = "tf_op",       [STAT_INSTRUCTION] = "hlo_op",
        [STAT_PROGRAM] = "program_id",         [STAT_PROGRAM_PROTO] = "Hlo Proto",
        [STAT_DEVICE_NAME] = "gpu_device_name"};
    for (StatKey key = STAT_OTHER + 1; key < STAT_KEYS; key++)
        if (text_is(name, names[key]))
            return key;
    return STAT_OTHER;
}

static bool word_add(PlaneWords *words, ByteReader *entry, bool of_event) {
    PlaneWord word = {.name = TEXT_EMPTY};
    Text shown = TEXT_EMPTY;
    ProtoField field;
    while (proto_next(entry, &field)) {
        if (field.tag == PROTO_NUMBER(MAP_KEY))
            word.id = field.value;
        else if (field.tag == PROTO_BYTES(MAP_VALUE))
            word.message = field.bytes;
    }
    ByteReader message = word.message;
    while (proto_next(&message, &field)) {
        if (field.tag == PROTO_BYTES(WORD_NAME))
            word.name = bytes_text(field.bytes);
        else if (of_event && field.tag == PROTO_BYTES(EVENT_WORD_SHOWN_NAME))
            shown = bytes_text(field.bytes);
    }
    get_check(entry, !message.failed);
    word.name = shown.length ? shown : word.name;
    word.key = of_event ? STAT_OTHER : stat_key(word.name);
    return vec_push(&words->items, word) &&
           index_add(&words->index, hash_numbers(word.id, 0), (uint32_t)words->items.count - 1);
}

bool plane_read(Plane *plane, ByteReader *message) {
    plane->name = TEXT_EMPTY;
    for (ProtoField field; proto_next(message, &field);) {
        bool of_event = field.tag == PROTO_BYTES(PLANE_EVENT_NAME);
        if (field.tag == PROTO_BYTES(PLANE_NAME))
            plane->name = bytes_text(field.bytes);
        if ((of_event || field.tag == PROTO_BYTES(PLANE_STAT_NAME)) &&
            !word_add(of_event ? &plane->event_names : &plane->stat_names, &field.bytes, of_event))
            return false;
        get_check(message, !field.bytes.failed);
    }
    return true;
}

void plane_free(Plane *plane) {
    vec_free(&plane->event_names.items);
    vec_free(&plane->stat_names.items);
    index_free(&plane->event_names.index);
    index_free(&plane->stat_names.index);
}

const PlaneWord *plane_word(const PlaneWords *words, uint64_t id) {
    INDEX_EACH (at, &words->index, hash_numbers(id, 0))
        if (words->items.items[at].id == id)
            return &words->items.items[at];
    return NULL;
}

bool stats_add(Stats *stats, const Plane *plane, ByteReader message) {
    StatKey key = STAT_OTHER;
    StatValue value = {.text = TEXT_EMPTY};
    const PlaneWord *word;
    for (ProtoField field; proto_next(&message, &field);) {
        switch (field.tag) {
        case PROTO_NUMBER(STAT_ID):
            word = plane_word(&plane->stat_names, field.value);
            key = word ? word->key : STAT_OTHER;
            if (key == STAT_OTHER)
                return true;
            break;
        case PROTO_NUMBER(STAT_UNSIGNED):
        case PROTO_NUMBER(STAT_SIGNED):
            value.is_number = true;
            value.number = (int64_t)field.value;
            break;
        case PROTO_BYTES(STAT_TEXT):
        case PROTO_BYTES(STAT_BYTES):
            value.text = bytes_text(field.bytes);
            break;
        case PROTO_NUMBER(STAT_WORD):
            word = plane_word(&plane->stat_names, field.value);
            value.text = word ? word->name : TEXT_EMPTY;
            break;
        default:
            break;
        }
    }
    if (value.text.length && (key == STAT_CORRELATION || key == STAT_STEP || key == STAT_PROGRAM))
        value.is_number = number_scale(value.text, 0, &value.number) == NUMBER_EXACT;
    stats->values[key] = value;
    return !message.failed;
}

bool stats_add_shared(Stats *stats, const Plane *plane, const PlaneWord *event_name) {
    ByteReader message = event_name->message;
    for (ProtoField field; proto_next(&message, &field);)
        if (field.tag == PROTO_BYTES(EVENT_WORD_STAT) && !stats_add(stats, plane, field.bytes))
            return false;
    return true;
}
