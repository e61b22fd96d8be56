/* Choosing the reader for a file. */
#include "import/file.h"

#include <string.h>

#include "import/chrome/reader.h"
#include "model/file/sctab.h"

static Profile *sctab_import(Source *source, bool events, Error *error) {
    VEC(char) bytes = {0};
    bool ok;
    size_t got;
    do {
        ok = vec_reserve(&bytes, bytes.count + BLOCK_BYTES_DEFAULT);
        got = ok ? source_read(source, bytes.items + bytes.count, BLOCK_BYTES_DEFAULT) : 0;
        bytes.count += got;
    } while (got);
    Profile *profile = NULL;
    if (!ok)
        error_format(error, "out of memory");
    else if (!source->failed)
        profile = profile_decode((const uint8_t *)bytes.items, bytes.count, events, error);
    vec_free(&bytes);
    return profile;
}

/* The magic's line end is left to the decoder, which can say that a transfer changed it. */
static bool is_sctab(const Source *source) {
    size_t count = min_u64(source->head_bytes, SCTAB_MAGIC_BYTES - 2);
    return count > 1 && memcmp(source->head, SCTAB_MAGIC, count) == 0;
}

Profile *file_import(FILE *stream, const ReadOptions *options, Progress *progress, Content *content,
                     Error *error) {
    Source source;
    Profile *profile = NULL;
    *content = CONTENT_UNKNOWN;
    if (!source_open(&source, stream, progress)) {
        *error = source.error;
    } else if (is_sctab(&source)) {
        *content = CONTENT_PROFILE;
        profile = sctab_import(&source, options->events, error);
        if (source.failed)
            *error = source.error;
    } else {
        profile = reader_import(&source, options, content, error);
    }
    source_close(&source);
    return profile;
}
