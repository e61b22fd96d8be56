/* An empty function under -finstrument-functions. uftrace and scopetab run the same program. */
#include "peers/peer.h"

const unsigned peer_stride = 1;

__attribute__((noinline)) static void empty(void) {
    __asm__ volatile("");
}

__attribute__((no_instrument_function)) void peer_loop(size_t count) {
    for (size_t i = 0; i < count; i++)
        empty();
}
