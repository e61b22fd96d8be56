/* Three layers, each reading from the one before: the stream, compression, and the text's encoding.
 */
#include "import/io/source.h"

#include <stdlib.h>
#include <string.h>

#include "base/utf16.h"

enum { BUFFER_BYTES = 256 * 1024, MEMBER_HEADER_MAX = BUFFER_BYTES / 2 };

typedef size_t Layer(ByteSource *source, uint8_t *into, size_t size_bytes);

static void source_fail(ByteSource *source, const char *message) {
    error_format(&source->error, "%s", message);
    source->failed = true;
}

static size_t stream_read(ByteSource *source, uint8_t *into, size_t size_bytes) {
    if (source->failed || feof(source->stream))
        return 0;
    size_t got = fread(into, 1, size_bytes, source->stream);
    if (ferror(source->stream)) {
        error_format_errno(&source->error, "cannot read it");
        source->failed = true;
    }
    source->stream_bytes += got;
    progress_add(source->progress, got);
    return got;
}

/* Moves what is left to the buffer's start, and reads more behind it. */
static void window_refill(Window *window, uint8_t *buffer, ByteSource *source, Layer *layer) {
    if (window->left)
        memmove(buffer, window->at, window->left);
    window->at = buffer;
    window->left += layer(source, buffer + window->left, BUFFER_BYTES - window->left);
}

/* The message is `before`, the codec's name and `after`. */
static void inflate_fail(ByteSource *source, const char *before, const char *after) {
    error_format(&source->error, "%s %s %s, at byte %llu of the compressed file", before,
                 source->codec->name, after,
                 (unsigned long long)(source->stream_bytes - source->packed.left));
    source->failed = true;
}

static bool member_starts(ByteSource *source) {
    Window *packed = &source->packed;
    for (uint64_t from = source->stream_bytes;
         source->stream_bytes - from < SOURCE_IDLE_BYTES_MAX;) {
        if (packed->left < MEMBER_HEADER_MAX && !feof(source->stream))
            window_refill(packed, source->packed_buffer, source, stream_read);
        if (!packed->left || *packed->at)
            break;
        /* Tapes and some archivers pad with zeros, which gzip itself accepts. */
        while (packed->left && !*packed->at)
            packed->at++, packed->left--;
    }
    source->in_member = source->codec->recognises(packed->at, packed->left);
    if (!source->in_member && !source->failed && (packed->left || !feof(source->stream)))
        inflate_fail(source, "other data follows the", "data");
    return source->in_member;
}

static size_t inflated_read(ByteSource *source, uint8_t *into, size_t size_bytes) {
    Window room = {into, min_u64(size_bytes, INT32_MAX)};
    while (room.left && !source->failed && !source->cut &&
           (source->in_member || member_starts(source))) {
        if (!source->packed.left)
            window_refill(&source->packed, source->packed_buffer, source, stream_read);
        size_t before = source->packed.left + room.left;
        InflateResult result = source->codec->inflate(source->inflater, &source->packed, &room);
        if (result == INFLATE_MEMBER_ENDS)
            source->in_member = false;
        else if (result == INFLATE_NO_MEMORY)
            source_fail(source, "out of memory");
        else if (result == INFLATE_DAMAGED)
            inflate_fail(source, "the", "data is damaged or fails its checksum");
        else
            source->cut = before == source->packed.left + room.left;
    }
    return (size_t)(room.at - into);
}

static size_t plain_read(ByteSource *source, uint8_t *into, size_t size_bytes) {
    size_t got = min_u64(source->head_bytes - source->head_used, size_bytes);
    memcpy(into, source->head + source->head_used, got);
    source->head_used += got;
    return got +
           (source->codec ? inflated_read : stream_read)(source, into + got, size_bytes - got);
}

static uint32_t wide_unit(const ByteSource *source, size_t at) {
    bool big = source->encoding == ENCODING_UTF16_BIG;
    return source->wide.at[at + big] | (uint32_t)source->wide.at[at + !big] << 8;
}

static size_t wide_read(ByteSource *source, char *into, size_t size_bytes) {
    Window *wide = &source->wide;
    size_t got = 0;
    while (got + SOURCE_READ_MIN <= size_bytes) {
        if (wide->left < 4)
            window_refill(wide, source->wide_buffer, source, plain_read);
        if (wide->left < 2)
            break;
        uint32_t code = wide_unit(source, 0);
        size_t used = 2;
        if (utf16_is_surrogate(code) && wide->left >= 4 && utf16_join(&code, wide_unit(source, 2)))
            used = 4;
        if (code < 0x80 || utf16_is_surrogate(code))
            into[got++] = (char)min_u64(code, 0xFF);
        else
            got += utf8_encode(code, into + got);
        *wide = (Window){wide->at + used, wide->left - used};
    }
    return got;
}

size_t source_read(ByteSource *source, char *into, size_t size_bytes) {
    return source->encoding == ENCODING_BYTES ? plain_read(source, (uint8_t *)into, size_bytes)
                                              : wide_read(source, into, size_bytes);
}

size_t source_read_binary(ByteSource *source, uint8_t *into, size_t size_bytes) {
    return plain_read(source, into, size_bytes);
}

static void inflating_start(ByteSource *source, const Codec *codec) {
    source->codec = codec;
    source->inflater = codec->start(&source->error);
    source->failed = !source->inflater;
    source->packed_buffer = malloc(BUFFER_BYTES);
    if (!source->packed_buffer) {
        source_fail(source, "out of memory");
        return;
    }
    memcpy(source->packed_buffer, source->head, source->head_bytes);
    source->packed = (Window){source->packed_buffer, source->head_bytes};
    source->head_bytes = inflated_read(source, source->head, sizeof source->head);
}

/* JSON starts with an ASCII character, so a zero beside it shows UTF-16 that has no mark. */
static void encoding_find(ByteSource *source) {
    const uint8_t *head = source->head;
    if (source->head_bytes >= 3 && memcmp(head, "\xEF\xBB\xBF", 3) == 0)
        source->head_used = 3;
    if (source->head_bytes < 2)
        return;
    bool little = head[0] == 0xFF && head[1] == 0xFE, big = head[0] == 0xFE && head[1] == 0xFF;
    if (little || big)
        source->head_used = 2;
    else if (!head[0] == !head[1])
        return;
    source->encoding = little || !head[1] ? ENCODING_UTF16_LITTLE : ENCODING_UTF16_BIG;
    source->wide_buffer = malloc(BUFFER_BYTES);
    if (!source->wide_buffer)
        source_fail(source, "out of memory");
}

bool source_open(ByteSource *source, FILE *stream, Progress *progress) {
    *source = (ByteSource){.stream = stream, .progress = progress};
    source->head_bytes = stream_read(source, source->head, sizeof source->head);
    static const Codec *const codecs[] = {&gzip_codec, &zstd_codec};
    for (size_t i = 0; i < COUNT_OF(codecs) && !source->failed && !source->codec; i++)
        if (codecs[i]->recognises(source->head, source->head_bytes))
            inflating_start(source, codecs[i]);
    encoding_find(source);
    return !source->failed;
}

void source_close(ByteSource *source) {
    if (source->inflater)
        source->codec->finish(source->inflater);
    free(source->packed_buffer);
    free(source->wide_buffer);
}
