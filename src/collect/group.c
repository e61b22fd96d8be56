/* Where groups live, and who is in one. */
#include "collect/group.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os/file.h"
#include "base/os/quiet.h"
#include "base/os/region.h"
#include "base/os/users_stderr.h"
#include "collect/destination.h"
#include "model/file/sctab.h"

/* Memory-backed storage first: writeback to a disk, or worse to NFS, would stall the program. */
const char *groups_home_for(const char *chosen, const char *temporary) {
    if (chosen && *chosen)
        return chosen;
    const char *places[] = {"/dev/shm", temporary};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i] && access(places[i], W_OK | X_OK) == 0)
            return places[i];
    return "/tmp";
}

static const char *groups_home(void) {
    return groups_home_for(secure_getenv("SCOPETAB_SPOOL_DIR"), secure_getenv("TMPDIR"));
}

static bool home_refused(int cause, Error *error) {
    return error_set(error, "cannot record in %s: %s (SCOPETAB_SPOOL_DIR names another folder)",
                     groups_home(), strerror(cause));
}

static bool small_file_write(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    QuietWrites quiet = quiet_writes_begin();
    if (file)
        fchmod(fileno(file), 0600); /* others may pass through a folder that has guests */
    bool ok = file && fputs(text, file) != EOF;
    ok = file && fclose(file) == 0 && ok;
    quiet_writes_end(&quiet);
    return ok;
}

static void member_path(char path[SPOOL_PATH_BYTES], const char *folder, ProcessIdentity member) {
    snprintf(path, SPOOL_PATH_BYTES, "%s/%" PRIu64 "-%" PRId64 ".member", folder, member.born,
             member.pid);
}

static bool member_add(const SpoolGroup *group) {
    char path[SPOOL_PATH_BYTES];
    member_path(path, group->folder, os_identity());
    return small_file_write(path, "");
}

/* Which kinds of living member a group has, seen from this process. */
typedef struct Members {
    bool others, older;
    bool ancestor; /* or this process itself, before an exec */
    ProcessIdentity oldest;
} Members;

static bool is_older(ProcessIdentity a, ProcessIdentity b) {
    return a.born < b.born || (a.born == b.born && a.pid < b.pid);
}

static Members members_alive(const char *folder) {
    Members members = {0};
    ProcessIdentity self = os_identity();
    Listing listing;
    folder_list(folder, "*-*.member", &listing);
    VEC_EACH (path, &listing.paths) {
        char *dash;
        ProcessIdentity member = {.born = strtoull(strrchr(*path, '/') + 1, &dash, 10)};
        member.pid = strtoll(dash + 1, NULL, 10);
        if (!os_is_alive(member))
            continue;
        members.ancestor = members.ancestor || os_is_self_or_ancestor(member);
        members.others |= member.pid != self.pid;
        members.older |= is_older(member, self);
        if (!members.oldest.pid || is_older(member, members.oldest))
            members.oldest = member;
    }
    listing_free(&listing);
    return members;
}

static size_t spools_count(const char *folder) {
    Listing listing;
    folder_list(folder, "*.spool", &listing);
    size_t count = listing.paths.count;
    listing_free(&listing);
    return count;
}

static bool folder_choose(SpoolGroup *group, const char *folder) {
    errno = ENAMETOOLONG;
    return (size_t)snprintf(group->folder, sizeof group->folder, "%s", folder) <
           sizeof group->folder;
}

static bool output_note(const SpoolGroup *group) {
    char path[SPOOL_PATH_BYTES];
    snprintf(path, sizeof path, "%s/output", group->folder);
    return !group->output || small_file_write(path, group->output);
}

/* Joins the folder if it is an ancestor's, for the same output. A folder that a crashed run has
 * left is not joined: it is removed if it has no spools, and otherwise kept for `scopetab recover`.
 */
static bool folder_consider(SpoolGroup *group, const char *folder) {
    int lock = folder_lock(folder, false);
    char *meant = lock < 0 ? NULL : group_output(folder);
    Members members = members_alive(folder);
    bool same = meant && strcmp(meant, group->output) == 0;
    bool joined = same && members.ancestor && folder_choose(group, folder) && member_add(group);
    if (meant && !members.ancestor && !members.others && !spools_count(folder))
        folder_remove(folder);
    else if (same && !members.ancestor && !group_is_alive(folder))
        users_stderr_say("an earlier run did not finish its profile; `scopetab recover %s` does",
                         folder);
    free(meant);
    folder_unlock(lock);
    return joined;
}

static bool ancestors_join(SpoolGroup *group, const char *home, const char *stem) {
    char pattern[80];
    snprintf(pattern, sizeof pattern, "%s-*", stem);
    Listing listing;
    folder_list(home, pattern, &listing);
    bool joined = false;
    VEC_EACH (folder, &listing.paths)
        joined = joined || folder_consider(group, *folder);
    listing_free(&listing);
    return joined;
}

