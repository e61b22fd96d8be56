/* Reading a file one piece at a time: a line of text, or a top-level field of a protobuf message.
 * Memory follows the largest piece, not the file. */
#ifndef IMPORT_IO_PIECES_H
#define IMPORT_IO_PIECES_H

#include "base/protobuf.h"
#include "import/io/source.h"
#include "import/io/text.h"

#define LINE_MAX_BYTES (16 << 20)

/* Zeroed, with `source` and `error` set, it is at the file's start. A piece lasts until the next.
 */
typedef struct Pieces {
    ByteSource *source;
    Error *error;
    bool failed;     /* reading ended early, for the reason in `error` */
    bool cut;        /* the last line had no line end */
    uint64_t number; /* of the latest piece, from 1 */
    uint64_t offset; /* of its first byte, after any decompression */
    VEC(uint8_t) buffer;
    size_t used_bytes;      /* of the buffer */
    uint64_t buffer_offset; /* of its first byte */
} Pieces;

/* Each gives false at the end, or with `failed` set. A line comes without its line end. */
bool pieces_next_line(Pieces *pieces, Text *line);
bool pieces_next_field(Pieces *pieces, ProtoField *field);

/* The first bytes of a text file, without a byte order mark; empty if they hold binary data. */
Text source_head_text(const ByteSource *source);

/* Cuts the first line off `text`. False, with all of it as the line, if it has no line end. */
bool text_take_line(Text *text, Text *line);

#endif
