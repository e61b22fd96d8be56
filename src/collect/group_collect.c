/* Reading all the spools in a group's folder. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/os/region.h"
#include "collect/collect.h"
#include "collect/group.h"
#include "collect/guests.h"
#include "collect/spool_1_0.h"
#include "model/holdings.h"
#include "model/merge.h"

typedef struct Gathering {
    const Death *death;
    FunctionNames *functions;
    SnapshotSeries *series; /* or NULL */
    Profile *sum;
    Profile *process; /* the spools so far of the process at hand, or NULL */
} Gathering;

/* The mapped spool, or NULL. errno is then 0 if it is gone, or if its process was killed while
 * making it and so had recorded nothing. */
static const Spool *spool_map(const char *path, bool writable, size_t *size_bytes) {
    Spool *spool = region_reopen(path, writable, size_bytes);
    bool whole = spool && *size_bytes >= sizeof *spool;
    if (whole && (ACQUIRE(spool->version) || LOAD(spool->nodes)))
        return spool;
    if (spool)
        region_release(spool, *size_bytes);
    errno = !spool ? (errno == EINVAL || errno == ENOENT ? 0 : errno) : whole ? 0 : EIO;
    return NULL;
}

/* A copy of the start of a spool; false if there is none. */
static bool header_read(const char *path, Spool *header) {
    size_t size_bytes;
    const Spool *spool = spool_map(path, false, &size_bytes);
    if (!spool)
        return false;
    if (old_spool_recognise(spool, size_bytes))
        old_spool_header(spool, header);
    else
        memcpy(header, spool, sizeof *header);
    region_release((void *)spool, size_bytes);
    return header->version == spool_version;
}

/* spool_map for reading, in today's layout whichever release wrote it. */
static const Spool *spool_load(const char *path, size_t *size_bytes) {
    const Spool *mapped = spool_map(path, false, size_bytes);
    if (!mapped || !old_spool_recognise(mapped, *size_bytes))
        return mapped;
    size_t mapped_bytes = *size_bytes;
    const Spool *converted = old_spool_convert(path, mapped, size_bytes);
    region_release((void *)mapped, mapped_bytes);
    return converted;
}

static bool spool_is_empty(const Spool *header) {
    for (int i = 0; i < INCIDENTS; i++)
        if (header->incidents[i].count)
            return false;
    return !header->trees;
}

void spool_retire(const char *path, ClockPair time) {
    Spool header;
    if (!header_read(path, &header) || header.released.raw_ns)
        return;
    /* The kernel tells of a close just before it drops the lock. */
    for (int attempt = 0; region_is_held(path); attempt++) {
        if (attempt == 100)
            return;
        usleep(100);
    }
    size_t size_bytes;
    Spool *spool = (Spool *)spool_map(path, true, &size_bytes);
    if (!spool)
        return;
    bool is_old = old_spool_recognise(spool, size_bytes);
    if (is_old)
        old_spool_set_released(spool, time);
    else
        spool->released = time;
    size_t buckets_bytes = ((size_t)header.bucket_mask + 1) * sizeof *spool->buckets;
    if (header_read(path, &header) && spool_is_empty(&header))
        unlink(path);
    else if (!is_old && sizeof *spool + buckets_bytes <= size_bytes)
        region_discard(spool->buckets, buckets_bytes);
    region_release(spool, size_bytes);
}

/* A spool's name is its process, a dash, and the time. */
static bool same_process(const char *a, const char *b) {
    a = strrchr(a, '/');
    return b && strncmp(a, strrchr(b, '/'), (size_t)(strrchr(a, '-') - a) + 1) == 0;
}

/* The earliest moment by which the process is known to have left the spool; zero if none is. */
static ClockPair death_find(const Gathering *gathering, const Spool *spool, const char *successor) {
    Spool next;
    ClockPair known[] = {spool->released, {0}, {0}}, earliest = {0};
    if (successor && header_read(successor, &next))
        known[1] = next.start;
    if (gathering->death && gathering->death->pid == spool->identity.pid)
        known[2] = gathering->death->time;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].raw_ns && (!earliest.raw_ns || known[i].raw_ns < earliest.raw_ns))
            earliest = known[i];
    return earliest;
}

