/* Interning of strings. */
#include "base/names.h"

#include "base/hash.h"
#include "base/utf8.h"

static NameId find_hashed(const Names *names, const char *text, size_t length, uint64_t hash) {
    if (!length)
        return NAME_EMPTY;
    INDEX_EACH (position, &names->index, hash) {
        const char *known = names->texts.items[position];
        if (strnlen(known, length + 1) == length && memcmp(known, text, length) == 0)
            return position + 1;
    }
    return NAME_NONE;
}

NameId names_find(const Names *names, const char *text, size_t length) {
    return find_hashed(names, text, length, hash_bytes(text, length));
}

static NameId intern_mended(Names *names, const char *text, size_t length) {
    char *mended = malloc(3 * length);
    NameId id = mended ? names_intern(names, mended, utf8_mend(text, length, mended)) : NAME_NONE;
    free(mended);
    return id;
}

NameId names_intern(Names *names, const char *text, size_t length) {
    if (!length)
        return NAME_EMPTY;
    uint64_t hash = hash_bytes(text, length);
    NameId id = find_hashed(names, text, length, hash);
    if (id != NAME_NONE)
        return id;
    if (!utf8_is_clean(text, length))
        return intern_mended(names, text, length);
    size_t count = names->texts.count;
    const char *copy = arena_text(&names->arena, text, length);
    if (!copy || count >= NAME_NONE - 1 || !vec_reserve(&names->texts, count + 1) ||
        !index_add(&names->index, hash, (uint32_t)count))
        return NAME_NONE;
    names->texts.items[names->texts.count++] = copy;
    return (NameId)names->texts.count;
}

NameId names_intern_text(Names *names, const char *text) {
    return names_intern(names, text, strlen(text));
}

void names_free(Names *names) {
    vec_free(&names->texts);
    index_free(&names->index);
    arena_free(&names->arena);
}
