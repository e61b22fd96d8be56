/* Built twice, so that two libraries with different names take the same addresses in turn. */
#include <stdlib.h>

void *volatile kept;

static __attribute__((noinline)) void NAME(size_t size_bytes) {
    kept = malloc(size_bytes);
}

void plugin_run(size_t size_bytes);
void plugin_run(size_t size_bytes) {
    NAME(size_bytes);
    kept = NULL;
}
