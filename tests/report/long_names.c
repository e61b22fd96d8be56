/* Scopes with names as long as those of templated kernels, one of them async so that a note has it.
 */
#include <scopetab/scopetab.h>

#include <string.h>

int main(void) {
    static char names[2][1000];
    for (int i = 0; i < 2; i++)
        memset(names[i], 'a' + i, sizeof names[i] - 1);
    sctab_begin(names[0]);
    sctab_async_end(sctab_async_begin(names[1]));
    sctab_end();
    return 0;
}
