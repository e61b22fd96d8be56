/* What a file format provides. To add one, define an Importer in a folder of its own and list it in
 * import/importers.def.
 *
 * A format of timed events feeds the builder in import/fold/trace.h. A format of samples fills
 * Profile.stacks through model/stacks.h. Several threads import at once, so an importer keeps no
 * global state; and it is called from Python too, so it never prints or exits. */
#ifndef IMPORT_IO_IMPORTER_H
#define IMPORT_IO_IMPORTER_H

#include "import/io/source.h"
#include "model/profile.h"

#define BLOCK_BYTES_DEFAULT (256 * 1024)

typedef struct ReadOptions {
    bool events, pytorch_rules;
    bool plain;         /* as in ImportOptions */
    const char *path;   /* for a format that needs the file itself; NULL for standard input */
    unsigned threads;   /* 1 to PIPELINE_THREADS_MAX */
    size_t block_bytes; /* what a thread parses at a time; at least SOURCE_READ_MIN */
} ReadOptions;

/* What the content showed itself to be, whether or not it could be read. */
typedef enum Content {
    CONTENT_UNKNOWN,
    CONTENT_OTHER_JSON,
    CONTENT_FOREIGN, /* some profiler's, in a format that has no importer */
    CONTENT_PROFILE, /* of a format that has an importer */
} Content;

typedef struct Importer {
    /* Looks at source->head, the file's first bytes after any decompression, and reads nothing.
     * NULL in the last importer, which tries whatever no other has recognised. */
    bool (*recognises)(const ByteSource *source);
    /* Reads from the first byte. `*content` arrives as CONTENT_PROFILE. On failure it gives NULL
     * and a message that does not name the file; where source->failed is set, the caller shows the
     * source's message instead. */
    Profile *(*read)(ByteSource *source, const ReadOptions *options, Content *content,
                     Error *error);
} Importer;

#endif
