/* Making a recording and its spool, and handing out the spool's pages. */
#include "record/recording.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/os/region.h"

enum { MAKING_NOT_YET, MAKING_NOW, MAKING_DONE };

/* Tokens count 8-byte units in 32 bits. */
#define SPOOL_MAX_BYTES (UINT64_C(1) << 35)
/* Room that is reserved for each path: its node, its histogram, its name and its parent's index. */
#define PATH_BUDGET_BYTES 2048
#define BASE_BUDGET_BYTES (64 << 20)

static size_t whole_pages(size_t size_bytes) {
    return (size_bytes + region_page_bytes() - 1) & ~(region_page_bytes() - 1);
}

ClockPair recording_pair(const Recording *recording) {
    if (!recording->settings.clock_ns)
        return clock_pair();
    uint64_t now_ns = recording->settings.clock_ns();
    return (ClockPair){now_ns, now_ns};
}

Recording *recording_new(const RecordingSettings *settings) {
    static uint64_t generations;
    size_t size_bytes = whole_pages(sizeof(Recording));
    Recording *recording = region_reserve(NULL, &size_bytes);
    if (!recording)
        return NULL;
    if (!region_commit(recording, NULL, 0, size_bytes)) {
        region_release(recording, size_bytes);
        return NULL;
    }
    recording->settings = *settings;
    /* The top bit is left to keys, so that no token equals one. */
    recording->generation = (FETCH_ADD(generations, 1) % INT32_MAX + 1) << 32;
    recording->references = 1;
    recording->start = recording_pair(recording);
    recording->epoch_ns = clock_epoch_ns();
    return recording;
}

void recording_release(Recording *recording) {
    if (!recording || FETCH_ADD(recording->references, -1) != 1)
        return;
    if (recording->spool)
        region_release(recording->spool, recording->spool->size_bytes);
    region_release(recording, whole_pages(sizeof *recording));
}

void recording_disown(Recording *recording) {
    Spool *spool = recording->spool;
    if (spool && *recording->path)
        region_disown(spool, recording->path, LOAD(spool->used_bytes), spool->size_bytes);
}

static void spool_describe(Spool *spool, const Recording *recording) {
    const RecordingSettings *settings = &recording->settings;
    spool->self = spool;
    spool->limits = settings->limits;
    /* On a small device, events leave half of the room to the table. */
    if (spool->size_bytes < settings->limits.timeline_bytes + BASE_BUDGET_BYTES)
        spool->limits.timeline_bytes = min_u64(spool->limits.timeline_bytes, spool->size_bytes / 2);
    spool->mode = settings->mode;
    os_process_name(spool->name, sizeof spool->name);
    os_host_name(spool->host, sizeof spool->host);
    os_boot_id(spool->boot, sizeof spool->boot);
    spool->rank = settings->rank;
    spool->ticks_are_ns = settings->clock_ns != NULL;
    if (settings->clock_ns) {
        uint64_t first = settings->clock_ns(), second = settings->clock_ns();
        spool->read_ticks = min_u64(second - first, settings->clock_ns() - second);
    } else {
        spool->read_ticks = clock_read_ticks();
    }
    spool->epoch_ns = recording->epoch_ns;
    spool->start = recording->start;
    spool->made = recording_pair(recording);
}

static Spool *spool_make(Recording *recording) {
    static const char overflow[] = "[overflow]";
    const RecordingSettings *settings = &recording->settings;
    ProcessIdentity self = os_identity();
    /* In the order of these names, a process's spools stand together, oldest first. */
    if (*settings->folder)
        snprintf(recording->path, sizeof recording->path, "%s/%012llx-%08llx-%016llx.spool",
                 settings->folder, (unsigned long long)self.born, (unsigned long long)self.pid,
                 (unsigned long long)clock_raw_ns());
    const char *path = *recording->path ? recording->path : NULL;
    uint32_t buckets = 64;
    while (buckets < settings->limits.names / 16)
        buckets *= 2;
    size_t name_offset = sizeof(Spool) + buckets * sizeof(SpoolName *);
    size_t header_bytes = whole_pages(name_offset + sizeof(SpoolName) + sizeof overflow);
    size_t size_bytes = min_u64(BASE_BUDGET_BYTES + settings->limits.timeline_bytes +
                                    (uint64_t)settings->limits.paths * PATH_BUDGET_BYTES,
                                SPOOL_MAX_BYTES);
    Spool *spool = region_reserve(path, &size_bytes);
    if (!spool)
        return NULL;
    errno = ENOSPC;
    if (size_bytes < 2 * header_bytes || !region_commit(spool, path, 0, header_bytes)) {
        int cause = errno;
        region_release(spool, size_bytes);
        if (path)
            unlink(path);
        errno = cause;
        return NULL;
    }
    spool->identity = self;
    spool->size_bytes = size_bytes;
    spool->used_bytes = header_bytes;
    spool->bucket_mask = buckets - 1;
    SpoolName *name = (SpoolName *)((char *)spool + name_offset);
    name->hash = UINT64_MAX;
    name->length = sizeof overflow - 1;
    memcpy(name->text, overflow, sizeof overflow);
    spool->overflow_name = name;
    spool_describe(spool, recording);
    PUBLISH(spool->version, spool_version);
    return spool;
}

static Spool *spool_await(Recording *recording, bool make) {
    int expected = MAKING_NOT_YET;
    if (ACQUIRE(recording->making) != MAKING_DONE &&
        SWAP_IF(recording->making, &expected, MAKING_NOW)) {
        Spool *spool = make ? spool_make(recording) : NULL;
        recording->failure = make && !spool ? errno : 0;
        PUBLISH(recording->spool, spool);
        if (spool)
            FETCH_ADD(spool->incidents[INCIDENT_REENTERED].count,
                      EXCHANGE(recording->early_refusals, 0));
        PUBLISH(recording->making, MAKING_DONE);
    }
    /* The maker might never come back, if a signal handler jumps out of it. */
    for (uint64_t since_ns = 0; ACQUIRE(recording->making) != MAKING_DONE; sched_yield()) {
        since_ns = since_ns ? since_ns : clock_raw_ns();
        if (clock_raw_ns() - since_ns > 5000000000U)
            PUBLISH(recording->making, MAKING_DONE);
    }
    return ACQUIRE(recording->spool);
}

Spool *recording_spool(Recording *recording) {
    return spool_await(recording, true);
}

Spool *recording_settle(Recording *recording) {
    return spool_await(recording, false);
}

void *recording_pages(Recording *recording, size_t size_bytes) {
    Spool *spool = recording->spool;
    size_bytes = whole_pages(size_bytes);
    uint64_t offset = LOAD(spool->used_bytes);
    do {
        if (LOAD(spool->full) || size_bytes > spool->size_bytes - offset)
            return NULL;
    } while (!SWAP_IF(spool->used_bytes, &offset, offset + size_bytes));
    int programs_errno = errno;
    bool ok = region_commit(spool, *recording->path ? recording->path : NULL, offset, size_bytes);
    errno = programs_errno;
    if (!ok)
        STORE(spool->full, true);
    return ok ? (char *)spool + offset : NULL;
}
