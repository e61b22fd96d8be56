/* Scopes that begin and end inside instrumented functions of their own. */
#include <time.h>

#include <scopetab/scopetab.h>

static volatile int sink;

static void work(void) {
    sink++;
}

static void nap(void) {
    nanosleep(&(struct timespec){0, 2000000}, NULL);
}

static void phase_begin(void) {
    sctab_begin("phase");
    nap();
}

static void phase_end(void) {
    sctab_end();
}

static sctab_token guard_make(void) {
    return sctab_scope_begin(NULL, "guarded");
}

static void guard_drop(sctab_token token) {
    sctab_scope_end(token);
}

static void with_macro(void) {
    SCTAB_SCOPE("block");
    work();
}

int main(void) {
    for (int i = 0; i < 5; i++) {
        phase_begin();
        sctab_token token = guard_make();
        with_macro();
        guard_drop(token);
        phase_end();
    }
    return 0;
}
