/* Choosing the importer for a file. */
#include "import/file.h"

#include "import/foreign.h"

#define IMPORTER(name) extern const Importer name##_importer;
#include "import/importers.def"
#undef IMPORTER

static const Importer *const importers[] = {
#define IMPORTER(name) &name##_importer,
#include "import/importers.def"
#undef IMPORTER
};

static const Importer *importer_choose(const ByteSource *source) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(importers) && !importers[i]->recognises(source))
        i++;
    return importers[i];
}

static void failure_explain(const ByteSource *source, Content *content, Error *error) {
    Foreign foreign = foreign_by_head(source->head, source->head_bytes);
    /* Damaged compressed data may come out as text that makes no sense, before it is found out. */
    if (source->failed) {
        *error = source->error;
    } else if (foreign.advice && *content == CONTENT_UNKNOWN) {
        error_format(error, "%s", foreign.advice);
        *content = foreign.is_profile ? CONTENT_FOREIGN : CONTENT_UNKNOWN;
    }
}

Profile *file_import(FILE *stream, const ReadOptions *options, Progress *progress, Content *content,
                     Error *error) {
    ByteSource source;
    Profile *profile = NULL;
    *content = CONTENT_UNKNOWN;
    if (source_open(&source, stream, progress)) {
        *content = CONTENT_PROFILE;
        profile = importer_choose(&source)->read(&source, options, content, error);
    }
    if (!profile)
        failure_explain(&source, content, error);
    source_close(&source);
    return profile;
}
