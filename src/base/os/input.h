/* Platform layer: what a reader of many large files asks of the system. */
#ifndef BASE_OS_INPUT_H
#define BASE_OS_INPUT_H

#include "base/util.h"

typedef struct PathFacts {
    bool exists, is_folder, is_file;
    bool is_link; /* the path itself is a symbolic link */
    uint64_t inode;
    uint64_t size_bytes; /* 0 unless it is a file */
} PathFacts;

/* Follows links. All is false and zero for a path that cannot be reached. */
PathFacts path_facts(const char *path);

/* Whether both lead to one regular file, by whatever links. */
bool paths_are_one_file(const char *a, const char *b);

bool errors_go_to_terminal(void);

/* The processors that this process may run on; at least 1. */
unsigned processors_available(void);

#endif
