/* An empty scope of ours. */
#include <scopetab/scopetab.h>

#include "peers/peer.h"

const unsigned peer_stride = 1;

void peer_loop(size_t count) {
    for (size_t i = 0; i < count; i++) {
        SCTAB_SCOPE("empty");
    }
}
