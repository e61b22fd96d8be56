/* One scope works, and one takes as long but sleeps. */
#include <unistd.h>

#include <scopetab/scopetab.h>

#include "burn.h"

VISIBLE void compute(void) {
    SCTAB_SCOPE("working");
    BURN(200);
}

VISIBLE void rest(void) {
    SCTAB_SCOPE("waiting");
    usleep(200000);
}

int main(void) {
    SCTAB_SCOPE("step");
    compute();
    rest();
    BURN(100);
    return 0;
}
