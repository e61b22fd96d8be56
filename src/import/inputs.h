/* Turning the paths that a user gave into a list of files. */
#ifndef IMPORT_INPUTS_H
#define IMPORT_INPUTS_H

#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

typedef struct Input {
    const char *path; /* NULL for a link to a file that is listed already, and at a folder's end */
    const char *folder; /* that it was found in, or NULL if it was named */
    int cause;          /* the errno of a folder that could not be listed */
    bool ends_folder;   /* no file: it stands after a folder's last */
} Input;

/* Zeroed, it is empty. */
typedef struct Inputs {
    VEC(Input) list;
    size_t files;
    uint64_t total_bytes;
    bool has_pipe;
    Arena arena;
} Inputs;

/* A folder's files come in natural order. A symbolic link loses its path if its file is listed
 * under another name. */
bool inputs_list(Inputs *inputs, char *const *paths, size_t count, Error *error);
void inputs_free(Inputs *inputs);

static inline bool is_standard_input(const char *path) {
    return strcmp(path, "-") == 0;
}

#endif
