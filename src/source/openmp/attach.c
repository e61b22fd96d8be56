/* Pointing loaded files' calls of the OpenMP runtime at the wrappers.
 *
 * Changing the callers' slots, rather than exporting the runtime's names, leaves the loader's
 * choice of runtime as it is: a Python wheel may bring a private libgomp. It also needs no
 * preloading, and costs nothing in a process that has no session. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

#include "base/os/library.h"
#include "base/os/loader_error.h"
#include "record/framework.h"
#include "source/openmp/wrappers.h"
#include "source/source.h"

enum { SEEN_MAX = 1024 };

/* Only the thread that has set `busy` uses the rest. */
static struct {
    bool busy;
    unsigned long long loads, unloads;
    const void *seen[SEEN_MAX]; /* the program headers of files that have been dealt with */
    size_t seen_count;
} files;

typedef struct Search {
    bool started, changed, found;
    char path[PATH_MAX];
} Search;

static const void *pointer_at(uintptr_t address) {
    return (const void *)address; // NOLINT(performance-no-int-to-ptr): the loader gives numbers
}

static bool needs_runtime(const struct dl_phdr_info *file) {
    const Elf64_Dyn *entries = NULL;
    for (int i = 0; i < file->dlpi_phnum; i++)
        if (file->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entries = pointer_at(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);
    uintptr_t names = 0;
    for (const Elf64_Dyn *entry = entries; entry && entry->d_tag != DT_NULL; entry++)
        names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
    names += names && names < file->dlpi_addr ? file->dlpi_addr : 0;
    for (const Elf64_Dyn *entry = entries; names && entry->d_tag != DT_NULL; entry++) {
        const char *name = entry->d_tag == DT_NEEDED ? pointer_at(names + entry->d_un.d_val) : "";
        if (strstr(name, "libgomp") || strstr(name, "libomp") || strstr(name, "libiomp"))
            return true;
    }
    return false;
}

/* Stops at the next file that uses OpenMP and is new. */
static int file_visit(struct dl_phdr_info *file, size_t size_bytes, void *context) {
    (void)size_bytes;
    Search *search = context;
    if (!search->started) {
        search->started = true;
        search->changed = files.loads != file->dlpi_adds;
        files.seen_count = files.unloads == file->dlpi_subs ? files.seen_count : 0;
        files.loads = file->dlpi_adds;
        files.unloads = file->dlpi_subs;
    }
    if (!search->changed || files.seen_count == SEEN_MAX)
        return 1;
    for (size_t at = 0; at < files.seen_count; at++)
        if (files.seen[at] == file->dlpi_phdr)
            return 0;
    if (!needs_runtime(file))
        return 0;
    files.seen[files.seen_count++] = file->dlpi_phdr;
    snprintf(search->path, sizeof search->path, "%s", file->dlpi_name);
    return search->found = true;
}

static bool code_holds(CodeRange code, AnyFunction *function) {
    return (uintptr_t)function >= code.start && (uintptr_t)function < code.end;
}

/* The function that a slot calls, or NULL if that is not certain. Until its first call, a slot
 * points into its own file, at code that asks the loader. */
static AnyFunction *slot_target(void *library, AnyFunction *held, const char *symbol) {
    CodeRange code = os_library_code(library);
    if (!code_holds(code, held))
        return code.end ? held : NULL;
    AnyFunction *global = (AnyFunction *)os_library_symbol(NULL, symbol);
    AnyFunction *own = (AnyFunction *)os_library_symbol(library, symbol);
    return own && (!global || global == own) && !code_holds(code, own) ? own : NULL;
}

/* A plug-in that holds the static library must not be unloaded while slots point into it. */
static void own_file_keep(void) {
    Dl_info own;
    if (dladdr(&files, &own) && own.dli_fname)
        (void)dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

/* A wrapper calls one function, so only the first runtime that is met can be followed. */
static void library_attach(void *library) {
    for (const RegionEntry *entry = region_entries; entry->symbol; entry++) {
        AnyFunction **slot = os_import_slot(library, entry->symbol);
        AnyFunction *held = slot ? LOAD(*slot) : NULL;
        if (!held || held == entry->wrapper)
            continue;
        AnyFunction *target = slot_target(library, held, entry->symbol);
        if (target && !LOAD(*entry->runtime))
            PUBLISH(*entry->runtime, target);
        if (target && target == LOAD(*entry->runtime))
            (void)os_slot_write(slot, entry->wrapper);
    }
}

void sctab_libraries_look_(void) {
    if (!SCTAB_RECORDING() || EXCHANGE(files.busy, true))
        return;
    bool outermost = thread_own_work_begin();
    LoaderError aside = loader_error_set_aside();
    Search search = {0};
    for (dl_iterate_phdr(file_visit, &search); search.found; dl_iterate_phdr(file_visit, &search)) {
        search.found = false;
        void *library = dlopen(*search.path ? search.path : NULL, RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            continue;
        own_file_keep();
        library_attach(library);
        dlclose(library);
    }
    loader_error_restore(aside);
    thread_own_work_end(outermost);
    PUBLISH(files.busy, false);
}

static void session_began(const SourceStart *start) {
    (void)start;
    sctab_libraries_look_();
}

const Source openmp_source = {.start = session_began};
