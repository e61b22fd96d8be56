/* Reading the spool of a program that was linked statically with release 1.0. It is converted to
 * today's layout, in which newer fields are zero, so the rest of collect/ knows only one. */
#ifndef COLLECT_SPOOL_1_0_H
#define COLLECT_SPOOL_1_0_H

#include "record/spool.h"

/* Whether these bytes, the start of a spool's file, were written by that release. */
bool old_spool_recognise(const void *bytes, size_t size_bytes);

/* Converts the header alone. Its pointers only tell whether they are NULL. */
void old_spool_header(const void *bytes, Spool *header);

/* Converts the whole file, whose start is mapped at `bytes`. *size_bytes is the size of the file,
 * and then that of the result, which region_release frees. NULL, with errno set, on failure. */
const Spool *old_spool_convert(const char *path, const void *bytes, size_t *size_bytes);

/* Sets Spool.released in the file itself. */
void old_spool_set_released(void *bytes, ClockPair time);

#endif
