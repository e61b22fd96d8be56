/* Finding a job's folders from a process id, and reading them. */
#include "cli/live/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/decimal.h"
#include "cli/os/inspect.h"
#include "collect/sampling/sampling.h"
#include "model/merge.h"
#include "source/variables.h"

enum { MOST_GENERATIONS = 1000 }; /* a reused id could close a circle */

/* Adds the folder if it is this user's, and its job is running. False when memory runs out. */
static bool group_add(Job *job, const char *folder) {
    struct stat status;
    if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return true;
    JobGroup group = {.leader = group_leader(folder)};
    if (!group.leader.pid)
        return true;
    VEC_EACH (known, &job->groups)
        if (strcmp(strrchr(known->folder, '/'), strrchr(folder, '/')) == 0)
            return true;
    char *real = realpath(folder, NULL);
    group.folder = arena_printf(&job->arena, "%s", real ? real : folder);
    free(real);
    group.command = inspect_command(group.leader.pid, &job->arena);
    group.command = group.command ? group.command : "";
    return group.folder && vec_push(&job->groups, group);
}

static bool home_search(Job *job, const char *home) {
    char pattern[32];
    snprintf(pattern, sizeof pattern, "scopetab-%u-*", (unsigned)geteuid());
    Listing listing;
    folder_list(home, pattern, &listing);
    bool ok = true;
    VEC_EACH (folder, &listing.paths)
        ok = ok && group_add(job, *folder);
    listing_free(&listing);
    return ok;
}

static const char *our_home(void) {
    return groups_home_for(getenv("SCOPETAB_SPOOL_DIR"), getenv("TMPDIR"));
}

static int leader_compare(const void *a, const void *b) {
    return COMPARE(((const JobGroup *)a)->leader.pid, ((const JobGroup *)b)->leader.pid);
}

bool job_find_all(Job *job, Error *error) {
    *job = (Job){0};
    bool ok = home_search(job, our_home());
    vec_sort(&job->groups, leader_compare);
    return ok || error_memory(error);
}

/* The process's own environment may put recordings elsewhere than ours does. */
static bool home_of_process_search(Job *job, int64_t pid) {
    const char *home = groups_home_for(inspect_variable(pid, "SCOPETAB_SPOOL_DIR", &job->arena),
                                       inspect_variable(pid, "TMPDIR", &job->arena));
    if (*home != '/')
        home = arena_printf(&job->arena, "/proc/%" PRId64 "/cwd/%s", pid, home);
    return home && home_search(job, home);
}

static bool is_descendant(int64_t pid, int64_t ancestor) {
    for (int generation = 0; pid > 0 && pid != ancestor && generation < MOST_GENERATIONS;
         generation++)
        os_process_find(pid, &pid);
    return pid == ancestor;
}

/* A process under `run` is no member, but its environment names the folder. That still holds when
 * its parent has gone. */
static const JobGroup *group_of(Job *job, ProcessIdentity process) {
    VEC_EACH (group, &job->groups)
        if (group_has_member(group->folder, process))
            return group;
    const char *folder = inspect_variable(process.pid, RUN_VARIABLE, &job->arena);
    VEC_EACH (group, &job->groups)
        if (folder && strcmp(group->folder, folder) == 0)
            return group;
    return NULL;
}

/* Of all the groups that were found, keeps the nearest at or above the process, or else those
 * below. */
static bool groups_choose(Job *job, int64_t pid) {
    int64_t parent, at = pid;
    for (int generation = 0; at > 0 && generation < MOST_GENERATIONS; generation++, at = parent) {
        ProcessIdentity process = os_process_find(at, &parent);
        if (!home_of_process_search(job, at))
            return false;
        const JobGroup *group = group_of(job, process);
        if (group) {
            job->groups.items[0] = *group;
            job->groups.count = 1;
            return true;
        }
    }
    size_t kept = 0;
    VEC_EACH (group, &job->groups)
        if (is_descendant(group->leader.pid, pid))
            job->groups.items[kept++] = *group;
    job->groups.count = kept;
    return true;
}

static int64_t pid_parse(const char *text) {
    int64_t pid;
    const char *rest = decimal_parse(text, 0, &pid);
    return rest && !*rest && pid <= INT32_MAX ? pid : 0;
}

bool job_pid_check(const char *text, Error *error) {
    return pid_parse(text) || error_set(error, "'%.100s' is not a process id", text);
}

bool job_find(Job *job, const char *pid_text, Error *error) {
    int64_t parent, pid = pid_parse(pid_text);
    if (!job_find_all(job, error))
        return false;
    if (!os_process_find(pid, &parent).born)
        return error_set(error,
                         "there is no process %" PRId64 ": if it was a job, it has ended, and its "
                         "profile is where -o or SCOPETAB_OUTPUT put it",
                         pid);
    if (!groups_choose(job, pid))
        return error_memory(error);
    if (job->groups.count)
        return true;
    if (!inspect_is_ours(pid))
        return error_set(
            error, "process %" PRId64 " is another user's, and only its owner can read a job", pid);
    return error_set(error,
                     "process %" PRId64
                     " is not being recorded: start it with `scopetab run`, or with "
                     "SCOPETAB_OUTPUT=FILE if it links libscopetab",
                     pid);
}

void job_free(Job *job) {
    vec_free(&job->groups);
    arena_free(&job->arena);
}

bool job_is_running(const Job *job) {
    VEC_EACH (group, &job->groups)
        if (group_leader(group->folder).pid)
            return true;
    return false;
}

/* With nothing but spools that cannot be read, an empty table would pass for an idle job. */
static bool release_check(const Profile *profile, Error *error) {
    return profile->processes.count || !profile_has_warning(profile, "spool_unreadable") ||
           error_set(error,
                     "cannot read the job's recording: it is from another version of scopetab "
                     "(this is " SCOPETAB_VERSION "), or damaged; use the version that started it");
}

/* A group that ends while it is read may have lost some of its spools already, so it is left out.
 */
static bool group_read(const JobGroup *group, SnapshotSeries *series, Profile **sum, Error *error) {
    Profile *part = group_snapshot(group->folder, NULL, series, error);
    if (part)
        sampling_recover(group->folder, part);
    bool running = group_leader(group->folder).pid != 0;
    bool ok = !running || (part && release_check(part, error));
    if (ok && running && !*sum) {
        *sum = part;
        return true;
    }
    ok = ok && (!running || profile_merge(*sum, part, error));
    profile_free(part);
    return ok;
}

Profile *job_snapshot(const Job *job, SnapshotSeries *series, Error *error) {
    Profile *sum = NULL;
    bool ok = true;
    VEC_EACH (group, &job->groups)
        ok = ok && group_read(group, series, &sum, error);
    if (ok && !sum)
        error_format(error, "the job has ended");
    if (ok)
        return sum;
    profile_free(sum);
    return NULL;
}
