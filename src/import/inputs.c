/* Listing folders, and finding the links among the files. */
#include "import/inputs.h"

#include <errno.h>

#include "base/hash.h"
#include "base/index.h"
#include "base/os/folder.h"
#include "base/os/input.h"
#include "base/pattern.h"
#include "import/restated.h"

/* rank-2 comes before rank-10. */
static int path_compare(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool files_add(Inputs *inputs, const Listing *listing, const char *folder) {
    FolderSurvey survey = folder_survey(listing);
    VEC_EACH (listed, &listing->paths) {
        PathFacts facts = path_facts(*listed);
        /* A link that leads nowhere is tried too, so that a lost profile is named. */
        if ((!facts.is_file && facts.exists) || file_restates_another(*listed, survey))
            continue;
        const char *path = arena_text(&inputs->arena, *listed, strlen(*listed));
        if (!path || !vec_push(&inputs->list, (Input){.path = path, .folder = folder}))
            return false;
    }
    return true;
}

static bool sorted_list(const char *folder, Listing *listing) {
    bool listed = folder_list(folder, "*", listing);
    if (!listed)
        listing->paths.count = 0;
    vec_sort(&listing->paths, path_compare);
    return listed;
}

/* JAX and TensorFlow put each run in LOG_FOLDER/plugins/profile/DATE_AND_TIME/. */
static bool xla_runs_add(Inputs *inputs, const char *trimmed, const char *folder) {
    const char *below = pattern_occurs("plugins/profile$", trimmed) ? "" : "/plugins/profile";
    const char *home = arena_printf(&inputs->arena, "%s%s", trimmed, below);
    Listing runs = {0};
    bool ok = home != NULL;
    if (ok)
        sorted_list(home, &runs);
    VEC_EACH (run, &runs.paths) {
        Listing listing;
        sorted_list(*run, &listing);
        ok = ok && files_add(inputs, &listing, folder);
        listing_free(&listing);
    }
    listing_free(&runs);
    return ok;
}

static bool folder_add(Inputs *inputs, const char *folder) {
    size_t length = strlen(folder);
    const char *trimmed =
        arena_text(&inputs->arena, folder, length - (length > 1 && folder[length - 1] == '/'));
    if (!trimmed)
        return false;
    Listing listing;
    Input end = {.folder = folder, .ends_folder = true};
    if (!sorted_list(trimmed, &listing))
        end.cause = errno;
    bool ok = files_add(inputs, &listing, folder) &&
              (folder_survey(&listing).has_traces || xla_runs_add(inputs, trimmed, folder));
    listing_free(&listing);
    return ok && vec_push(&inputs->list, end);
}

static PathFacts input_facts(const Input *input) {
    if (input->ends_folder)
        return (PathFacts){0};
    return path_facts(is_standard_input(input->path) ? "/dev/stdin" : input->path);
}

/* `seen` indexes the list by the files' identities. Naming one path twice is taken as meant. */
static bool is_second_name(const Inputs *inputs, const Index *seen, const char *link,
                           uint64_t hash) {
    INDEX_EACH (position, seen, hash) {
        const char *other = inputs->list.items[position].path;
        if (other && strcmp(other, link) != 0 && paths_are_one_file(other, link))
            return true;
    }
    return false;
}

/* Real names are indexed in the first round, so that it is always a link that goes. */
static bool links_drop(Inputs *inputs) {
    Index seen = {0};
    bool ok = true;
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; ok && i < inputs->list.count; i++) {
            Input *input = &inputs->list.items[i];
            PathFacts facts = input_facts(input);
            bool is_link = facts.is_link && !is_standard_input(input->path);
            if (input->ends_folder || is_link != round)
                continue;
            uint64_t hash = hash_numbers(facts.inode, 0);
            if (is_link && is_second_name(inputs, &seen, input->path, hash)) {
                input->path = NULL;
                continue;
            }
            ok = !facts.is_file || index_add(&seen, hash, i);
            inputs->files++;
            inputs->total_bytes += facts.size_bytes;
            inputs->has_pipe |= !facts.is_file;
        }
    }
    index_free(&seen);
    return ok;
}

bool inputs_list(Inputs *inputs, char *const *paths, size_t count, Error *error) {
    bool has_standard_input = false;
    for (size_t i = 0; i < count; i++) {
        bool piped = is_standard_input(paths[i]);
        if (piped && has_standard_input)
            return error_set(error, "standard input can be read only once");
        has_standard_input |= piped;
        bool added = !piped && path_facts(paths[i]).is_folder
                         ? folder_add(inputs, paths[i])
                         : vec_push(&inputs->list, (Input){.path = paths[i]});
        if (!added)
            return error_memory(error);
    }
    return links_drop(inputs) || error_memory(error);
}

void inputs_free(Inputs *inputs) {
    vec_free(&inputs->list);
    arena_free(&inputs->arena);
}
