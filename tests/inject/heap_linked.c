/* A program that makes scopetab allocate, under --memory. */
#include <stdlib.h>

#include <scopetab/scopetab.h>

int main(void) {
    void *volatile before_reset = malloc(300);
    sctab_reset();
    SCTAB_SCOPE("outer");
    void *volatile block = malloc(100);
    {
        SCTAB_SCOPE("ours");
        sctab_thread_name("named");
        sctab_profile *profile = sctab_snapshot();
        sctab_table_free(sctab_query(profile, "--view tree"));
        sctab_save(profile, "snapshot.sctab");
        sctab_profile_free(profile);
        sctab_profile_free(sctab_load("snapshot.sctab"));
        sctab_profile_free(sctab_load("absent.sctab"));
        free(before_reset);
    }
    free(block);
    return 0;
}
