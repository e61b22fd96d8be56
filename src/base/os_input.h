/* Platform layer: what a reader of many large files asks of the system. */
#ifndef BASE_OS_INPUT_H
#define BASE_OS_INPUT_H

#include "base/arena.h"
#include "base/vec.h"

typedef struct PathFacts {
    bool exists, is_folder, is_file;
    uint64_t size_bytes; /* 0 unless it is a file */
} PathFacts;

typedef VEC(const char *) PathList;

/* Follows links. All is false and zero for a path that cannot be reached. */
PathFacts path_facts(const char *path);

/* Appends the paths of a folder's entries that are not hidden, in natural order (2 before 10). */
bool folder_paths(const char *folder, Arena *arena, PathList *paths, Error *error);

bool errors_go_to_terminal(void);

/* The processors that this process may run on; at least 1. */
unsigned processors_available(void);

#endif
