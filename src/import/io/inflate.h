/* Decompression, with the libraries that the build found. */
#ifndef IMPORT_IO_INFLATE_H
#define IMPORT_IO_INFLATE_H

#include "base/error.h"
#include "base/util.h"

typedef struct Window {
    uint8_t *at;
    size_t left;
} Window;

typedef enum InflateResult {
    INFLATE_GOES_ON, /* the input or the room ran out */
    INFLATE_MEMBER_ENDS,
    INFLATE_DAMAGED,
    INFLATE_NO_MEMORY,
} InflateResult;

/* A compressed file is a run of members, which zstd calls frames. */
typedef struct Codec {
    const char *name;
    /* Whether a member starts here. A file may be cut off inside the signature. */
    bool (*recognises)(const uint8_t *bytes, size_t count);
    /* Gives the state; NULL when memory runs out, or in a build that lacks the library. */
    void *(*start)(Error *error);
    /* Moves both windows on; each is under 4 GiB. A member's header must be whole within one input
     * window. After one member's end, the next call starts another. */
    InflateResult (*inflate)(void *state, Window *input, Window *output);
    void (*finish)(void *state);
} Codec;

extern const Codec gzip_codec, zstd_codec;

#endif
