/* Where groups live, and who is in one. */
#include "session/group.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os_file.h"
#include "base/os_quiet.h"
#include "base/os_region.h"
#include "model/sctab.h"

/* Memory-backed storage first: writeback to a disk, or worse to NFS, would stall the program. */
static const char *groups_home(void) {
    const char *chosen = secure_getenv("SCOPETAB_SPOOL_DIR");
    if (chosen && *chosen)
        return chosen;
    const char *places[] = {"/dev/shm", secure_getenv("TMPDIR")};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i] && access(places[i], W_OK | X_OK) == 0)
            return places[i];
    return "/tmp";
}

static bool home_refused(int cause, Error *error) {
    return error_set(error, "cannot record in %s: %s (SCOPETAB_SPOOL_DIR names another folder)",
                     groups_home(), strerror(cause));
}

static bool small_file_write(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    QuietWrites quiet = quiet_writes_begin();
    bool ok = file && fputs(text, file) != EOF;
    ok = file && fclose(file) == 0 && ok;
    quiet_writes_end(&quiet);
    return ok;
}

static void member_path(char path[SPOOL_PATH_BYTES], const Group *group) {
    ProcessIdentity self = os_identity();
    snprintf(path, SPOOL_PATH_BYTES, "%s/%" PRIu64 "-%" PRId64 ".member", group->folder, self.born,
             self.pid);
}

static bool member_add(const Group *group) {
    char path[SPOOL_PATH_BYTES];
    member_path(path, group);
    return small_file_write(path, "");
}

typedef struct Members {
    bool self, others, older;
} Members;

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
        members.self |= member.pid == self.pid;
        members.others |= member.pid != self.pid;
        members.older |=
            member.born < self.born || (member.born == self.born && member.pid < self.pid);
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

/* An earlier run's spools must neither join this run's figures nor be lost. */
static bool leftovers_set_aside(const Group *group) {
    Members members = members_alive(group->folder);
    if (members.self || members.others || !spools_count(group->folder))
        return false;
    char aside[SPOOL_PATH_BYTES];
    snprintf(aside, sizeof aside, "%s-%" PRIx64, group->folder, clock_raw_ns());
    if (rename(group->folder, aside) != 0)
        return false;
    fprintf(stderr,
            "scopetab: an earlier run did not finish its profile; `scopetab recover %s` does\n",
            aside);
    return true;
}

static bool folder_name(Group *group, uint64_t id) {
    char *home = realpath(groups_home(), NULL);
    if (!home)
        return false;
    int length = snprintf(group->folder, sizeof group->folder, "%s/scopetab-%u-%016" PRIx64, home,
                          (unsigned)geteuid(), id);
    free(home);
    errno = ENAMETOOLONG;
    return (size_t)length < sizeof group->folder;
}

bool group_join(Group *group, const char *output, bool alone, Error *error) {
    *group = (Group){.output = output ? strdup(output) : NULL};
    uint64_t id = alone || !output ? hash_numbers((uint64_t)getpid(), clock_raw_ns())
                                   : hash_bytes(output, strlen(output));
    int lock = (!output || group->output) && folder_name(group, id)
                   ? folder_lock(group->folder, true)
                   : -1;
    if (lock >= 0 && leftovers_set_aside(group)) {
        folder_unlock(lock);
        lock = folder_lock(group->folder, true);
    }
    char note[SPOOL_PATH_BYTES];
    snprintf(note, sizeof note, "%s/output", group->folder);
    bool ok = lock >= 0 && (!output || small_file_write(note, output)) && member_add(group);
    if (!ok) {
        home_refused(errno, error);
        if (lock >= 0 && !spools_count(group->folder) && !members_alive(group->folder).others)
            folder_remove(group->folder);
        group_forget(group);
    }
    folder_unlock(lock);
    return ok;
}

bool group_check_room(const Group *group, Error *error) {
    enum { LEAST_BYTES = 128 << 10 };
    char path[SPOOL_PATH_BYTES];
    snprintf(path, sizeof path, "%s/trial", group->folder);
    size_t size_bytes = LEAST_BYTES;
    void *region = region_reserve(path, &size_bytes);
    int cause = region ? ENOSPC : errno;
    bool ok = region && size_bytes == LEAST_BYTES && region_commit(region, path, 0, size_bytes);
    if (region)
        region_release(region, size_bytes);
    unlink(path);
    return ok || home_refused(cause, error);
}

bool group_join_forked(const Group *group) {
    int lock = folder_lock(group->folder, false);
    bool ok = lock >= 0 && member_add(group);
    folder_unlock(lock);
    return ok;
}

void group_forget(Group *group) {
    free(group->output);
    *group = (Group){0};
}

static bool group_write(const Group *group, Error *error) {
    Profile *profile = group_collect(group->folder, NULL, error);
    bool ok = profile && profile_save(profile, group->output, error);
    profile_free(profile);
    return ok ||
           error_set(error, "%s; nothing is lost: `scopetab recover -o FILE %s` saves it elsewhere",
                     error->message, group->folder);
}

static bool member_remove(Group *group, bool write, Error *error) {
    int lock = folder_lock(group->folder, false);
    Members members = members_alive(group->folder);
    bool ok = !write || members.older || group_write(group, error);
    char path[SPOOL_PATH_BYTES];
    member_path(path, group);
    unlink(path);
    if (ok && !members.others)
        folder_remove(group->folder);
    folder_unlock(lock);
    group_forget(group);
    return ok;
}

bool group_leave(Group *group, Error *error) {
    return member_remove(group, true, error);
}

void group_abandon(Group *group) {
    member_remove(group, false, NULL);
}

bool group_is_alive(const char *folder) {
    return members_alive(folder).others || group_is_recording(folder);
}

bool group_is_folder(const char *path) {
    char *real = realpath(path, NULL);
    int lock = real && fnmatch("scopetab-[0-9]*-????????????????*", strrchr(real, '/') + 1, 0) == 0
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
