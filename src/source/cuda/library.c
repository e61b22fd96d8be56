/* Where NVIDIA's libraries are looked for, and in which order. */
#include "source/cuda/library.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

void *library_open_driver(int *version, Error *error) {
    void *driver = os_library_open("libcuda.so.1", error);
    if (!driver) {
        error_format(error,
                     "no NVIDIA driver was found (%s); install one, or give the container "
                     "access to the GPU",
                     error->message);
        return NULL;
    }
    /* This call needs no cuInit, which would make CUDA unusable in the program's forks. */
    int (*version_get)(int *) = (int (*)(int *))os_library_symbol(driver, "cuDriverGetVersion");
    if (!version_get || version_get(version) != 0 || *version <= 0) {
        error_format(error,
                     "%s is a stub, not a driver; take the toolkit's stubs folder out of "
                     "LD_LIBRARY_PATH",
                     os_library_path(driver));
        return NULL;
    }
    return driver;
}

static void *open_in(const char *root, int root_length, const char *folder, const char *file) {
    char path[PATH_MAX];
    Error ignored;
    int length = snprintf(path, sizeof path, "%.*s/%s%s", root_length, root, folder, file);
    return length < (int)sizeof path ? os_library_open(path, &ignored) : NULL;
}

/* Toolkits and Python's nvidia packages keep CUPTI at known places around their other libraries. */
static void *open_beside(const char *loaded_prefix, const char *file) {
    static const char *const folders[] = {"", "../../cuda_cupti/lib/", "../extras/CUPTI/lib64/",
                                          "../../../extras/CUPTI/lib64/"};
    void *neighbour = os_library_loaded(loaded_prefix), *library = NULL;
    const char *path = neighbour ? os_library_path(neighbour) : "", *slash = strrchr(path, '/');
    for (size_t i = 0; slash && !library && i < COUNT_OF(folders); i++)
        library = open_in(path, (int)(slash - path), folders[i], file);
    return library;
}

static void *open_under(const char *root, const char *file) {
    static const char *const folders[] = {"lib64/", "extras/CUPTI/lib64/", "lib/"};
    void *library = NULL;
    for (size_t i = 0; *root && !library && i < COUNT_OF(folders); i++)
        library = open_in(root, (int)strlen(root), folders[i], file);
    return library;
}

static void *open_anywhere(const char *file) {
    Error ignored;
    void *library = open_beside("libcupti", file);
    if (!library)
        library = os_library_open(file, &ignored);
    if (!library)
        library = open_beside("libcudart", file);
    if (library)
        return library;
    const char *home = secure_getenv("CUDA_HOME");
    if (home && *home)
        return open_under(home, file);
    library = open_under(SCOPETAB_CUDA_ROOT, file);
    return library ? library : open_under("/usr/local/cuda", file);
}

#define HOW_TO_FIND "set CUDA_HOME to the toolkit, or add the library's folder to LD_LIBRARY_PATH"

void *library_open_cupti(int driver_version, Error *error) {
    int newest = (int)min_i64(driver_version / 1000, NEWEST_MAJOR);
    if (newest < OLDEST_MAJOR) {
        error_format(error, "the driver supports only CUDA %d.%d; install one for CUDA %d or later",
                     driver_version / 1000, driver_version % 1000 / 10, OLDEST_MAJOR);
        return NULL;
    }
    /* Two copies in one process would fight over the driver. */
    void *library = os_library_loaded("libcupti");
    for (int major = newest; !library && major >= OLDEST_MAJOR; major--) {
        char file[32];
        snprintf(file, sizeof file, "libcupti.so.%d", major);
        library = open_anywhere(file);
    }
    if (!library)
        error_format(error, "CUPTI (libcupti.so.%d) was not found; " HOW_TO_FIND, newest);
    return library;
}

void *library_open_toolkit(const char *file, Error *error) {
    void *library = os_library_loaded(file);
    if (!library)
        library = open_anywhere(file);
    if (!library)
        error_format(error, "%s was not found; " HOW_TO_FIND, file);
    return library;
}

bool library_bind(void *library, const char *const *names, size_t count, void *table,
                  Error *error) {
    for (size_t i = 0; i < count; i++) {
        void *function = os_library_symbol(library, names[i]);
        if (!function)
            return error_set(error, "%s has no %s", os_library_path(library), names[i]);
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return true;
}
