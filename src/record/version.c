/* The spool's version. part.cmake works out the hash, which only this file is rebuilt for. */
#include "record/spool.h"

/* The low bit keeps it from being 0, which marks a spool that is still being made. */
const uint64_t spool_version = (uint64_t)SPOOL_LAYOUT_HASH | 1;
