/* Platform layer: what can be told of another process. */
#ifndef CLI_OS_INSPECT_H
#define CLI_OS_INSPECT_H

#include "base/arena.h"

/* A variable of the environment that it started with, or NULL. */
const char *inspect_variable(int64_t pid, const char *name, Arena *arena);

/* Its arguments with spaces between them, or NULL. */
const char *inspect_command(int64_t pid, Arena *arena);

/* Whether it runs as our user. */
bool inspect_is_ours(int64_t pid);

#endif
