// An empty zone of Tracy's. Its client listens and broadcasts from before main, so compare.py runs
// this program only in a network namespace of its own.
#include <tracy/Tracy.hpp>

#include "peers/peer.h"

const unsigned peer_stride = 1;

void peer_loop(size_t count) {
    for (size_t i = 0; i < count; i++) {
        ZoneScopedN("empty");
    }
}
