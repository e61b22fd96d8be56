/* Looking for the note of source/hooks.h in the loaded files. */
#include "source/preload/find.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/cpu_basics.h"
#include "base/os/loader_error.h"
#include "record/note.h"
#include "source/variables.h"

typedef struct Search {
    const Hooks *hooks;
    size_t count; /* of the functions in them */
    const char *path;
} Search;

static size_t padded(size_t size_bytes, size_t alignment) {
    return (size_bytes + alignment - 1) / alignment * alignment;
}

static void notes_search(Search *search, const char *at, const char *end, size_t alignment) {
    int64_t distance;
    for (Elf64_Nhdr note; end - at >= (ptrdiff_t)(sizeof note + sizeof HOOKS_NOTE_NAME + 8);) {
        memcpy(&note, at, sizeof note);
        const char *content = at + padded(sizeof note + note.n_namesz, alignment);
        if (note.n_descsz == sizeof distance &&
            memcmp(at + sizeof note, HOOKS_NOTE_NAME, sizeof HOOKS_NOTE_NAME) == 0) {
            memcpy(&distance, content, sizeof distance);
            search->hooks = (const Hooks *)(content + distance);
            search->count = HOOKS_COUNT_OF_TYPE(note.n_type);
            return;
        }
        at = content + padded(note.n_descsz, alignment);
    }
}

static int file_search(struct dl_phdr_info *file, size_t size_bytes, void *context) {
    (void)size_bytes;
    Search *search = context;
    for (int i = 0; i < file->dlpi_phnum && !search->hooks; i++) {
        const Elf64_Phdr *segment = &file->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
        const char *notes = (const char *)(file->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            notes_search(search, notes, notes + segment->p_memsz, segment->p_align == 8 ? 8 : 4);
    }
    search->path = file->dlpi_name;
    return search->hooks != NULL;
}

/* Hooks with today's members, for those of an earlier release. Threads that race here store the
 * same values. */
static const Hooks *hooks_extend(const Search *search) {
    typedef void (*AnyFunction)(void);
    static union {
        Hooks hooks;
        AnyFunction functions[HOOKS_COUNT];
    } extended;
    for (size_t i = 0; i < search->count; i++) {
        AnyFunction function;
        memcpy(&function, (const char *)search->hooks + i * sizeof function, sizeof function);
        STORE(extended.functions[i], function);
    }
    return &extended.hooks;
}

static const Hooks *hooks_loaded(void) {
    Search search = {0};
    dl_iterate_phdr(file_search, &search);
    /* This keeps a plug-in loaded, and waits for one that another thread is loading. */
    if (search.hooks && *search.path && !dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD))
        return NULL;
    return search.hooks && search.count < HOOKS_COUNT ? hooks_extend(&search) : search.hooks;
}

const char *owner_of(const void *address) {
    Dl_info info;
    return address && dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
}

static void library_load(void) {
    static bool failed;
    if (LOAD(failed))
        return;
    /* `run` preloads through a link where the real path has a space or a colon. After setuid or
     * chroot there may be no real path, and dlopen then says why. */
    char *real = realpath(owner_of(&failed), NULL), *path;
    const char *own = real ? real : owner_of(&failed);
    if (strchr(own, '/') &&
        asprintf(&path, "%.*s/" LIBRARY_NAME, (int)(strrchr(own, '/') - own), own) >= 0) {
        if (!dlopen(path, RTLD_LAZY | RTLD_LOCAL) && !EXCHANGE(failed, true))
            note_process_lost(secure_getenv(RUN_VARIABLE), secure_getenv(GUESTS_VARIABLE),
                              dlerror());
        free(path);
    }
    free(real);
}

const Hooks *hooks_find(void) {
    int programs_errno = errno;
    LoaderError aside = loader_error_set_aside();
    const Hooks *hooks = hooks_loaded();
    if (!hooks) {
        library_load();
        hooks = hooks_loaded();
    }
    if (hooks)
        hooks->start();
    loader_error_restore(aside);
    errno = programs_errno;
    return hooks;
}