static bool group_create(SpoolGroup *group, const char *home, const char *stem) {
    char folder[2 * SPOOL_PATH_BYTES];
    snprintf(folder, sizeof folder, "%s/%s-%08x", home, stem,
             (unsigned)hash_numbers((uint64_t)getpid(), clock_raw_ns()));
    int lock = folder_choose(group, folder) ? folder_lock(group->folder, true) : -1;
    bool ok = lock >= 0 && member_add(group) && output_note(group);
    int cause = errno;
    if (!ok && lock >= 0)
        folder_remove(group->folder);
    folder_unlock(lock);
    errno = cause;
    return ok;
}

bool group_join(SpoolGroup *group, const char *output, bool alone, Error *error) {
    *group = (SpoolGroup){.output = output ? strdup(output) : NULL};
    char stem[64], *home = realpath(groups_home(), NULL);
    snprintf(stem, sizeof stem, "scopetab-%u-%08x", (unsigned)geteuid(),
             output ? (unsigned)hash_bytes(output, strlen(output)) : 0);
    bool ok = home && (!output || group->output) &&
              ((output && !alone && ancestors_join(group, home, stem)) ||
               group_create(group, home, stem));
    if (!ok) {
        home_refused(errno, error);
        group_forget(group);
    }
    free(home);
    return ok;
}

bool group_check_room(const SpoolGroup *group, Error *error) {
    enum { LEAST_BYTES = 128 << 10 };
    char path[SPOOL_PATH_BYTES];
    snprintf(path, sizeof path, "%s/trial", group->folder);
    Region region;
    if (!region_create(&region, path, LEAST_BYTES))
        return home_refused(errno, error);
    bool ok = region.size_bytes == LEAST_BYTES && region_commit(&region, path, 0, LEAST_BYTES);
    region_destroy(&region);
    unlink(path);
    return ok || home_refused(ENOSPC, error);
}

bool group_join_forked(const SpoolGroup *group) {
    int lock = folder_lock(group->folder, false);
    bool ok = lock >= 0 && member_add(group);
    folder_unlock(lock);
    return ok;
}

void group_forget(SpoolGroup *group) {
    free(group->output);
    *group = (SpoolGroup){0};
}

static bool group_write(SpoolGroup *group, Error *error) {
    char *meant = group_output(group->folder);
    Profile *profile = group_collect(group->folder, NULL, error);
    bool later = meant && strcmp(meant, group->output) != 0;
    bool ok = profile && ((later && !profile->processes.count) ||
                          profile_save(profile, later ? meant : group->output, error));
    profile_free(profile);
    free(meant);
    return ok ||
           error_set(error, "%s; nothing is lost: `scopetab recover -o FILE %s` saves it elsewhere",
                     error->message, group->folder);
}

/* The output is final once written, since a later run may write it too. Members that live on get a
 * file of their own. */
static void survivors_redirect(SpoolGroup *group) {
    group_drop_ended(group->folder);
    char *later = destination_variant(group->output, "after-", getpid());
    free(group->output);
    group->output = later;
    output_note(group);
}

static bool member_remove(SpoolGroup *group, bool write, Error *error) {
    int lock = folder_lock(group->folder, false);
    Members members = members_alive(group->folder);
    write &= !members.older;
    bool ok = !write || group_write(group, error);
    char path[SPOOL_PATH_BYTES];
    member_path(path, group->folder, os_identity());
    unlink(path);
    if (ok && !members.others)
        folder_remove(group->folder);
    else if (ok && write)
        survivors_redirect(group);
    folder_unlock(lock);
    group_forget(group);
    return ok;
}

bool group_leave(SpoolGroup *group, Error *error) {
    return member_remove(group, true, error);
}

void group_abandon(SpoolGroup *group) {
    member_remove(group, false, NULL);
}

bool group_is_alive(const char *folder) {
    return members_alive(folder).others || group_is_recording(folder);
}

ProcessIdentity group_leader(const char *folder) {
    return members_alive(folder).oldest;
}

bool group_has_member(const char *folder, ProcessIdentity process) {
    char path[SPOOL_PATH_BYTES];
    member_path(path, folder, process);
    return access(path, F_OK) == 0;
}

bool group_is_folder(const char *path) {
    char *real = realpath(path, NULL);
    int lock =
        real && fnmatch("scopetab-[0-9]*-[0-9a-f]*-[0-9a-f]*", strrchr(real, '/') + 1, 0) == 0
            ? folder_lock(real, false)
            : -1;
    folder_unlock(lock);
    free(real);
    return lock >= 0;
}

bool groups_abandoned(Listing *listing, Error *error) {
    char pattern[32];
    snprintf(pattern, sizeof pattern, "scopetab-%u-*", (unsigned)geteuid());
    if (!folder_list(groups_home(), pattern, listing))
        return error_errno(error, "cannot read %s", groups_home());
    size_t kept = 0;
    VEC_EACH (folder, &listing->paths) {
        int lock = folder_lock(*folder, false);
        if (lock >= 0 && !group_is_alive(*folder))
            listing->paths.items[kept++] = *folder;
        folder_unlock(lock);
    }
    listing->paths.count = kept;
    return true;
}

char *group_output(const char *folder) {
    char path[SPOOL_PATH_BYTES];
    snprintf(path, sizeof path, "%s/output", folder);
    size_t size_bytes;
    Error ignored;
    return file_read(path, &size_bytes, &ignored);
}
