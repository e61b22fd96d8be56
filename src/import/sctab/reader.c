/* Importing scopetab's own files. */
#include <string.h>

#include "import/io/importer.h"
#include "model/file/sctab.h"

/* The magic's line end is left to the decoder, which can say that a transfer changed it. */
static bool sctab_recognises(const ByteSource *source) {
    size_t count = min_u64(source->head_bytes, SCTAB_MAGIC_BYTES - 2);
    return count > 1 && memcmp(source->head, SCTAB_MAGIC, count) == 0;
}

static Profile *sctab_read(ByteSource *source, const ReadOptions *options, Content *content,
                           Error *error) {
    *content = CONTENT_PROFILE;
    VEC(uint8_t) bytes = {0};
    bool ok;
    size_t got;
    do {
        ok = vec_reserve(&bytes, bytes.count + BLOCK_BYTES_DEFAULT);
        got = ok ? source_read_binary(source, bytes.items + bytes.count, BLOCK_BYTES_DEFAULT) : 0;
        bytes.count += got;
    } while (got);
    Profile *profile = NULL;
    if (!ok)
        error_format(error, "out of memory");
    else if (!source->failed)
        profile = profile_decode(bytes.items, bytes.count, options->events, error);
    vec_free(&bytes);
    return profile;
}

const Importer sctab_importer = {sctab_recognises, sctab_read};
