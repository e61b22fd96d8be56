/* A program with scopes, in which one scope frees what another allocated. */
#include <stdlib.h>

#include <scopetab/scopetab.h>

int main(void) {
    void *volatile input, *volatile cache;
    {
        SCTAB_SCOPE("load");
        input = malloc(50000);
    }
    {
        SCTAB_SCOPE("work");
        void *volatile scratch = malloc(7000);
        free(input);
        free(scratch);
        SCTAB_SCOPE("remember");
        cache = malloc(300);
    }
    sctab_allocated(SCTAB_HOST, 11);
    return cache == NULL; // NOLINT(clang-analyzer-unix.Malloc): the leak is the point
}
