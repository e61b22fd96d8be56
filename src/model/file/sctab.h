/* The .sctab file, which docs/file-format.md describes. */
#ifndef MODEL_FILE_SCTAB_H
#define MODEL_FILE_SCTAB_H

#include <stdio.h>

#include "model/profile.h"

#define SCTAB_MAGIC "\x89SCTAB\r\n"
#define SCTAB_MAGIC_BYTES 8

/* Replaces the file whole or not at all. "-" is standard output. */
bool profile_save(const Profile *profile, const char *path, Error *error);
/* The caller checks the stream for write errors. */
bool profile_encode(const Profile *profile, FILE *out, Error *error);

/* Both check everything that model/profile.h promises, and give NULL for a damaged file. Without
 * `events` a timeline is passed over. Only profile_load's message names the file. */
Profile *profile_load(const char *path, bool events, Error *error);
Profile *profile_decode(const uint8_t *bytes, size_t size_bytes, bool events, Error *error);

#endif
