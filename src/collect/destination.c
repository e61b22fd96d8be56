/* Ranks from launchers' variables, and output names that no two ranks share. */
#include "collect/destination.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/folder.h"
#include "base/os/process.h"
#include "base/os/users_stderr.h"

/* Innermost launcher first: torchrun runs under mpirun or srun, and mpirun inside a Slurm job,
 * where Slurm's own variables number only mpirun's daemons. So Slurm comes after all of these. */
static const struct {
    const char *rank, *size;
    bool needs_size; /* the rank's variable is also set where nothing was launched */
} launchers[] = {
    {"RANK", "WORLD_SIZE", true},
    {"HOROVOD_RANK", "HOROVOD_SIZE", true},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", false},
    {"PMI_RANK", "PMI_SIZE", false},
    {"PMI_ID", "PMI_SIZE", false}, /* Hydra, when its ranks connect to a port */
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", false},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", false},
    {"PMIX_RANK", "PMIX_SIZE", false},
    {"PALS_RANKID", "PALS_SIZE", false},
    {"ALPS_APP_PE", NULL, false},
};

static int32_t variable_number(const char *name) {
    const char *text = name ? getenv(name) : NULL;
    char *end = NULL;
    long long number = text && *text ? strtoll(text, &end, 10) : -1;
    return end && !*end && number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

static const Rank no_rank = {-1, 1};

/* Slurm also sets SLURM_PROCID=0 in a batch script and in an interactive shell. Those are no ranks:
 * they may run one program after another, and each needs a file of its own. */
static Rank slurm_rank(void) {
    int32_t number = variable_number("SLURM_PROCID");
    int32_t step_tasks = variable_number("SLURM_STEP_NUM_TASKS");
    bool in_step = step_tasks >= 0 || variable_number("SLURM_STEP_ID") >= 0;
    bool interactive = step_tasks <= 1 && getenv("SLURM_PTY_PORT");
    if (number < 0 || (number == 0 && (!in_step || interactive)))
        return no_rank;
    return (Rank){number, step_tasks >= 0 ? step_tasks : variable_number("SLURM_NTASKS")};
}

Rank rank_find(void) {
    Rank slurm = slurm_rank();
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        Rank rank = {variable_number(launchers[i].rank), variable_number(launchers[i].size)};
        if (rank.number < 0 || (rank.count < 0 && launchers[i].needs_size))
            continue;
        /* srun --mpi=pmix sets PMIX_RANK too, and only Slurm's variables give the size. */
        bool is_sruns = rank.count < 0 && rank.number == slurm.number &&
                        strcmp(launchers[i].rank, "PMIX_RANK") == 0;
        return is_sruns ? slurm : rank;
    }
    return slurm;
}

char *destination_variant(const char *path, const char *prefix, int64_t number) {
    const char *dot = strrchr(path, '.');
    bool known = dot && (strcmp(dot, ".sctab") == 0 || strcmp(dot, ".html") == 0);
    size_t stem = known ? (size_t)(dot - path) : strlen(path);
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
    char *path;
    return asprintf(&path, "%srank-%d.sctab", stem, (int)number) < 0 ? NULL : path;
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
    /* The tasks of a Slurm array all count their ranks from 0. */
    int32_t task = variable_number("SLURM_ARRAY_TASK_ID");
    char *stem, prefix[32] = "";
    if (task >= 0)
        snprintf(prefix, sizeof prefix, "task-%d.", (int)task);
    if (asprintf(&stem, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", prefix) < 0)
        return NULL;
    char *stale = rank.number == 0 && rank.count > 0 ? rank_file(stem, rank.count) : NULL;
    if (stale && access(stale, F_OK) == 0)
        users_stderr_say(
            "%s is from a run with more ranks, and a report on the folder will include it", stale);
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
