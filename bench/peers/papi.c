/* An empty region of PAPI's high-level interface. */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#include "peers/peer.h"

const unsigned peer_stride = 200;

void peer_loop(size_t count) {
    for (size_t i = 0; i < count / peer_stride; i++) {
        int status = PAPI_hl_region_begin("empty");
        if (status == PAPI_OK)
            status = PAPI_hl_region_end("empty");
        if (status != PAPI_OK) {
            fprintf(stderr, "PAPI: %s\n", PAPI_strerror(status));
            exit(1);
        }
    }
}
