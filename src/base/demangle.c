/* Finds __cxa_demangle at run time, so that the library links no C++ runtime. */
#include "base/demangle.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "base/os/library.h"

typedef char *Demangler(const char *symbol, char *out, size_t *length, int *status);

static const char *const runtimes[] = {"libstdc++.so.6", "libc++abi.so.1"};
static Demangler *_Atomic demangler;
static atomic_bool absent;

static void demangler_adopt(void *library) {
    Demangler *found = (Demangler *)os_library_symbol(library, "__cxa_demangle");
    if (found)
        demangler = found;
}

void demangle_prepare(void) {
    for (size_t i = 0; !demangler && i < COUNT_OF(runtimes); i++) {
        void *library = os_library_loaded(runtimes[i]);
        if (library)
            demangler_adopt(library);
    }
}

/* The last resort: a program that later wants a newer runtime of its own would get this one. */
static void demangler_open(void) {
    for (size_t i = 0; !demangler && i < COUNT_OF(runtimes); i++) {
        Error ignored;
        void *library = os_library_open(runtimes[i], &ignored);
        if (library)
            demangler_adopt(library);
    }
    absent = !demangler;
}

size_t symbol_source_length(const char *symbol) {
    static const char *const suffixes[] = {".lto_priv.", ".llvm.", ".__uniq.", ".localalias"};
    size_t length = strcspn(symbol, "@");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(symbol, suffixes[i]);
        length = suffix ? min_u64(length, (size_t)(suffix - symbol)) : length;
    }
    return length;
}

char *demangle(const char *symbol) {
    /* The runtime also reads types, and would turn a C function `f` into `float`. */
    if (strncmp(symbol, "_Z", 2) != 0 || absent)
        return NULL;
    demangle_prepare();
    if (!demangler)
        demangler_open();
    Demangler *call = demangler;
    int status = 0;
    return call ? call(symbol, NULL, NULL, &status) : NULL;
}

static bool text_starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The length of the operator's name that starts here, or 0. Its brackets do not pair. */
static size_t operator_length(const char *name, const char *at) {
    const size_t word = strlen("operator");
    if (!text_starts(at, "operator") || (at != name && at[-1] != ' ' && at[-1] != ':'))
        return 0;
    if (text_starts(at + word, "()"))
        return word + 2;
    /* Template arguments follow at once, but for a space after an operator that ends in `<`. */
    size_t signs = strspn(at + word, at[word] == '<' ? "<>=" : ">=!+-*/%^&|~[],");
    if (text_starts(at + word, "<=<") || text_starts(at + word, "<<=<") ||
        text_starts(at + word, "<=><"))
        signs--;
    return at[word] == ' ' ? word + strcspn(at + word, "(<") : signs ? word + signs : 0;
}

void function_bare_name(const char *name, char *bare, size_t size_bytes) {
    size_t length = 0, depth = 0;
    for (const char *at = name; *at;) {
        size_t whole = operator_length(name, at), step = whole ? whole : 1;
        bool after_list = at != name && at[-1] == ')';
        bool keep = !depth;
        if (!whole && strchr("<(", *at)) {
            depth++;
            keep = false;
        } else if (!whole && strchr(">)", *at) && depth) {
            depth--;
        } else if (!whole && !depth && *at == ' ') {
            bool qualifier = after_list && (text_starts(at, " const") ||
                                            text_starts(at, " volatile") || at[1] == '&');
            step = qualifier ? strcspn(at, ":") : 1;
            length = qualifier || at[1] == '<' ? length : 0;
            keep = false;
        }
        for (size_t i = 0; keep && i < step && length + 1 < size_bytes; i++)
            bare[length++] = at[i];
        at += step;
    }
    bare[length] = 0;
}
