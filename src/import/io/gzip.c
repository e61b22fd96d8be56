/* One interface over ISA-L, zlib, or neither. */
#include "import/io/gzip.h"

#include <stdlib.h>

#if SCOPETAB_HAVE_ISAL
#include <isa-l/igzip_lib.h>

struct Gzip {
    struct inflate_state state;
};

Gzip *gzip_new(Error *error) {
    Gzip *gzip = malloc(sizeof *gzip);
    if (!gzip) {
        error_format(error, "out of memory");
        return NULL;
    }
    isal_inflate_init(&gzip->state);
    return gzip;
}

void gzip_free(Gzip *gzip) {
    free(gzip);
}

GzipResult gzip_inflate(Gzip *gzip, Window *input, Window *output) {
    struct inflate_state *state = &gzip->state;
    state->crc_flag = ISAL_GZIP;
    state->next_in = input->at;
    state->avail_in = (uint32_t)input->left;
    state->next_out = output->at;
    state->avail_out = (uint32_t)output->left;
    int status = isal_inflate(state);
    *input = (Window){state->next_in, state->avail_in};
    *output = (Window){state->next_out, state->avail_out};
    if (status < 0)
        return GZIP_DAMAGED;
    if (state->block_state != ISAL_BLOCK_FINISH)
        return GZIP_GOES_ON;
    isal_inflate_reset(state);
    return GZIP_MEMBER_ENDS;
}

#elif SCOPETAB_HAVE_ZLIB
#include <zlib.h>

struct Gzip {
    z_stream stream;
};

Gzip *gzip_new(Error *error) {
    enum { GZIP_FRAMING = 16 };
    Gzip *gzip = calloc(1, sizeof *gzip);
    if (gzip && inflateInit2(&gzip->stream, MAX_WBITS + GZIP_FRAMING) == Z_OK)
        return gzip;
    free(gzip);
    error_format(error, "out of memory");
    return NULL;
}

void gzip_free(Gzip *gzip) {
    if (gzip)
        inflateEnd(&gzip->stream);
    free(gzip);
}

GzipResult gzip_inflate(Gzip *gzip, Window *input, Window *output) {
    z_stream *stream = &gzip->stream;
    stream->next_in = input->at;
    stream->avail_in = (uInt)input->left;
    stream->next_out = output->at;
    stream->avail_out = (uInt)output->left;
    int status = inflate(stream, Z_NO_FLUSH);
    *input = (Window){stream->next_in, stream->avail_in};
    *output = (Window){stream->next_out, stream->avail_out};
    if (status == Z_OK || status == Z_BUF_ERROR)
        return GZIP_GOES_ON;
    if (status != Z_STREAM_END)
        return status == Z_MEM_ERROR ? GZIP_NO_MEMORY : GZIP_DAMAGED;
    inflateReset(stream);
    return GZIP_MEMBER_ENDS;
}

#else

Gzip *gzip_new(Error *error) {
    error_format(error, "it is gzipped, and this scopetab was built without ISA-L or zlib; try "
                        "`gzip -dc FILE | scopetab report -`");
    return NULL;
}

void gzip_free(Gzip *gzip) {
    free(gzip);
}

GzipResult gzip_inflate(Gzip *gzip, Window *input, Window *output) {
    (void)gzip, (void)input, (void)output;
    return GZIP_DAMAGED;
}

#endif
