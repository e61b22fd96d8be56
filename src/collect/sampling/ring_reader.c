/* The reader's side of the sample ring. */
#include "collect/sampling/ring_reader.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os/process.h"
#include "collect/sampling/os/outside.h"

enum {
    /* Half a second of samples with 16 KB of stack each. */
    BYTES_A_CPU = 2 << 20,
    USUAL_MIN_BYTES = 4 << 20,
    MAX_BYTES = 32 << 20,
    MIN_BYTES = 256 << 10,
    /* A writer needs microseconds, unless it was killed, or has lost its CPU on a busy machine. */
    STALL_LIMIT_NS = 250000000
};

/* Most of the folder's room stays for the spools. */
static size_t size_choose(const char *folder) {
    cpu_set_t cpus;
    struct statvfs device;
    uint64_t count =
        sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint64_t)CPU_COUNT(&cpus) : 64;
    uint64_t size_bytes = min_u64(max_u64(count * BYTES_A_CPU, USUAL_MIN_BYTES), MAX_BYTES);
    if (statvfs(folder, &device) == 0 && device.f_blocks)
        size_bytes = min_u64(size_bytes, (uint64_t)device.f_bavail * device.f_bsize / 8);
    return size_bytes;
}

bool ring_create(RingReader *reader, const char *folder, uint64_t period_ns, Error *error) {
    char path[PATH_MAX], status[8192];
    snprintf(path, sizeof path, "%s/" RING_FILE, folder);
    Region region = {0};
    bool created = region_create(&region, path, size_choose(folder));
    if (created)
        errno = ENOSPC;
    if (!created || region.size_bytes < MIN_BYTES ||
        !region_commit(&region, path, 0, region.size_bytes)) {
        error_format_errno(error, "no room for samples in %s", folder);
        if (created)
            region_destroy(&region);
        unlink(path);
        return false;
    }
    SampleRing *ring = (SampleRing *)region.start;
    *reader = (RingReader){.region = region,
                           .ring = ring,
                           .size_bytes = region.size_bytes - sizeof *ring,
                           .seal_key = hash_numbers(monotonic_ns(), (uint64_t)getpid()) | 1};
    os_read_small("/proc/self/status", status, sizeof status);
    ring->size_bytes = reader->size_bytes;
    ring->period_ns = period_ns;
    ring->seal_key = reader->seal_key;
    ring->sandbox_level = ring_sandbox_level(status);
    ring->signals_restart_fork = !kernel_is_at_least(4, 19);
    PUBLISH(ring->magic, RING_MAGIC);
    return true;
}

void ring_close(RingReader *reader) {
    if (!reader->ring)
        return;
    PUBLISH(reader->ring->closed, 1);
    region_destroy(&reader->region);
    reader->ring = NULL;
}

static bool entry_at(const RingReader *reader, uint64_t position, RingEntry *entry) {
    uint64_t offset = position % reader->size_bytes;
    const RingRecord *record = entry->record = (const RingRecord *)(reader->ring->bytes + offset);
    if (ACQUIRE(record->seal) != (position ^ reader->seal_key))
        return false;
    entry->header = (RingRecord){.size_bytes = LOAD(record->size_bytes),
                                 .kind = LOAD(record->kind),
                                 .process = LOAD(record->process)};
    return entry->header.size_bytes >= sizeof *record &&
           entry->header.size_bytes <= reader->size_bytes - offset;
}

/* The first sealed record from *position on. */
static bool entry_find(const RingReader *reader, uint64_t *position, RingEntry *entry) {
    uint64_t head = min_u64(ACQUIRE(reader->ring->head), reader->tail + reader->size_bytes);
    for (; *position < head; *position += RING_ALIGNMENT)
        if (entry_at(reader, *position, entry))
            return true;
    return false;
}

bool ring_look_ahead(const RingReader *reader, uint64_t *position, RingEntry *entry) {
    if (!reader->ring || !entry_find(reader, position, entry))
        return false;
    *position += ring_padded(entry->header.size_bytes);
    return true;
}

bool ring_peek(RingReader *reader, bool final, RingEntry *entry) {
    if (!reader->ring || ACQUIRE(reader->ring->head) <= reader->tail)
        return false;
    if (entry_at(reader, reader->tail, entry))
        return true;
    uint64_t now_ns = monotonic_ns(), position = reader->tail;
    reader->stalled_since_ns = reader->stalled_since_ns ? reader->stalled_since_ns : now_ns;
    if ((!final && now_ns - reader->stalled_since_ns < STALL_LIMIT_NS) ||
        !entry_find(reader, &position, entry))
        return false;
    reader->abandoned += position != reader->tail;
    reader->tail = position;
    return true;
}

void ring_release(RingReader *reader, const RingEntry *entry) {
    reader->stalled_since_ns = 0;
    reader->tail += ring_padded(entry->header.size_bytes);
    PUBLISH(reader->ring->tail, reader->tail);
}

void ring_rewind(RingReader *reader) {
    uint64_t head = reader->tail, offset = head % reader->size_bytes;
    if (!offset || ACQUIRE(reader->ring->head) != head)
        return;
    /* The tail goes first, or for a moment the ring would look full. */
    uint64_t next_lap = head - offset + reader->size_bytes;
    PUBLISH(reader->ring->tail, next_lap);
    if (SWAP_IF(reader->ring->head, &head, next_lap))
        reader->tail = next_lap;
    else
        PUBLISH(reader->ring->tail, reader->tail);
}
