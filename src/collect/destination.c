/* Ranks from launchers' variables, and output names that no two ranks share. */
#include "collect/destination.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/folder.h"
#include "base/os/process.h"

/* Innermost launcher first: torchrun runs under mpirun or srun, and mpirun inside a Slurm job. */
static const struct {
    const char *rank, *size;
    bool needs_size; /* the rank's variable is also set where nothing was launched */
} launchers[] = {
    {"RANK", "WORLD_SIZE", true},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", false},
    {"PMI_RANK", "PMI_SIZE", false},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true},
    {"PMIX_RANK", "PMIX_SIZE", false},
    {"PALS_RANKID", "PALS_SIZE", false},
    {"SLURM_PROCID", "SLURM_NTASKS", false},
};

static int32_t variable_number(const char *name) {
    const char *text = getenv(name);
    char *end = NULL;
    long long number = text && *text ? strtoll(text, &end, 10) : -1;
    return end && !*end && number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

Rank rank_find(void) {
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        int32_t number = variable_number(launchers[i].rank),
                size = variable_number(launchers[i].size);
        if (number >= 0 && (size >= 0 || !launchers[i].needs_size))
            return (Rank){number, size};
    }
    return (Rank){-1, 1};
}

char *destination_variant(const char *path, const char *prefix, int64_t number) {
    static const char extension[] = ".sctab";
    size_t length = strlen(path), stem = length;
    if (length >= sizeof extension && strcmp(path + length + 1 - sizeof extension, extension) == 0)
        stem -= sizeof extension - 1;
    char *variant;
    return asprintf(&variant, "%.*s.%s%lld%s", (int)stem, path, prefix, (long long)number,
                    path + stem) < 0
               ? NULL
               : variant;
}

char *destination_unused(const char *wanted, const char *prefix) {
    char *path = strdup(wanted);
    for (int number = 1; path && access(path, F_OK) == 0; number++) {
        free(path);
        path = destination_variant(wanted, prefix, number);
    }
    return path;
}

static char *path_absolute(const char *path) {
    char *here = *path == '/' ? NULL : getcwd(NULL, 0), *whole;
    int length = asprintf(&whole, "%s%s%s", here ? here : "", here ? "/" : "", path);
    free(here);
    return length < 0 ? NULL : whole;
}

static char *rank_file(const char *stem, int32_t number) {
    /* The tasks of a Slurm array all count their ranks from 0. */
    int32_t task = variable_number("SLURM_ARRAY_TASK_ID");
    char *path, prefix[32] = "";
    if (task >= 0)
        snprintf(prefix, sizeof prefix, "task-%d.", (int)task);
    return asprintf(&path, "%s%srank-%d.sctab", stem, prefix, (int)number) < 0 ? NULL : path;
}

static char *process_file(const char *stem) {
    char host[72], *first;
    os_host_name(host, sizeof host);
    if (asprintf(&first, "%s%s-%d.sctab", stem, host, (int)getpid()) < 0)
        return NULL;
    char *path = destination_unused(first, "");
    free(first);
    return path;
}

static char *file_in_folder(const char *folder, Rank rank) {
    char *stem;
    if (asprintf(&stem, "%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/") < 0)
        return NULL;
    char *stale = rank.number == 0 && rank.count > 0 ? rank_file(stem, rank.count) : NULL;
    if (stale && access(stale, F_OK) == 0)
        fprintf(stderr,
                "scopetab: %s is from a run with more ranks, and a report on the folder will "
                "include it\n",
                stale);
    char *path = rank.number >= 0 ? rank_file(stem, rank.number) : process_file(stem);
    free(stale);
    free(stem);
    return path;
}

char *destination_find(const char *output, Rank rank, Error *error) {
    if (!*output || strcmp(output, "-") == 0) {
        error_format(error, "the output must be a file or a folder, not '%s'", output);
        return NULL;
    }
    struct stat status;
    bool exists = stat(output, &status) == 0;
    bool folder = exists ? S_ISDIR(status.st_mode) : output[strlen(output) - 1] == '/';
    if (folder && !folder_make(output)) {
        error_format_errno(error, "cannot make the folder %s", output);
        return NULL;
    }
    bool device = exists && !S_ISREG(status.st_mode);
    char *given = path_absolute(output), *path = NULL;
    if (given)
        path = folder                       ? file_in_folder(given, rank)
               : rank.count != 1 && !device ? destination_variant(given, "rank-", rank.number)
                                            : strdup(given);
    free(given);
    if (path ? output_check(path, error) : error_memory(error))
        return path;
    free(path);
    return NULL;
}
