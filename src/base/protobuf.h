/* The wire format of Protocol Buffers, for messages that are whole in memory.
 *
 * A message is a run of fields. Each is a tag, which holds the field's number and its type, and
 * then a varint, 8 bytes, 4 bytes, or a length and that many bytes. Failures show in the reader or
 * the writer, as in base/bytes.h. */
#ifndef BASE_PROTOBUF_H
#define BASE_PROTOBUF_H

#include "base/bytes.h"

typedef enum WireType {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5
} WireType;

/* For a `switch` over ProtoField.tag. */
#define PROTO_TAG(number, type) ((uint64_t)(number) << 3 | (type))
#define PROTO_NUMBER(number) PROTO_TAG(number, WIRE_VARINT)
#define PROTO_BYTES(number) PROTO_TAG(number, WIRE_BYTES)

typedef struct ProtoField {
    uint64_t tag;
    uint64_t value;   /* the number, or the length of `bytes` */
    ByteReader bytes; /* a text, a message or packed numbers; empty for a number */
} ProtoField;

/* Reads a field up to its bytes, which is all that the start of a large message may hold. */
static inline bool proto_next_head(ByteReader *message, ProtoField *field) {
    if (message->at >= message->end)
        return false;
    field->tag = get_unsigned(message);
    unsigned type = field->tag & 7;
    size_t fixed_bytes = type == WIRE_FIXED64 ? 8 : 4;
    if (type == WIRE_VARINT || type == WIRE_BYTES) {
        field->value = get_unsigned(message);
    } else if (get_check(message, (type == WIRE_FIXED64 || type == WIRE_FIXED32) &&
                                      fixed_bytes <= (size_t)(message->end - message->at))) {
        field->value = fixed_load(message->at, fixed_bytes);
        message->at += fixed_bytes;
    }
    field->bytes = (ByteReader){message->at, message->at, false};
    return get_check(message, field->tag >> 3 != 0);
}

/* Reads the next field. False at the end of the message, and after damage. */
static inline bool proto_next(ByteReader *message, ProtoField *field) {
    if (!proto_next_head(message, field))
        return false;
    if ((field->tag & 7) != WIRE_BYTES)
        return true;
    if (!get_check(message, field->value <= (size_t)(message->end - message->at)))
        return false;
    field->bytes.end = message->at += field->value;
    return true;
}

/* A zero is left out, as readers take an absent number for one. */
static inline void proto_put_number(ByteWriter *writer, unsigned number, uint64_t value) {
    if (!value)
        return;
    put_unsigned(writer, PROTO_NUMBER(number));
    put_unsigned(writer, value);
}

static inline void proto_put_bytes(ByteWriter *writer, unsigned number, const void *bytes,
                                   size_t size_bytes) {
    put_unsigned(writer, PROTO_BYTES(number));
    put_unsigned(writer, size_bytes);
    put_bytes(writer, bytes, size_bytes);
}

/* Writes what `inner` holds as a field, and empties it for its next use. */
static inline void proto_put_inner(ByteWriter *writer, unsigned number, ByteWriter *inner) {
    proto_put_bytes(writer, number, inner->bytes.items, inner->bytes.count);
    writer->failed |= inner->failed;
    inner->bytes.count = 0;
}

#endif
