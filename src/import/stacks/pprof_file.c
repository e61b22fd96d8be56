/* Reading pprof's messages, one top-level field at a time. */
#include "import/stacks/pprof_file.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/pprof.h"

typedef VEC(uint64_t) Numbers;

typedef struct PprofParser {
    PprofFile *file;
    Numbers locations, values; /* of the sample at hand */
} PprofParser;

static bool is_top_level_tag(uint64_t tag) {
    uint64_t number = tag >> 3;
    bool is_message = number <= PPROF_STRING || number == PPROF_PERIOD_TYPE;
    return number <= PPROF_LAST_FIELD && ((tag & 7) == (is_message ? WIRE_BYTES : WIRE_VARINT) ||
                                          tag == PROTO_BYTES(PPROF_COMMENT));
}

static bool type_read(ByteReader *message, PprofType *type) {
    *type = (PprofType){0};
    for (ProtoField field; proto_next(message, &field);) {
        if (field.tag == PROTO_NUMBER(PPROF_TYPE_NAME))
            type->name = field.value;
        else if (field.tag == PROTO_NUMBER(PPROF_TYPE_UNIT))
            type->unit = field.value;
        else
            return false;
    }
    return !message->failed;
}

/* The format has no signature. But each field at the start must be one of the schema's, and a
 * sample type is two small numbers, where the same field of Perfetto's and XLA's formats is much
 * more. */
bool pprof_recognises(const ByteSource *source) {
    ByteReader head = {source->head, source->head + source->head_bytes, false};
    size_t messages = 0;
    PprofType type;
    for (ProtoField field; proto_next(&head, &field); messages += (field.tag & 7) == WIRE_BYTES) {
        bool is_type = field.tag == PROTO_BYTES(PPROF_SAMPLE_TYPE) ||
                       field.tag == PROTO_BYTES(PPROF_PERIOD_TYPE);
        if (!is_top_level_tag(field.tag) || (is_type && !type_read(&field.bytes, &type)))
            return false;
    }
    return messages && !source_head_text(source).length;
}

/* A repeated number comes alone, or packed with others. */
static bool numbers_add(Numbers *numbers, ProtoField *field, ByteReader *message) {
    if ((field->tag & 7) == WIRE_VARINT)
        return vec_push(numbers, field->value);
    while (field->bytes.at < field->bytes.end)
        if (!vec_push(numbers, get_unsigned(&field->bytes)))
            return false;
    get_check(message, !field->bytes.failed);
    return true;
}

/* INDEX_NONE when memory runs out. */
static uint32_t path_find(PprofFile *file, uint32_t parent, uint64_t location) {
    uint32_t first = file->paths.items[parent].first_child;
    if (first && file->paths.items[first].location == location)
        return first;
    uint64_t hash = hash_numbers(parent, location);
    if (first)
        INDEX_EACH (at, &file->path_index, hash)
            if (file->paths.items[at].location == location &&
                file->paths.items[at].parent == parent)
                return at;
    uint32_t made = (uint32_t)file->paths.count;
    bool ok = made < INDEX_NONE - 1 &&
              vec_push(&file->paths, (PprofPath){location, parent, 0, 0}) &&
              (!first || index_add(&file->path_index, hash, made));
    if (!first)
        file->paths.items[parent].first_child = made;
    return ok ? made : INDEX_NONE;
}

static bool sample_add(PprofFile *file, const Numbers *locations, const Numbers *values) {
    VEC_EACH (value, values)
        if ((int64_t)*value < 0)
            return ++file->negative_samples;
    uint32_t at = 0;
    for (size_t depth = locations->count; at != INDEX_NONE && depth-- > 0;)
        at = path_find(file, at, locations->items[depth]);
    if (at == INDEX_NONE || file->values.count > UINT32_MAX - 2 * PPROF_VALUES_MAX)
        return false;
    PprofPath *path = &file->paths.items[at];
    if (!path->values) {
        path->values = (uint32_t)file->values.count + 1;
        for (size_t i = 0; i < values->count; i++)
            if (!vec_push(&file->values, 0))
                return false;
    }
    int64_t *sums = &file->values.items[path->values - 1];
    for (size_t i = 0; i < values->count; i++)
        sums[i] = add_i64(sums[i], (int64_t)values->items[i]);
    return true;
}

/* These give false when memory runs out. Damage shows in the message's reader. */

static bool sample_read(PprofParser *parser, ByteReader *message) {
    PprofFile *file = parser->file;
    parser->locations.count = parser->values.count = 0;
    for (ProtoField field; proto_next(message, &field);) {
        Numbers *numbers = field.tag >> 3 == PPROF_SAMPLE_LOCATIONS ? &parser->locations
                           : field.tag >> 3 == PPROF_SAMPLE_VALUES  ? &parser->values
                                                                    : NULL;
        if (numbers && !numbers_add(numbers, &field, message))
            return false;
    }
    size_t count = parser->values.count;
    file->value_count = file->value_count ? file->value_count : count;
    return !get_check(message, count && count == file->value_count && count <= PPROF_VALUES_MAX) ||
           sample_add(file, &parser->locations, &parser->values);
}

static bool table_add(PprofTable *table, PprofItem item) {
    return table->items.count < INDEX_NONE - 1 && vec_push(&table->items, item) &&
           (item.id == table->items.count ||
            index_add(&table->index, hash_numbers(item.id, 0), (uint32_t)table->items.count - 1));
}

