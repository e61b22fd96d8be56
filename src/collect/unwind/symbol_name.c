/* Making a symbol readable: C++, both of Rust's manglings, and what optimisers append. */
#include <string.h>

#include "base/demangle.h"
#include "collect/unwind/file.h"

enum { RUST_NAME_MAX_BYTES = 2048, RUST_HASH_BYTES = sizeof "::h0123456789abcdef" - 1 };

/* Compilers split and specialise functions, and which they do changes from build to build. */
static size_t length_without_clones(const char *symbol) {
    static const char *const suffixes[] = {".cold", ".part.", ".isra.", ".constprop.", ".warm"};
    size_t length = symbol_source_length(symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(symbol, suffixes[i]);
        length = suffix && suffix != symbol ? min_u64(length, (size_t)(suffix - symbol)) : length;
    }
    return length;
}

/* The character that an escape such as $LT$ or $u20$ stands for, or 0. */
static char rust_escape(const char *text, size_t *length) {
    static const char names[] = "SP@BP*RF&LT<GT>LP(RP)";
    const char *end = strchr(text + 1, '$');
    *length = end ? (size_t)(end - text) + 1 : 0;
    if (*length == 3 && text[1] == 'C')
        return ',';
    for (const char *name = names; *length == 4 && *name; name += 3)
        if (memcmp(name, text + 1, 2) == 0)
            return name[2];
    return *length == 5 && text[1] == 'u' ? (char)(strtoul(text + 2, NULL, 16) & 0x7F) : 0;
}

/* Rust's older symbols are C++ ones, with escapes in their parts and a hash as the last part. */
static void rust_legacy_tidy(char *name) {
    size_t length = strlen(name);
    char *hash = length > RUST_HASH_BYTES ? name + length - RUST_HASH_BYTES : NULL, *out = name;
    if (!hash || strncmp(hash, "::h", 3) != 0 || hash[3 + strspn(hash + 3, "0123456789abcdef")])
        return;
    *hash = 0;
    bool part_begins = true;
    for (const char *at = name; *at;) {
        at += part_begins && at[0] == '_' && at[1] == '$';
        size_t escape_bytes = 0;
        char escaped = *at == '$' ? rust_escape(at, &escape_bytes) : 0;
        part_begins = *at == ':';
        if (escaped) {
            *out++ = escaped;
            at += escape_bytes;
        } else if (at[0] == '.' && at[1] == '.') {
            *out++ = ':';
            *out++ = ':';
            at += 2;
        } else {
            *out++ = *at++;
        }
    }
    *out = 0;
}

const char *symbol_readable(const char *symbol, Arena *arena) {
    char *plain = strndup(symbol, length_without_clones(symbol)), rust[RUST_NAME_MAX_BYTES];
    if (!plain)
        return NULL;
    char *demangled = demangle(plain);
    if (demangled)
        rust_legacy_tidy(demangled);
    bool is_rust = strncmp(plain, "_R", 2) == 0 && rust_demangle(plain, rust, sizeof rust);
    const char *name = arena_printf(arena, "%s", is_rust ? rust : demangled ? demangled : plain);
    free(demangled);
    free(plain);
    return name;
}
