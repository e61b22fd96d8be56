/* Public structs that start with their own size, so that they can grow. */
#ifndef BASE_SIZED_H
#define BASE_SIZED_H

#include <string.h>

#include "base/util.h"

/* Copies the caller's struct into one of this release; fields that it lacks are zero. False if it
 * is smaller than in the first release, or sets a field that this release does not know. */
static inline bool sized_copy(void *ours, size_t our_bytes, const void *theirs,
                              size_t first_bytes) {
    uint32_t their_bytes;
    memcpy(&their_bytes, theirs, sizeof their_bytes);
    if (LIKELY(their_bytes == our_bytes)) {
        memcpy(ours, theirs, our_bytes);
        return true;
    }
    if (their_bytes < first_bytes || their_bytes > 4096)
        return false;
    for (size_t at = our_bytes; at < their_bytes; at++)
        if (((const char *)theirs)[at])
            return false;
    memset(ours, 0, our_bytes);
    memcpy(ours, theirs, min_u64(our_bytes, their_bytes));
    return true;
}

/* The size of a struct that ended with this field. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

#endif