const PprofItem *pprof_find(const PprofTable *table, uint64_t id) {
    /* Most writers number them from 1, and those need no index. */
    if (id && id <= table->items.count && table->items.items[id - 1].id == id)
        return &table->items.items[id - 1];
    INDEX_EACH (at, &table->index, hash_numbers(id, 0))
        if (table->items.items[at].id == id)
            return &table->items.items[at];
    return NULL;
}

/* Stores each number of a message at its field's position, up to `count` of them. */
static void numbers_read(ByteReader *message, uint64_t *numbers, size_t count) {
    for (ProtoField field; proto_next(message, &field);)
        if ((field.tag & 7) == WIRE_VARINT && field.tag >> 3 < count)
            numbers[field.tag >> 3] = field.value;
}

static bool location_read(PprofFile *file, ByteReader *message) {
    PprofItem item = {.location.first_line = (uint32_t)file->lines.count};
    for (ProtoField field; proto_next(message, &field);) {
        if (field.tag == PROTO_NUMBER(PPROF_ID)) {
            item.id = field.value;
        } else if (field.tag == PROTO_NUMBER(PPROF_LOCATION_MAPPING)) {
            item.location.mapping = field.value;
        } else if (field.tag == PROTO_BYTES(PPROF_LOCATION_LINE)) {
            uint64_t line[PPROF_LINE_NUMBER + 1] = {0};
            numbers_read(&field.bytes, line, COUNT_OF(line));
            get_check(message, !field.bytes.failed);
            item.location.line_count++;
            if (file->lines.count == UINT32_MAX ||
                !vec_push(&file->lines,
                          (PprofLine){line[PPROF_LINE_FUNCTION], line[PPROF_LINE_NUMBER]}))
                return false;
        }
    }
    return table_add(&file->locations, item);
}

static bool field_read(PprofParser *parser, ProtoField *field) {
    PprofFile *file = parser->file;
    ByteReader *message = &field->bytes;
    uint64_t numbers[PPROF_MAPPING_FILE + 1] = {0};
    PprofType type;
    const char *text;
    switch (field->tag) {
    case PROTO_BYTES(PPROF_SAMPLE):
        return sample_read(parser, message);
    case PROTO_BYTES(PPROF_LOCATION):
        return location_read(file, message);
    case PROTO_BYTES(PPROF_MAPPING):
        numbers_read(message, numbers, COUNT_OF(numbers));
        return table_add(&file->mappings, (PprofItem){numbers[PPROF_ID],
                                                      .mapping_file = numbers[PPROF_MAPPING_FILE]});
    case PROTO_BYTES(PPROF_FUNCTION):
        numbers_read(message, numbers, COUNT_OF(numbers));
        return table_add(&file->functions, (PprofItem){numbers[PPROF_ID],
                                                       .function = {numbers[PPROF_FUNCTION_NAME],
                                                                    numbers[PPROF_FUNCTION_SYMBOL],
                                                                    numbers[PPROF_FUNCTION_FILE]}});
    case PROTO_BYTES(PPROF_STRING):
        text = arena_text(&file->arena, (const char *)message->at, field->value);
        return text && vec_push(&file->strings, text);
    case PROTO_BYTES(PPROF_SAMPLE_TYPE):
        type_read(message, &type);
        return vec_push(&file->types, type);
    case PROTO_BYTES(PPROF_PERIOD_TYPE):
        type_read(message, &file->period_type);
        return true;
    case PROTO_NUMBER(PPROF_PERIOD):
        file->period = field->value;
        return true;
    case PROTO_NUMBER(PPROF_DEFAULT_TYPE):
        file->default_type = field->value;
        return true;
    case PROTO_NUMBER(PPROF_TIME_NS):
        file->time_ns = (int64_t)field->value;
        return true;
    case PROTO_NUMBER(PPROF_DURATION_NS):
        file->duration_ns = (int64_t)field->value;
        return true;
    default:
        return true;
    }
}

bool pprof_file_read(PprofFile *file, ByteSource *source, Error *error) {
    PprofParser parser = {.file = file};
    Pieces pieces = {.source = source, .error = error};
    bool ok = vec_push(&file->paths, (PprofPath){0}) || error_memory(error);
    for (ProtoField field; ok && pieces_next_field(&pieces, &field);) {
        ok = field_read(&parser, &field) || error_memory(error);
        if (ok && field.bytes.failed)
            ok = error_set(error, "damaged: the message at byte %" PRIu64 " is not valid",
                           pieces.offset);
    }
    if (pieces.failed || !ok)
        error_format(error, "pprof profile: %s", error->message);
    vec_free(&parser.locations);
    vec_free(&parser.values);
    vec_free(&pieces.buffer);
    index_free(&file->path_index);
    return ok && !pieces.failed;
}

void pprof_file_free(PprofFile *file) {
    PprofTable *tables[] = {&file->mappings, &file->locations, &file->functions};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        vec_free(&tables[i]->items);
        index_free(&tables[i]->index);
    }
    vec_free(&file->types);
    vec_free(&file->strings);
    vec_free(&file->lines);
    vec_free(&file->paths);
    vec_free(&file->values);
    arena_free(&file->arena);
}
