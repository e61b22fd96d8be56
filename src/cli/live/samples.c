/* The request, and the wait for a new file of samples. */
#include "cli/live/samples.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "collect/sampling/sampling.h"

#define PATIENCE_NS 250000000

/* Changes whenever the file is replaced; 0 if there is none. */
static uint64_t checkpoint_stamp(const JobGroup *group) {
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/" SAMPLES_CHECKPOINT_FILE, group->folder);
    return stat(path, &status) == 0
               ? hash_numbers(status.st_ino, (uint64_t)status.st_mtim.tv_nsec) | 1
               : 0;
}

static bool request_make(const JobGroup *group) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/samples" SAMPLES_REQUEST_EXTENSION, group->folder);
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd >= 0 && close(fd) == 0;
}

void job_refresh_samples(const Job *job) {
    uint64_t *stamps = calloc(job->groups.count + 1, sizeof *stamps);
    for (size_t i = 0; stamps && i < job->groups.count; i++) {
        uint64_t stamp = checkpoint_stamp(&job->groups.items[i]);
        stamps[i] = stamp && request_make(&job->groups.items[i]) ? stamp : 0;
    }
    uint64_t deadline_ns = clock_raw_ns() + PATIENCE_NS;
    for (size_t i = 0; stamps && i < job->groups.count; i++)
        while (stamps[i] && checkpoint_stamp(&job->groups.items[i]) == stamps[i] &&
               clock_raw_ns() < deadline_ns)
            usleep(1000);
    free(stamps);
}
