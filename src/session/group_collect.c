/* Reading all the spools in a group's folder. */
#include <errno.h>
#include <string.h>

#include "base/os_region.h"
#include "model/merge.h"
#include "session/collect.h"
#include "session/group.h"

/* False if the file cannot be mapped. A spool is `unfinished` if its process was killed while
 * making it, and so had recorded nothing. */
static bool spool_map(const char *path, SpoolSource *source, bool *unfinished) {
    *source = (SpoolSource){0};
    source->bytes = region_open(path, &source->size_bytes);
    const Spool *spool = source->bytes;
    bool whole = spool && source->size_bytes >= sizeof *spool;
    *unfinished = whole ? !ACQUIRE(spool->magic) && !spool->nodes
                        : !spool && (errno == EINVAL || errno == ENOENT);
    source->running = whole && !*unfinished && os_is_alive(spool->identity);
    return spool != NULL;
}

static void spool_unmap(const SpoolSource *source) {
    if (source->bytes)
        region_release((void *)source->bytes, source->size_bytes);
}

/* Spools are listed oldest first. One whose process has a later spool ended with an exec. */
static const char *successor_find(const Listing *listing, const char *const *path) {
    for (const char *const *later = path + 1; later < listing->paths.items + listing->paths.count;
         later++)
        if (strcmp(strrchr(*later, '-'), strrchr(*path, '-')) == 0)
            return *later;
    return NULL;
}

static bool ended_by_exec(const Listing *listing, const char *const *path, const Spool *spool,
                          ClockPair *when) {
    const char *successor = successor_find(listing, path);
    SpoolSource next = {0};
    bool unfinished = true;
    bool found = successor && spool_map(successor, &next, &unfinished) && !unfinished &&
                 next.size_bytes >= sizeof *spool &&
                 ((const Spool *)next.bytes)->identity.born == spool->identity.born;
    if (found)
        *when = ((const Spool *)next.bytes)->start;
    spool_unmap(&next);
    return found;
}

static bool spool_add(Profile **sum, const Listing *listing, const char *const *path,
                      const Death *death, FunctionNames *functions, Error *error) {
    SpoolSource source;
    bool unfinished, mapped = spool_map(*path, &source, &unfinished);
    const Spool *spool = source.bytes;
    Error cause;
    ClockPair exec_time;
    if (!mapped)
        error_format(&cause, "%s", strerror(errno));
    if (mapped && source.size_bytes >= sizeof *spool && !ACQUIRE(spool->ended)) {
        bool replaced = ended_by_exec(listing, path, spool, &exec_time);
        source.running &= !replaced;
        source.death = replaced                                     ? &exec_time
                       : death && death->pid == spool->identity.pid ? &death->time
                                                                    : NULL;
    }
    source.functions = functions;
    Profile *part = mapped && !unfinished ? spool_collect(&source, &cause) : NULL;
    bool ok = !part || !source.running || ACQUIRE(spool->ended) ||
              profile_warn(part, "still_running", 1,
                           "process still running, counted up to now; first: %s",
                           profile_text(part, part->processes.items[0].name));
    spool_unmap(&source);
    if (part && !(*sum)->processes.count && !(*sum)->warnings.count) {
        profile_free(*sum);
        *sum = part;
        return ok || error_memory(error);
    }
    if (part)
        ok = ok && profile_merge(*sum, part, error);
    else if (!unfinished)
        ok = profile_warn(*sum, "spool_unreadable", 1, "process left out: %s: %s", *path,
                          cause.message);
    profile_free(part);
    return ok || error_memory(error);
}

Profile *group_collect(const char *folder, const Death *death, Error *error) {
    Listing listing;
    bool ok =
        folder_list(folder, "*-*.spool", &listing) || error_errno(error, "cannot read %s", folder);
    Profile *sum = profile_new();
    ok = ok && (sum || error_memory(error));
    FunctionNames functions = {0};
    VEC_EACH (path, &listing.paths)
        ok = ok && spool_add(&sum, &listing, path, death, &functions, error);
    function_names_free(&functions);
    listing_free(&listing);
    if (ok)
        return sum;
    profile_free(sum);
    return NULL;
}

bool group_is_recording(const char *folder) {
    bool alive = false;
    Listing listing;
    folder_list(folder, "*.spool", &listing);
    VEC_EACH (path, &listing.paths) {
        SpoolSource source;
        bool unfinished;
        spool_map(*path, &source, &unfinished);
        alive |= source.running && !ACQUIRE(((const Spool *)source.bytes)->ended);
        spool_unmap(&source);
    }
    listing_free(&listing);
    return alive;
}
