/* A plug-in with one scope. It is built twice, so two names come to lie at one address. */
#include <scopetab/scopetab.h>

void plugin_work(void) {
    SCTAB_SCOPE(PLUGIN_NAME);
}
