/* What perf.c asks the kernel to put in a record, and perf_records.c therefore reads. */
#ifndef COLLECT_SAMPLING_OS_PERF_LAYOUT_H
#define COLLECT_SAMPLING_OS_PERF_LAYOUT_H

#include <linux/perf_event.h>

#define PERF_SAMPLE_FIELDS                                                                         \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* A record's size has 16 bits. */
#define PERF_RECORD_MAX_BYTES (64 << 10)
#define PERF_STACK_MAX_BYTES (63 << 10)

#if defined(__aarch64__)
#define PERF_REGISTER_MASK ((1ULL << 33) - 1) /* x0 to x30, sp and pc */
#define PERF_REGISTER_COUNT 33
#else
#define PERF_REGISTER_MASK 0xFF01FFULL /* ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15 */
#define PERF_REGISTER_COUNT 17
#endif

#endif
