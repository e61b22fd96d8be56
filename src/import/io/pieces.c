/* One buffer holds the piece at hand, and what has been read beyond it. */
#include "import/io/pieces.h"

#include <inttypes.h>

enum { READ_BYTES = 256 * 1024, FIELD_HEAD_MAX_BYTES = 20 };

static size_t bytes_left(const Pieces *pieces) {
    return pieces->buffer.count - pieces->used_bytes;
}

/* Reads more behind what is left. False at the end. The buffer grows only as bytes arrive, so a
 * damaged length costs no memory. */
static bool refill(Pieces *pieces, bool binary) {
    if (pieces->used_bytes) {
        pieces->buffer.count = bytes_left(pieces);
        memmove(pieces->buffer.items, pieces->buffer.items + pieces->used_bytes,
                pieces->buffer.count);
        pieces->buffer_offset += pieces->used_bytes;
        pieces->used_bytes = 0;
    }
    if (!vec_reserve(&pieces->buffer, pieces->buffer.count + READ_BYTES)) {
        pieces->failed = true;
        return error_memory(pieces->error);
    }
    uint8_t *room = pieces->buffer.items + pieces->buffer.count;
    size_t got = binary ? source_read_binary(pieces->source, room, READ_BYTES)
                        : source_read(pieces->source, (char *)room, READ_BYTES);
    pieces->buffer.count += got;
    if (pieces->source->failed) {
        pieces->failed = true;
        *pieces->error = pieces->source->error;
    }
    return got && !pieces->failed;
}

static void piece_begin(Pieces *pieces) {
    pieces->number++;
    pieces->offset = pieces->buffer_offset + pieces->used_bytes;
}

bool text_take_line(Text *text, Text *line) {
    const char *end = memchr(text->bytes, '\n', text->length);
    *line = (Text){text->bytes, end ? (size_t)(end - text->bytes) : text->length};
    *text = text_after(*text, line->length + (end != NULL));
    line->length -= line->length && line->bytes[line->length - 1] == '\r';
    return end != NULL;
}

bool pieces_next_line(Pieces *pieces, Text *line) {
    piece_begin(pieces);
    for (bool more = true;; more = refill(pieces, false)) {
        if (pieces->failed || (!more && !bytes_left(pieces)))
            return false;
        if (!bytes_left(pieces))
            continue;
        Text rest = {(const char *)pieces->buffer.items + pieces->used_bytes, bytes_left(pieces)};
        pieces->cut = !text_take_line(&rest, line);
        if (!pieces->cut || !more) {
            pieces->used_bytes = pieces->buffer.count - rest.length;
            return true;
        }
        if (line->length > LINE_MAX_BYTES) {
            pieces->failed = true;
            return error_set(pieces->error, "line %" PRIu64 " is longer than %d MiB",
                             pieces->number, LINE_MAX_BYTES >> 20);
        }
    }
}

static ByteReader buffered(const Pieces *pieces) {
    return (ByteReader){pieces->buffer.items + pieces->used_bytes,
                        pieces->buffer.items + pieces->buffer.count, false};
}

static bool field_fails(Pieces *pieces, bool cut) {
    if (!pieces->failed)
        error_format(pieces->error, "%s: the field at byte %" PRIu64 " %s",
                     cut ? "cut off" : "damaged", pieces->offset,
                     cut ? "runs past the end" : "is not valid protobuf");
    pieces->failed = true;
    return false;
}

bool pieces_next_field(Pieces *pieces, ProtoField *field) {
    piece_begin(pieces);
    bool more = true;
    while (more && bytes_left(pieces) < FIELD_HEAD_MAX_BYTES)
        more = refill(pieces, true);
    if (pieces->failed || !bytes_left(pieces))
        return pieces->source->cut && field_fails(pieces, true);
    ByteReader head = buffered(pieces);
    if (!proto_next_head(&head, field))
        return field_fails(pieces, !more);
    pieces->used_bytes = (size_t)(head.at - pieces->buffer.items);
    size_t size_bytes = (field->tag & 7) == WIRE_BYTES ? field->value : 0;
    while (bytes_left(pieces) < size_bytes)
        if (!refill(pieces, true))
            return field_fails(pieces, true);
    field->bytes = buffered(pieces);
    field->bytes.end = field->bytes.at + size_bytes;
    pieces->used_bytes += size_bytes;
    return true;
}

Text source_head_text(const ByteSource *source) {
    Text head = {(const char *)source->head, source->head_bytes};
    for (size_t i = 0; i < head.length; i++)
        if (source->head[i] < ' ' && head.bytes[i] != '\t' && head.bytes[i] != '\n' &&
            head.bytes[i] != '\r')
            return TEXT_EMPTY;
    return text_starts_with(head, "\xEF\xBB\xBF") ? text_after(head, 3) : head;
}
