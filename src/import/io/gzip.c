/* One interface over ISA-L, zlib, or neither. */
#include <stdlib.h>

#include "import/io/inflate.h"

static bool gzip_recognises(const uint8_t *bytes, size_t count) {
    return count && bytes[0] == 0x1F && (count == 1 || bytes[1] == 0x8B);
}

#if SCOPETAB_HAVE_ISAL
#include <isa-l/igzip_lib.h>

static void *gzip_start(Error *error) {
    struct inflate_state *gzip = malloc(sizeof *gzip);
    if (!gzip) {
        error_format(error, "out of memory");
        return NULL;
    }
    isal_inflate_init(gzip);
    return gzip;
}

static void gzip_finish(void *gzip) {
    free(gzip);
}

static InflateResult gzip_inflate(void *gzip, Window *input, Window *output) {
    struct inflate_state *state = gzip;
    state->crc_flag = ISAL_GZIP;
    state->next_in = input->at;
    state->avail_in = (uint32_t)input->left;
    state->next_out = output->at;
    state->avail_out = (uint32_t)output->left;
    int status = isal_inflate(state);
    *input = (Window){state->next_in, state->avail_in};
    *output = (Window){state->next_out, state->avail_out};
    if (status < 0)
        return INFLATE_DAMAGED;
    if (state->block_state != ISAL_BLOCK_FINISH)
        return INFLATE_GOES_ON;
    isal_inflate_reset(state);
    return INFLATE_MEMBER_ENDS;
}

#elif SCOPETAB_HAVE_ZLIB
#include <zlib.h>

static void *gzip_start(Error *error) {
    enum { GZIP_FRAMING = 16 };
    z_stream *gzip = calloc(1, sizeof *gzip);
    if (gzip && inflateInit2(gzip, MAX_WBITS + GZIP_FRAMING) == Z_OK)
        return gzip;
    free(gzip);
    error_format(error, "out of memory");
    return NULL;
}

static void gzip_finish(void *gzip) {
    if (gzip)
        inflateEnd(gzip);
    free(gzip);
}

static InflateResult gzip_inflate(void *gzip, Window *input, Window *output) {
    z_stream *stream = gzip;
    stream->next_in = input->at;
    stream->avail_in = (uInt)input->left;
    stream->next_out = output->at;
    stream->avail_out = (uInt)output->left;
    int status = inflate(stream, Z_NO_FLUSH);
    *input = (Window){stream->next_in, stream->avail_in};
    *output = (Window){stream->next_out, stream->avail_out};
    if (status == Z_OK || status == Z_BUF_ERROR)
        return INFLATE_GOES_ON;
    if (status != Z_STREAM_END)
        return status == Z_MEM_ERROR ? INFLATE_NO_MEMORY : INFLATE_DAMAGED;
    inflateReset(stream);
    return INFLATE_MEMBER_ENDS;
}

#else

static void *gzip_start(Error *error) {
    error_format(error, "it is gzipped, and this scopetab was built without ISA-L or zlib; try "
                        "`gzip -dc FILE | scopetab report -`");
    return NULL;
}

static void gzip_finish(void *gzip) {
    free(gzip);
}

static InflateResult gzip_inflate(void *gzip, Window *input, Window *output) {
    (void)gzip, (void)input, (void)output;
    return INFLATE_DAMAGED;
}

#endif

const Codec gzip_codec = {"gzip", gzip_recognises, gzip_start, gzip_inflate, gzip_finish};
