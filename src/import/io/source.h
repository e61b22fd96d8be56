/* The bytes of a file or pipe, inflated if they are gzip or zstd, and as UTF-8 if they are UTF-16.
 */
#ifndef IMPORT_IO_SOURCE_H
#define IMPORT_IO_SOURCE_H

#include <stdio.h>

#include "import/io/inflate.h"
#include "import/io/progress.h"

#define SOURCE_HEAD_BYTES 512
/* The least that source_read may be asked for: one character. */
#define SOURCE_READ_MIN 4
/* A file is refused after so many bytes that hold nothing, so that endless input ends. */
#define SOURCE_IDLE_BYTES_MAX (UINT64_C(1) << 30)

typedef enum Encoding { ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;

typedef struct ByteSource {
    FILE *stream;
    Progress *progress;
    uint64_t stream_bytes; /* read so far */
    bool cut;              /* a compressed member had no end */
    bool failed;           /* reading ended early, for the reason in `error` */
    Error error;

    /* The first bytes after inflating, by which the kind of file is known. */
    uint8_t head[SOURCE_HEAD_BYTES];
    size_t head_bytes, head_used;

    const Codec *codec; /* NULL if the file is not compressed */
    void *inflater;     /* the codec's state */
    bool in_member;
    uint8_t *packed_buffer;
    Window packed;

    Encoding encoding;
    uint8_t *wide_buffer;
    Window wide;
} ByteSource;

/* Reads the head. The stream stays the caller's. Call source_close whatever the result. */
bool source_open(ByteSource *source, FILE *stream, Progress *progress);
void source_close(ByteSource *source);

/* Gives the count of bytes read, which is 0 only at the end or after a failure. A byte order mark
 * is left out. A UTF-16 surrogate with no partner becomes the byte 0xFF. */
size_t source_read(ByteSource *source, char *into, size_t size_bytes);

/* The same for a binary format, which is never taken for UTF-16. Use one of the two on a file. */
size_t source_read_binary(ByteSource *source, uint8_t *into, size_t size_bytes);

#endif
