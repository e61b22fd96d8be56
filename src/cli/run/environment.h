/* The environment that makes a program record under `scopetab run`. */
#ifndef CLI_RUN_ENVIRONMENT_H
#define CLI_RUN_ENVIRONMENT_H

#include "base/error.h"

typedef struct Injection {
    bool cuda;
    bool memory;
    bool preload;
} Injection;

/* Changes this process's environment, for its children. `folder` is the group's. */
bool environment_prepare(const char *folder, const Injection *injection, Error *error);

/* Adds an alternative to the pattern of --include or of --exclude. */
bool environment_add_pattern(bool include, const char *pattern, Error *error);

#endif
