/* scopetab: work that a device does later, such as a kernel. See docs/devices.md.
 *
 * Note the launch where it happens; complete it when its times are known, from any thread. */
#ifndef SCOPETAB_DEVICE_H
#define SCOPETAB_DEVICE_H

/* clang-format off */

#include <scopetab/scopetab.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A plain value that holds no resource. It stays good after its scope and its thread have ended,
 * and may be completed any number of times. A zeroed one makes the work unattributed. */
typedef struct sctab_launch {
    uint64_t opaque[2];
} sctab_launch;

/* Ties later work to the calling thread's innermost scope. */
SCTAB_API_ sctab_launch sctab_device_launch(void) SCTAB_OFF_(sctab_launch none = {{0, 0}}; return none)

typedef enum sctab_work_kind { SCTAB_KERNEL = 0, SCTAB_COPY = 1, SCTAB_MEMSET = 2 } sctab_work_kind;

typedef struct sctab_work {
    uint32_t size; /* sizeof(sctab_work) */
    uint32_t kind; /* a sctab_work_kind */
    const char *name;
    uint32_t device; /* below 256 */
    uint32_t stream;
    uint64_t start_ns, end_ns; /* on the device's clock; both 0 if the work was not timed */
    uint64_t moved_bytes;      /* by a copy or memset */
} sctab_work;

#define SCTAB_WORK_INIT                                                                            \
    { sizeof(sctab_work), SCTAB_KERNEL, NULL, 0, 0, 0, 0, 0 }

/* Work that is untimed or not valid is counted in a warning. */
SCTAB_API_ void sctab_device_complete(sctab_launch launch, const sctab_work *work)
    SCTAB_OFF_((void)launch; (void)work)

/* Our clock: CLOCK_MONOTONIC_RAW in nanoseconds. */
SCTAB_API_ uint64_t sctab_now_ns(void) SCTAB_OFF_(return 0)

/* Says that the device's clock read `device_ns` when ours read `host_ns`. That places later
 * completions in the timeline, and changes no duration. Call it again to follow drift. Until the
 * first call, the device's clock is taken to be ours. */
SCTAB_API_ void sctab_device_clock(uint32_t device, uint64_t device_ns, uint64_t host_ns)
    SCTAB_OFF_((void)device; (void)device_ns; (void)host_ns)

#ifdef __cplusplus
}
#endif

#endif
