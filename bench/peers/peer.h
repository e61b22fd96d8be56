/* What each recorder under comparison gives to measure.c. */
#ifndef BENCH_PEERS_PEER_H
#define BENCH_PEERS_PEER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Records count / peer_stride empty scopes. Only a very slow recorder has a stride above 1. */
void peer_loop(size_t count);
extern const unsigned peer_stride;

#ifdef __cplusplus
}
#endif

#endif
