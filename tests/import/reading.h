/* Reading a trace from memory and reporting into memory, for the unit tests and the fuzzers. */
#ifndef TESTS_IMPORT_READING_H
#define TESTS_IMPORT_READING_H

#include "import/file.h"

/* Zeros in the options stand for one thread and the usual blocks. */
Profile *bytes_import(const void *bytes, size_t size_bytes, ReadOptions options, Error *error);

/* What `scopetab report` prints with these options, or its error. The caller frees it. */
char *report_text(const Profile *profile, const char *words);

/* The profile's .sctab file, which the caller frees. */
char *profile_bytes(const Profile *profile, size_t *size_bytes);

#endif
