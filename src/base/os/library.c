/* Shared libraries through the ELF loader. */
#include "base/os/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

void *os_library_open(const char *name, Error *error) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        error_format(error, "%s", dlerror());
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
    return dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
}

void *os_library_symbol(void *library, const char *name) {
    void *symbol = dlsym(library ? library : RTLD_DEFAULT, name);
    if (!symbol)
        dlerror(); /* or the program's next dlerror would report our miss */
    return symbol;
}

const char *os_library_path(void *library) {
    struct link_map *map = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}