/* Moves `part` into `*into`, which may be NULL or empty. */
static bool profile_absorb(Profile **into, Profile *part, bool continuing, Error *error) {
    if (!*into || (!(*into)->processes.count && !(*into)->warnings.count)) {
        profile_free(*into);
        *into = part;
        return true;
    }
    if (continuing)
        holdings_continue(*into, part);
    bool ok = (continuing ? profile_continue : profile_merge)(*into, part, error);
    profile_free(part);
    return ok;
}

static bool spool_add(Gathering *gathering, const char *path, const char *successor, Error *error) {
    SpoolSource source = {.functions = gathering->functions, .series = gathering->series};
    const Spool *spool = source.bytes = spool_load(path, &source.size_bytes);
    if (!spool && !errno)
        return true;
    Error cause;
    Profile *part = NULL;
    bool ok = true;
    if (spool) {
        ClockPair death = death_find(gathering, spool, successor);
        source.death = death.raw_ns ? &death : NULL;
        source.running = !source.death && region_is_held(path);
        part = spool_collect(&source, &cause);
        if (part)
            part->never_pooled = gathering->series != NULL;
        ok = !part || !source.running || ACQUIRE(spool->ended) ||
             profile_warn(gathering->sum, "still_running", 1,
                          "process still running, counted up to now; first: %s",
                          profile_text(part, part->processes.items[0].name));
        region_release((void *)spool, source.size_bytes);
    } else {
        error_format(&cause, "%s", strerror(errno));
    }
    if (!part)
        ok = profile_warn(gathering->sum, "spool_unreadable", 1, "process left out: %s: %s", path,
                          cause.message);
    else if (part->nodes.count || part->warnings.count || part->has_memory)
        ok &= profile_absorb(&gathering->process, part, true, error);
    else
        profile_free(part);
    return ok || error_memory(error);
}

Profile *group_snapshot(const char *folder, const Death *death, SnapshotSeries *series,
                        Error *error) {
    Listing listing;
    FunctionNames functions = {0};
    Gathering gathering = {.death = death,
                           .functions = series ? &series->functions : &functions,
                           .series = series,
                           .sum = profile_new()};
    if (gathering.sum)
        gathering.sum->never_pooled = series != NULL;
    bool ok = (group_list(folder, "*-*.spool", &listing) ||
               error_errno(error, "cannot read %s", folder)) &&
              (gathering.sum || error_memory(error));
    for (size_t i = 0; ok && i < listing.paths.count; i++) {
        const char *path = listing.paths.items[i];
        const char *next = i + 1 < listing.paths.count ? listing.paths.items[i + 1] : NULL;
        bool continued = same_process(path, next);
        ok = spool_add(&gathering, path, continued ? next : NULL, error);
        if (gathering.process && !(ok && continued)) {
            ok = profile_absorb(&gathering.sum, gathering.process, false, error) && ok;
            gathering.process = NULL;
        }
    }
    ok = ok && (notes_collect(folder, gathering.sum) || error_memory(error));
    function_names_free(&functions);
    listing_free(&listing);
    if (ok)
        return gathering.sum;
    profile_free(gathering.sum);
    return NULL;
}

Profile *group_collect(const char *folder, const Death *death, Error *error) {
    return group_snapshot(folder, death, NULL, error);
}

static bool spool_is_recording(const char *path) {
    Spool header;
    return region_is_held(path) && !(header_read(path, &header) && header.ended);
}

void group_drop_ended(const char *folder) {
    Listing listing;
    group_list(folder, "*.spool", &listing);
    VEC_EACH (path, &listing.paths)
        if (!spool_is_recording(*path))
            unlink(*path);
    listing_free(&listing);
}

bool group_is_recording(const char *folder) {
    bool recording = false;
    Listing listing;
    group_list(folder, "*.spool", &listing);
    VEC_EACH (path, &listing.paths)
        recording |= spool_is_recording(*path);
    listing_free(&listing);
    return recording;
}
