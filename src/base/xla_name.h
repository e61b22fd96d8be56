/* The metadata that XLA puts at the end of names, in NVTX ranges and in traces. */
#ifndef BASE_XLA_NAME_H
#define BASE_XLA_NAME_H

#include <string.h>

#include "base/util.h"

/* XLA ends a name with metadata, as in "XlaModule:#hlo_module=jit_f,program_id=7#". */
ALWAYS_INLINE bool xla_name_has_metadata(const char *text, size_t length) {
    return length && text[length - 1] == '#';
}

/* For "id=7" or "program_id=7". */
static inline bool xla_pair_is_id(const char *pair, size_t length) {
    const char *sign = memchr(pair, '=', length);
    size_t key = sign ? (size_t)(sign - pair) : 0;
    return key >= 2 && memcmp(sign - 2, "id", 2) == 0 && (key == 2 || sign[-3] == '_');
}

/* Shortens "f:#name=a,program_id=7#" to "f:#name=a#", and "f:#program_id=7#" to "f", in place.
 * Gives the new length. */
static inline size_t xla_name_drop_ids(char *text, size_t length) {
    char *open = xla_name_has_metadata(text, length) ? memrchr(text, '#', length - 1) : NULL;
    if (!open || open == text + length - 2)
        return length;
    char *out = open + 1;
    for (const char *pair = out; pair < text + length;) {
        size_t size = strcspn(pair, ",#") + 1; /* with what ends it */
        if (!xla_pair_is_id(pair, size)) {
            memmove(out, pair, size);
            out += size;
        }
        pair += size;
    }
    if (out == open + 1)
        return (size_t)(open - text) - (open > text && open[-1] == ':');
    out[-1] = '#';
    return (size_t)(out - text);
}

#endif
