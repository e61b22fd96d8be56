/* A user's program, in C or C++. With an argument it prints its own table. */
#include <scopetab/scopetab.h>

static void work(void) {
    SCTAB_SCOPE("outer");
    for (int i = 0; i < 7; i++) {
        sctab_begin("inner");
        sctab_end();
    }
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1 && sctab_start(NULL) != 0)
        return 1;
    work();
    return argc > 1 && (sctab_stop() != 0 || sctab_print(NULL, stdout, NULL) != 0);
}
