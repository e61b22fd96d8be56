/* The buffers that a device's tracing library fills with records. Any thread may call these; they
 * take no lock. */
#ifndef SOURCE_DEVICE_BUFFERS_H
#define SOURCE_DEVICE_BUFFERS_H

#include "base/util.h"

/* CUPTI holds a buffer for each thread that has launched, until that thread's work has finished. So
 * the first few buffers are large, and the rest are small and many: 256 MiB in all. */
enum {
    BUFFERS_LARGE = 128,
    BUFFER_LARGE_BYTES = 1 << 20,
    BUFFERS_SMALL = 4096,
    BUFFER_SMALL_BYTES = 32 << 10
};

/* NULL, leaving `size_bytes` alone, when all are lent or memory runs out. */
uint8_t *buffers_lend(size_t *size_bytes);
/* A buffer that is not ours, as one of an earlier profiler, is left alone. With `reuse`, a few are
 * kept for the next loans. */
void buffers_take_back(uint8_t *buffer, bool reuse);
bool buffers_are_lent(void);
void buffers_free_spares(void);

#endif
