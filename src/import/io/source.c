/* Three layers, each reading from the one before: the stream, gzip, and the text's encoding. */
#include "import/io/source.h"

#include <stdlib.h>
#include <string.h>

#include "base/utf16.h"

enum { BUFFER_BYTES = 256 * 1024, GZIP_HEADER_MAX = BUFFER_BYTES / 2 };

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

static bool is_gzip(const uint8_t *bytes, size_t count) {
    return count && bytes[0] == 0x1F && (count == 1 || bytes[1] == 0x8B);
}

static void gzip_fail(ByteSource *source, const char *cause) {
    error_format(&source->error, "%s, at byte %llu of the compressed file", cause,
                 (unsigned long long)(source->stream_bytes - source->packed.left));
    source->failed = true;
}

static bool member_starts(ByteSource *source) {
    Window *packed = &source->packed;
    for (;;) {
        if (packed->left < GZIP_HEADER_MAX && !feof(source->stream))
            window_refill(packed, source->packed_buffer, source, stream_read);
        if (!packed->left || *packed->at)
            break;
        /* Tapes and some archivers pad with zeros, which gzip itself accepts. */
        while (packed->left && !*packed->at)
            packed->at++, packed->left--;
    }
    source->in_member = is_gzip(packed->at, packed->left);
    if (!source->in_member && packed->left)
        gzip_fail(source, "other data follows the gzip data");
    return source->in_member;
}

static size_t inflated_read(ByteSource *source, uint8_t *into, size_t size_bytes) {
    Window room = {into, min_u64(size_bytes, INT32_MAX)};
    while (room.left && !source->failed && !source->cut &&
           (source->in_member || member_starts(source))) {
        if (!source->packed.left)
            window_refill(&source->packed, source->packed_buffer, source, stream_read);
        size_t before = source->packed.left + room.left;
        GzipResult result = gzip_inflate(source->gzip, &source->packed, &room);
        if (result == GZIP_MEMBER_ENDS)
            source->in_member = false;
        else if (result == GZIP_NO_MEMORY)
            source_fail(source, "out of memory");
        else if (result == GZIP_DAMAGED)
            gzip_fail(source, "the gzip data is damaged or fails its checksum");
        else
            source->cut = before == source->packed.left + room.left;
    }
    return (size_t)(room.at - into);
}

static size_t plain_read(ByteSource *source, uint8_t *into, size_t size_bytes) {
    size_t got = min_u64(source->head_bytes - source->head_used, size_bytes);
    memcpy(into, source->head + source->head_used, got);
    source->head_used += got;
    return got + (source->gzip ? inflated_read : stream_read)(source, into + got, size_bytes - got);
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

static void gzip_start(ByteSource *source) {
    source->gzip = gzip_new(&source->error);
    source->failed = !source->gzip;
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
    if (!source->failed && is_gzip(source->head, source->head_bytes))
        gzip_start(source);
    encoding_find(source);
    return !source->failed;
}

void source_close(ByteSource *source) {
    gzip_free(source->gzip);
    free(source->packed_buffer);
    free(source->wide_buffer);
}
