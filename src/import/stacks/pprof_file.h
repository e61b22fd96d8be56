/* A pprof file's tables, as they were read and before any id is followed.
 *
 * The names come last in the file, so samples cannot become frames as they arrive. They are added
 * up in a tree of location ids instead, whose size follows the distinct stacks. */
#ifndef IMPORT_STACKS_PPROF_FILE_H
#define IMPORT_STACKS_PPROF_FILE_H

#include "import/io/pieces.h"
#include "model/profile.h"

#define PPROF_VALUES_MAX 64

/* Texts are positions in PprofFile.strings, and are not checked yet. */
typedef struct PprofType {
    uint64_t name, unit;
} PprofType;

typedef struct PprofLine {
    uint64_t function, number;
} PprofLine;

/* A mapping, a location or a function. */
typedef struct PprofItem {
    uint64_t id;
    union {
        uint64_t mapping_file;
        struct {
            uint64_t mapping;
            uint32_t first_line, line_count; /* innermost first, where functions were inlined */
        } location;
        struct {
            uint64_t name, symbol, file;
        } function;
    };
} PprofItem;

typedef struct PprofTable {
    VEC(PprofItem) items;
    Index index;
} PprofTable;

/* A node of the tree. The first is its root, and a parent comes before its children. */
typedef struct PprofPath {
    uint64_t location;
    uint32_t parent;
    uint32_t
        first_child; /* 0 for none. Only later children are in the index: most paths have one */
    uint32_t values; /* one more than the position of its first in PprofFile.values; 0 for none */
} PprofPath;

typedef struct PprofFile {
    VEC(PprofType) types;
    PprofType period_type;
    uint64_t period, default_type;
    int64_t time_ns, duration_ns;
    VEC(const char *) strings;
    PprofTable mappings, locations, functions;
    VEC(PprofLine) lines;
    VEC(PprofPath) paths;
    Index path_index;
    size_t value_count; /* of each sample */
    VEC(int64_t) values;
    uint64_t negative_samples; /* which were left out */
    Arena arena;
} PprofFile;

bool pprof_recognises(const ByteSource *source);

/* Fills a zeroed file, which the caller frees whatever the result. */
bool pprof_file_read(PprofFile *file, ByteSource *source, Error *error);
void pprof_file_free(PprofFile *file);

/* NULL if the table has no such id. */
const PprofItem *pprof_find(const PprofTable *table, uint64_t id);

#endif
