/* Reading one trace or .sctab file, known by its content. */
#ifndef IMPORT_FILE_H
#define IMPORT_FILE_H

#include "import/io/source.h"
#include "model/profile.h"

#define BLOCK_BYTES_DEFAULT (256 * 1024)

typedef struct ReadOptions {
    bool events, pytorch_rules;
    unsigned threads;   /* 1 to PIPELINE_THREADS_MAX */
    size_t block_bytes; /* what a thread parses at a time; at least SOURCE_READ_MIN */
} ReadOptions;

/* What the content showed itself to be, whether or not it could be read. */
typedef enum Content {
    CONTENT_UNKNOWN,
    CONTENT_OTHER_JSON,
    CONTENT_PROFILE, /* a trace or a .sctab file */
} Content;

/* The message does not name the file. */
Profile *file_import(FILE *stream, const ReadOptions *options, Progress *progress, Content *content,
                     Error *error);

#endif
