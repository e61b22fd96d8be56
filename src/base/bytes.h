/* Writing and reading little-endian integers and varints (LEB128; zigzag when signed).
 *
 * Neither side needs a check at each call: after a failure, calls do nothing and `failed` is set.
 */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <string.h>

#include "base/vec.h"

typedef struct ByteWriter {
    VEC(uint8_t) bytes;
    bool failed; /* memory ran out */
} ByteWriter;

typedef struct ByteReader {
    const uint8_t *at, *end;
    bool failed; /* the bytes ended early, or a value was out of its range */
} ByteReader;

static inline bool put_room(ByteWriter *writer, size_t size_bytes) {
    writer->failed |= !vec_reserve(&writer->bytes, writer->bytes.count + size_bytes);
    return !writer->failed;
}

static inline void put_bytes(ByteWriter *writer, const void *bytes, size_t size_bytes) {
    if (size_bytes && put_room(writer, size_bytes)) {
        memcpy(writer->bytes.items + writer->bytes.count, bytes, size_bytes);
        writer->bytes.count += size_bytes;
    }
}

static inline void put_unsigned(ByteWriter *writer, uint64_t value) {
    if (!put_room(writer, 10))
        return;
    uint8_t *at = writer->bytes.items + writer->bytes.count;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    writer->bytes.count = (size_t)(at - writer->bytes.items);
}

static inline void put_signed(ByteWriter *writer, int64_t value) {
    put_unsigned(writer, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static inline void put_wide(ByteWriter *writer, Uint128 value) {
    put_unsigned(writer, (uint64_t)value);
    put_unsigned(writer, (uint64_t)(value >> 64));
}

/* Fails the reader unless the condition holds, and says whether the reader is still good. */
static inline bool get_check(ByteReader *reader, bool condition) {
    if (UNLIKELY(!condition)) {
        reader->failed = true;
        reader->at = reader->end;
    }
    return !reader->failed;
}

static inline uint64_t get_unsigned(ByteReader *reader) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        uint8_t byte = *reader->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    get_check(reader, false);
    return 0;
}

/* A value below `limit`; 0 after a failure. */
static inline uint64_t get_below(ByteReader *reader, uint64_t limit) {
    uint64_t value = get_unsigned(reader);
    return get_check(reader, value < limit) ? value : 0;
}

/* An int64_t that is not negative. */
static inline int64_t get_amount(ByteReader *reader) {
    return (int64_t)get_below(reader, UINT64_C(1) << 63);
}

static inline int64_t get_signed(ByteReader *reader) {
    uint64_t value = get_unsigned(reader);
    return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
}

static inline Uint128 get_wide(ByteReader *reader) {
    Uint128 low = get_unsigned(reader);
    return low | (Uint128)get_unsigned(reader) << 64;
}

/* A length and that many bytes, as a reader of their own. */
static inline ByteReader get_block(ByteReader *reader) {
    uint64_t size_bytes = get_unsigned(reader);
    if (!get_check(reader, size_bytes <= (size_t)(reader->end - reader->at)))
        size_bytes = 0;
    reader->at += size_bytes;
    return (ByteReader){reader->at - size_bytes, reader->at, false};
}

static inline void fixed_store(uint8_t *at, uint64_t value, size_t size_bytes) {
    for (size_t i = 0; i < size_bytes; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

static inline uint64_t fixed_load(const uint8_t *at, size_t size_bytes) {
    uint64_t value = 0;
    for (size_t i = 0; i < size_bytes; i++)
        value |= (uint64_t)at[i] << 8 * i;
    return value;
}

#endif
