/* Making a recording and its spool, and handing out the spool's pages. */
#include "record/recording.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/pages.h"
#include "record/cost.h"
#include "record/invariant.h"

enum { MAKING_NOT_YET, MAKING_NOW, MAKING_DONE };

/* Tokens count 8-byte units in 32 bits. */
#define SPOOL_MAX_BYTES (UINT64_C(1) << 35)
/* Room that is allowed for each path: its node, its histogram, its name and its parent's index. */
#define PATH_BUDGET_BYTES 2048
#define BASE_BUDGET_BYTES (64 << 20)
/* For the stacks of allocations: see record/holders.c. */
#define HOLDERS_BUDGET_BYTES (256 << 20)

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
    Recording *recording = os_pages_alloc(sizeof *recording);
    if (!recording)
        return NULL;
    recording->settings = *settings;
    /* Only a function's key has the top bit set, so no token is mistaken for one. */
    recording->generation = (FETCH_ADD(generations, 1) % INT32_MAX + 1) << 32;
    recording->references = 1;
    recording->start = recording_pair(recording);
    recording->epoch_ns = clock_epoch_ns();
    return recording;
}

void recording_release(Recording *recording) {
    INVARIANT(!recording || LOAD(recording->references) > 0);
    if (!recording || FETCH_ADD(recording->references, -1) != 1)
        return;
    if (recording->spool)
        region_destroy(&recording->region);
    os_pages_free(recording, sizeof *recording);
}

void recording_disown(Recording *recording) {
    if (recording->spool && *recording->path)
        region_disown(&recording->region, recording->path);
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
    cost_inherit(spool);
    spool->epoch_ns = recording->epoch_ns;
    spool->start = recording->start;
    spool->made = recording_pair(recording);
}

static bool file_create(Recording *recording, ProcessIdentity self, const char *subfolder,
                        size_t size_bytes) {
    /* In the order of these names, a process's spools stand together, oldest first. */
    snprintf(recording->path, sizeof recording->path, "%s/%s%s%012llx-%08llx-%016llx.spool",
             recording->settings.folder, subfolder, *subfolder ? "/" : "",
             (unsigned long long)self.born, (unsigned long long)self.pid,
             (unsigned long long)clock_raw_ns());
    return region_create(&recording->region, recording->path, size_bytes);
}

/* Root's file, as under `sudo -E`, must be readable for the user who collects it. */
static bool file_hand_over(const Recording *recording) {
    struct stat folder;
    return geteuid() == 0 && stat(recording->settings.folder, &folder) == 0 && folder.st_uid != 0 &&
           lchown(recording->path, folder.st_uid, (gid_t)-1) == 0;
}

static bool spool_region_create(Recording *recording, ProcessIdentity self) {
    const RecordingSettings *settings = &recording->settings;
    size_t size_bytes = min_u64(BASE_BUDGET_BYTES + settings->limits.timeline_bytes +
                                    (settings->memory ? HOLDERS_BUDGET_BYTES : 0) +
                                    (uint64_t)settings->limits.paths * PATH_BUDGET_BYTES,
                                SPOOL_MAX_BYTES);
    if (!*settings->folder)
        return region_create(&recording->region, NULL, size_bytes);
    if (file_create(recording, self, "", size_bytes)) {
        file_hand_over(recording);
        return true;
    }
    return errno == EACCES && *settings->guests &&
           file_create(recording, self, settings->guests, size_bytes);
}

static Spool *spool_make(Recording *recording) {
    static const char overflow[] = "[overflow]";
    ProcessIdentity self = os_identity();
    if (!spool_region_create(recording, self))
        return NULL;
    const char *path = *recording->path ? recording->path : NULL;
    size_t size_bytes = recording->region.size_bytes;
    /* A small spool gets a small hash table, so that a nearly full device still takes one. */
    uint32_t buckets = 64;
    while (buckets < min_u64(recording->settings.limits.names / 16, size_bytes / 1024))
        buckets *= 2;
    size_t name_offset = sizeof(Spool) + buckets * sizeof(SpoolName *);
    size_t header_bytes = whole_pages(name_offset + sizeof(SpoolName) + sizeof overflow);
    errno = ENOSPC;
    if (size_bytes < 2 * header_bytes ||
        !region_commit(&recording->region, path, 0, header_bytes)) {
        int cause = errno;
        region_destroy(&recording->region);
        if (path)
            unlink(path);
        errno = cause;
        return NULL;
    }
    Spool *spool = (Spool *)recording->region.start;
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
    /* Wait for the thread that is making the spool. It never finishes if a signal handler jumps out
     * of it, so the wait has an end. */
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

void recording_note_failure(Recording *recording) {
    const RecordingSettings *settings = &recording->settings;
    if (recording->failure && !LOAD(recording->failure_noted) &&
        !EXCHANGE(recording->failure_noted, true))
        note_process_lost(settings->folder, settings->guests, strerror(recording->failure));
}

void *recording_pages(Recording *recording, size_t size_bytes) {
    Spool *spool = recording->spool;
    size_bytes = whole_pages(size_bytes);
    uint64_t offset = LOAD(spool->used_bytes);
    do {
        if (LOAD(spool->full) || size_bytes > spool->size_bytes - offset)
            return NULL;
    } while (!SWAP_IF(spool->used_bytes, &offset, offset + size_bytes));
    INVARIANT(offset == whole_pages(offset) && offset + size_bytes <= spool->size_bytes);
    int programs_errno = errno;
    bool ok = region_commit(&recording->region, *recording->path ? recording->path : NULL, offset,
                            size_bytes);
    errno = programs_errno;
    if (!ok)
        STORE(spool->full, true);
    return ok ? (char *)spool + offset : NULL;
}
