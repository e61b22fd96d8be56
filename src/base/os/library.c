/* Shared libraries through the ELF loader. */
#include "base/os/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "base/os/loader_error.h"

void *os_library_open(const char *name, Error *error) {
    LoaderError aside = loader_error_set_aside();
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        error_format(error, "%s", dlerror());
    loader_error_restore(aside);
    return library;
}

typedef struct Search {
    const char *prefix;
    char path[PATH_MAX];
} Search;

static int search_visit(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    Search *search = data;
    const char *slash = strrchr(info->dlpi_name, '/');
    if (strncmp(slash ? slash + 1 : info->dlpi_name, search->prefix, strlen(search->prefix)) != 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", info->dlpi_name);
    return 1;
}

void *os_library_loaded(const char *prefix) {
    Search search = {.prefix = prefix};
    if (!dl_iterate_phdr(search_visit, &search))
        return NULL;
    LoaderError aside = loader_error_set_aside();
    void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
    loader_error_restore(aside);
    return library;
}

void *os_library_symbol(void *library, const char *name) {
    LoaderError aside = loader_error_set_aside();
    void *symbol = dlsym(library ? library : RTLD_DEFAULT, name);
    loader_error_restore(aside);
    return symbol;
}

const char *os_library_path(void *library) {
    struct link_map *map = NULL;
    LoaderError aside = loader_error_set_aside();
    bool known = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0;
    loader_error_restore(aside);
    return known ? map->l_name : "";
}
