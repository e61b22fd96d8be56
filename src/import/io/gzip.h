/* Inflating gzip members, with the library that the build found. */
#ifndef IMPORT_IO_GZIP_H
#define IMPORT_IO_GZIP_H

#include "base/error.h"
#include "base/util.h"

typedef struct Gzip Gzip;

typedef struct Window {
    uint8_t *at;
    size_t left;
} Window;

typedef enum GzipResult {
    GZIP_GOES_ON, /* the input or the room ran out */
    GZIP_MEMBER_ENDS,
    GZIP_DAMAGED,
    GZIP_NO_MEMORY,
} GzipResult;

/* NULL when memory runs out, or in a build with no such library. */
Gzip *gzip_new(Error *error);
void gzip_free(Gzip *gzip);

/* Moves both windows on; each is under 4 GiB. A member's header must be whole within one input
 * window. After one member's end, the next call starts another. */
GzipResult gzip_inflate(Gzip *gzip, Window *input, Window *output);

#endif
