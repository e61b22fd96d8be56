/* Finds __cxa_demangle at run time, so that the library links no C++ runtime. */
#include "base/demangle.h"

#include <stdatomic.h>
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
