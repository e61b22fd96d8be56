/* zstd, through libzstd if the build found it. */
#include <string.h>

#include "import/io/inflate.h"

/* A frame, or one of the skippable frames with which pzstd starts its files. */
static bool zstd_recognises(const uint8_t *bytes, size_t count) {
    if (count >= 4 && (bytes[0] & 0xF0) == 0x50 && memcmp(bytes + 1, "\x2A\x4D\x18", 3) == 0)
        return true;
    return count > 1 && memcmp(bytes, "\x28\xB5\x2F\xFD", min_u64(count, 4)) == 0;
}

#if SCOPETAB_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static void *zstd_start(Error *error) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context) {
        error_format(error, "out of memory");
        return NULL;
    }
    /* `zstd --long` writes windows that the library refuses by default. */
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return context;
}

static InflateResult zstd_inflate(void *state, Window *input, Window *output) {
    ZSTD_inBuffer in = {input->at, input->left, 0};
    ZSTD_outBuffer out = {output->at, output->left, 0};
    size_t status = ZSTD_decompressStream(state, &out, &in);
    *input = (Window){input->at + in.pos, input->left - in.pos};
    *output = (Window){output->at + out.pos, output->left - out.pos};
    if (!ZSTD_isError(status))
        return status ? INFLATE_GOES_ON : INFLATE_MEMBER_ENDS;
    return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation ? INFLATE_NO_MEMORY
                                                                     : INFLATE_DAMAGED;
}

static void zstd_finish(void *state) {
    ZSTD_freeDCtx(state);
}

const Codec zstd_codec = {"zstd", zstd_recognises, zstd_start, zstd_inflate, zstd_finish};

#else

static void *zstd_start(Error *error) {
    error_format(error, "it is zstd data, and this scopetab was built without libzstd; try "
                        "`zstd -dc FILE | scopetab report -`");
    return NULL;
}

const Codec zstd_codec = {"zstd", zstd_recognises, zstd_start, NULL, NULL};

#endif
