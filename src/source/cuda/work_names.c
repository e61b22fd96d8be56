/* A bounded cache in front of the demangler. */
#include "source/cuda/work_names.h"

#include <string.h>

#include "base/demangle.h"
#include "base/hash.h"
#include "record/recorder.h"

/* A program that keeps compiling new kernels empties the cache at this size. */
enum { NAMES_KEPT = 16384 };

static NameId symbol_intern(WorkNames *names, const char *symbol) {
    if (names->names.count >= NAMES_KEPT)
        work_names_free(names);
    if (!vec_reserve(&names->names, names->names.count + 1))
        return NAME_EMPTY;
    NameId id = names_intern_text(&names->symbols, symbol);
    if (id == NAME_NONE)
        return NAME_EMPTY;
    if (id > names->names.count)
        names->names.items[names->names.count++] =
            (WorkName){.symbol = names_text(&names->symbols, id), .demangled = demangle(symbol)};
    return id;
}

static NOINLINE void place_check(WorkNames *names, SymbolPlace *place, const char *symbol) {
    NameId id = place->id;
    if (!id || strcmp(names->names.items[id - 1].symbol, symbol) != 0) {
        bool outermost = thread_own_work_begin();
        id = symbol_intern(names, symbol);
        thread_own_work_end(outermost);
    }
    *place = (SymbolPlace){symbol, names->batch, id};
}

WorkName *work_names_get(WorkNames *names, const char *symbol) {
    SymbolPlace *place = &names->places[hash_pair((uintptr_t)symbol, 0) % COUNT_OF(names->places)];
    if (UNLIKELY(place->address != symbol || place->batch != names->batch))
        place_check(names, place, symbol);
    return place->id ? &names->names.items[place->id - 1] : NULL;
}

void work_names_free(WorkNames *names) {
    bool outermost = thread_own_work_begin();
    VEC_EACH (name, &names->names)
        free(name->demangled);
    vec_free(&names->names);
    names_free(&names->symbols);
    *names = (WorkNames){0};
    thread_own_work_end(outermost);
}
