/* Which of a folder's files count. Folders hold logs, settings and second copies too. */
#ifndef IMPORT_FOLDER_FILES_H
#define IMPORT_FOLDER_FILES_H

#include "import/io/importer.h"

typedef enum FileVerdict {
    FILE_COUNTS,     /* if it could not be read, that is an error */
    FILE_UNREADABLE, /* it seems to be some profiler's, so leaving it out deserves a warning */
    FILE_UNRELATED,
} FileVerdict;

/* `opened` is false if the file could not even be opened. */
FileVerdict folder_file_judge(const char *path, Content content, bool opened);

/* Equal for two profiles that have the same calls, at the same times, in the same processes. */
uint64_t profile_fingerprint(const Profile *profile);

typedef struct SeenFile {
    uint64_t fingerprint;
    const char *path;
} SeenFile;

/* The files of one folder that have been counted. Zeroed, it is empty. */
typedef struct SeenFiles {
    VEC(SeenFile) list;
    Index index;
} SeenFiles;

/* Sets `*original` to the path of an earlier file that this one is a copy of, or else to NULL and
 * remembers it. The path must outlast `seen`. False when memory runs out. */
bool seen_files_add(SeenFiles *seen, SeenFile file, const char **original);
void seen_files_free(SeenFiles *seen);

/* Whether a writer makes this copy as a matter of course, so that it needs no warning. */
bool copy_is_expected(const char *path, const char *original);

#endif
