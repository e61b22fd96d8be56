/* Ranks from launchers' variables, and output names that no two ranks share. */
#include "session/destination.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os_file.h"
#include "base/os_folder.h"
#include "base/os_process.h"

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
            return (Rank){number, size != 1};
    }
    return (Rank){-1, false};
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

static char *path_absolute(const char *path) {
    char *here = *path == '/' ? NULL : getcwd(NULL, 0), *whole;
    int length = asprintf(&whole, "%s%s%s", here ? here : "", here ? "/" : "", path);
    free(here);
    return length < 0 ? NULL : whole;
}

static char *file_in_folder(const char *folder, Rank rank) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char host[72], *path;
    os_host_name(host, sizeof host);
    int length = rank.number >= 0
                     ? asprintf(&path, "%s%srank-%d.sctab", folder, slash, (int)rank.number)
                     : asprintf(&path, "%s%s%s-%d.sctab", folder, slash, host, (int)getpid());
    return length < 0 ? NULL : path;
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
        path = folder                        ? file_in_folder(given, rank)
               : rank.one_of_many && !device ? destination_variant(given, "rank-", rank.number)
                                             : strdup(given);
    free(given);
    if (path ? output_check(path, error) : error_memory(error))
        return path;
    free(path);
    return NULL;
}
