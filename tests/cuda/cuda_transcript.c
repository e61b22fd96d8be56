/* Replays a transcript of the real CUPTI from standard input, and says whether the stop waited. */
#include <scopetab/scopetab.h>

#include "double.h"

int main(void) {
    double_replay(stdin, sctab_begin, sctab_end);
    sctab_stop();
    printf("contexts waited for: %d\n", double_state().synchronisations);
    return 0;
}
