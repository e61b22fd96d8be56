/* Asks for CUDA in its session, with no double in sight, and prints its table. */
#include <scopetab/scopetab.h>

int main(void) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = SCTAB_CUDA;
    if (sctab_start(&options) != 0)
        return 1;
    sctab_begin("host");
    sctab_end();
    return sctab_stop() != 0 || sctab_print(NULL, stdout, "--format json") != 0;
}
