/* Merging 1,000 rank profiles of 2,000 call paths, against reading each of them once. */
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <scopetab/device.h>

#include "base/os/folder.h"
#include "model/file/sctab.h"

enum { RANKS = 1000, PATHS = 2000, CALLS = 40, ROUNDS = 3 };

static Error error;

static void check(bool ok) {
    if (!ok) {
        fprintf(stderr, "failed: %s\n", error.message);
        exit(1);
    }
}

static uint32_t random_next(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}

/* Every rank has the same paths, each with a name of its own, which is the worst case. */
static void rank_write(const char *path, int rank) {
    Profile *profile = profile_new();
    check(profile);
    Process process = {.pid = rank, .rank = rank, .life = {0, 1000000000}};
    check(profile_add_process(profile, process) == 0 &&
          vec_push(&profile->sessions, process.life) &&
          profile_add_thread(profile, 0, rank, NAME_EMPTY) == 0);
    uint64_t seed = (uint64_t)rank;
    for (NodeId i = 0; i < PATHS; i++) {
        char name[48];
        snprintf(name, sizeof name, "solver::stage_%u", i);
        NodeKey key = {
            .parent = i / 8, .name = names_intern_text(&profile->names, name), .kind = NODE_SCOPE};
        NodeId id = profile_node(profile, key);
        check(id != NODE_NONE);
        for (int call = 0; call < CALLS; call++) {
            int64_t total_ns = 10000 + random_next(&seed) % 10000;
            check(node_add_call(&profile->nodes.items[id], total_ns, total_ns / 2));
        }
    }
    FILE *out = fopen(path, "w");
    check(out && profile_encode(profile, out, &error) && fclose(out) == 0);
    profile_free(profile);
}

static double read_all_s(char paths[RANKS][128]) {
    uint64_t start_ns = sctab_now_ns();
    for (int rank = 0; rank < RANKS; rank++) {
        Profile *profile = profile_load(paths[rank], false, &error);
        check(profile);
        profile_free(profile);
    }
    return (double)(sctab_now_ns() - start_ns) / 1e9;
}

static double merge_s(const char *command, const char *folder, const char *output,
                      struct rusage *usage) {
    uint64_t start_ns = sctab_now_ns();
    pid_t child = fork();
    if (!child) {
        execl(command, command, "merge", "-o", output, folder, (char *)NULL);
        _exit(127);
    }
    int status;
    check(wait4(child, &status, 0, usage) == child && status == 0);
    return (double)(sctab_now_ns() - start_ns) / 1e9;
}

static double file_mb(const char *path) {
    struct stat status;
    check(stat(path, &status) == 0);
    return (double)status.st_size / 1e6;
}

int main(int argc, char **argv) {
    static char paths[RANKS][128];
    char folder[] = "ranks-XXXXXX";
    const char *output = "ranks-merged.sctab";
    check(argc == 2 && mkdtemp(folder));
    double total_mb = 0, best_read_s = 1e9, best_merge_s = 1e9;
    for (int rank = 0; rank < RANKS; rank++) {
        snprintf(paths[rank], sizeof paths[rank], "%s/rank-%d.sctab", folder, rank);
        rank_write(paths[rank], rank);
        total_mb += file_mb(paths[rank]);
    }
    struct rusage usage;
    for (int round = 0; round < ROUNDS; round++) {
        double read_s = read_all_s(paths), merged_s = merge_s(argv[1], folder, output, &usage);
        best_read_s = read_s < best_read_s ? read_s : best_read_s;
        best_merge_s = merged_s < best_merge_s ? merged_s : best_merge_s;
    }
    printf(
        "Merging %d ranks of %d paths: %.2f s, %.2fx the %.2f s of loading each once (target: 3x)\n"
        "  peak memory %.0f MB for %.0f MB of profiles; the result takes %.0f MB\n",
        RANKS, PATHS, best_merge_s, best_merge_s / best_read_s, best_read_s,
        (double)usage.ru_maxrss * 1024 / 1e6, total_mb, file_mb(output));
    unlink(output);
    folder_remove(folder);
    return 0;
}
