/* Interned strings. Each is valid UTF-8, holds no zero byte and never moves. A zeroed Names holds
 * only id 0, the empty string. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/arena.h"
#include "base/index.h"
#include "base/vec.h"

typedef uint32_t NameId;
#define NAME_EMPTY 0U
#define NAME_NONE UINT32_MAX

typedef struct Names {
    VEC(const char *) texts; /* of ids 1 and up */
    Index index;
    Arena arena;
} Names;

/* Mends the text as utf8_mend does. NAME_NONE when memory runs out. */
NameId names_intern(Names *names, const char *text, size_t length);
NameId names_intern_text(Names *names, const char *text);
/* NAME_NONE if the text was never interned. */
NameId names_find(const Names *names, const char *text, size_t length);
void names_free(Names *names);

static inline const char *names_text(const Names *names, NameId id) {
    return id ? names->texts.items[id - 1] : "";
}

/* Ids run from 0 to one below this. */
static inline size_t names_count(const Names *names) {
    return names->texts.count + 1;
}

#endif
