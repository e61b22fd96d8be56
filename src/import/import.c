/* Reading files and folders side by side, and merging them as they come. */
#include "import/import.h"

#include <errno.h>
#include <string.h>

#include "base/os/folder.h"
#include "base/os/input.h"
#include "import/file.h"
#include "import/io/pipeline.h"
#include "model/merge.h"

typedef struct Input {
    const char *path;
    const char *folder; /* that it was found in, or NULL if it was named */
    int cause;          /* the errno of a folder that could not be listed */
    bool ends_folder;   /* no file: it stands after a folder's last */
} Input;

typedef struct Result {
    const Input *input;
    Profile *profile;
    bool passed_over;
    Error error;
} Result;

typedef struct Import {
    const ImportOptions *options;
    ReadOptions read;
    Arena arena;
    VEC(Input) inputs;
    size_t files, fetched, found_in_folder;
    uint64_t total_bytes;
    bool has_pipe;
    Progress progress;
    Result results[PIPELINE_SLOTS(PIPELINE_THREADS_MAX)];
    ProfileVisitor *visit; /* or NULL to merge */
    Profile *merged;
    Error *error;
} Import;

static bool is_standard_input(const char *path) {
    return strcmp(path, "-") == 0;
}

static const char *path_shown(const char *path) {
    return is_standard_input(path) ? "standard input" : path;
}

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcasecmp(text + length - end_length, end) == 0;
}

/* Folders hold logs and settings too. A file there counts if its content or its name says so. */
static bool belongs(const char *path, Content content) {
    if (content == CONTENT_PROFILE || ends_with(path, ".sctab"))
        return true;
    return content == CONTENT_UNKNOWN && (ends_with(path, ".json") || ends_with(path, ".json.gz"));
}

/* Among several files, a warning's place is of no use without its file. */
static bool warnings_name_file(Profile *profile, const char *path) {
    VEC_EACH (warning, &profile->warnings) {
        Error text;
        error_format(&text, "%s (in %s)", profile_text(profile, warning->message), path);
        warning->message = names_intern_text(&profile->names, text.message);
        if (warning->message == NAME_NONE)
            return false;
    }
    return true;
}

static void file_load(Import *import, Result *result) {
    const char *path = result->input->path;
    Content content = CONTENT_UNKNOWN;
    FILE *stream = is_standard_input(path) ? stdin : fopen(path, "rbe");
    if (stream) {
        ReadOptions options = import->read;
        options.path = stream == stdin ? NULL : path;
        result->profile =
            file_import(stream, &options, &import->progress, &content, &result->error);
        if (stream != stdin)
            fclose(stream);
        if (!result->profile)
            error_format(&result->error, "%s: %s", path_shown(path), result->error.message);
    } else {
        error_format_errno(&result->error, "cannot read %s", path);
    }
    result->passed_over = result->input->folder && !belongs(path, content);
    bool named = !result->profile || import->files == 1 ||
                 warnings_name_file(result->profile, path_shown(path));
    if (!named)
        error_format(&result->error, "%s: out of memory", path_shown(path));
    if (result->passed_over || !named) {
        profile_free(result->profile);
        result->profile = NULL;
    }
}

static bool input_fetch(void *context, unsigned slot) {
    Import *import = context;
    if (import->fetched == import->inputs.count)
        return false;
    import->results[slot].input = &import->inputs.items[import->fetched++];
    return true;
}

static void input_work(void *context, unsigned slot) {
    Import *import = context;
    if (!import->results[slot].input->ends_folder)
        file_load(import, &import->results[slot]);
}

static bool input_fails(Import *import, const Error *error) {
    *import->error = *error;
    if (!import->options->skipped)
        return false;
    progress_clear(&import->progress);
    import->options->skipped(import->options->context, error);
    return true;
}

static bool folder_ends(Import *import, Result *result) {
    const Input *input = result->input;
    size_t found = import->found_in_folder;
    import->found_in_folder = 0;
    if (input->cause)
        error_format(&result->error, "cannot read %s: %s", input->folder, strerror(input->cause));
    else
        error_format(&result->error, "%s: no trace or .sctab file lies directly in this folder",
                     input->folder);
    return found || input_fails(import, &result->error);
}

static bool output_would_lose(const ImportOptions *options, const Result *result) {
    const char *path = result->input->path;
    return options->output && !is_standard_input(options->output) &&
           !(options->output_keeps_input && result->profile) &&
           paths_are_one_file(options->output, is_standard_input(path) ? "/dev/stdin" : path);
}

static bool input_commit(void *context, unsigned slot) {
    Import *import = context;
    Result *result = &import->results[slot];
    if (result->input->ends_folder)
        return folder_ends(import, result);
    if (result->passed_over)
        return true;
    if (output_would_lose(import->options, result))
        return error_set(import->error, "%s%sthe output %s is also an input; give -o another name",
                         result->profile ? "" : result->error.message, result->profile ? "" : "; ",
                         import->options->output);
    import->found_in_folder += result->input->folder != NULL;
    Profile *profile = result->profile;
    result->profile = NULL;
    if (!profile)
        return input_fails(import, &result->error);
    if (!import->merged && !import->visit) {
        import->merged = profile;
        return true;
    }
    bool ok = import->visit ? import->visit(import->options->context, profile, import->error)
                            : profile_merge(import->merged, profile, import->error);
    profile_free(profile);
    return ok;
}

static bool file_add(Import *import, const char *path, const char *folder, PathFacts facts) {
    import->files++;
    import->total_bytes += facts.size_bytes;
    import->has_pipe |= !facts.is_file;
    return vec_push(&import->inputs, (Input){.path = path, .folder = folder});
}

/* rank-2 comes before rank-10. */
static int path_compare(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool folder_add(Import *import, const char *folder) {
    size_t length = strlen(folder);
    const char *trimmed =
        arena_text(&import->arena, folder, length - (length > 1 && folder[length - 1] == '/'));
    if (!trimmed)
        return false;
    Listing listing;
    Input end = {.folder = folder, .ends_folder = true};
    bool ok = true;
    if (!folder_list(trimmed, "*", &listing)) {
        end.cause = errno;
        listing.paths.count = 0;
    }
    vec_sort(&listing.paths, path_compare);
    VEC_EACH (listed, &listing.paths) {
        PathFacts facts = path_facts(*listed);
        const char *path = arena_text(&import->arena, *listed, strlen(*listed));
        /* A link that leads nowhere is tried too, so that a lost profile is named. */
        if (facts.is_file || !facts.exists)
            ok = ok && path && file_add(import, path, folder, facts);
    }
    listing_free(&listing);
    return ok && vec_push(&import->inputs, end);
}

static bool inputs_list(Import *import, char *const *paths, size_t count) {
    bool has_standard_input = false;
    for (size_t i = 0; i < count; i++) {
        bool piped = is_standard_input(paths[i]);
        if (piped && has_standard_input)
            return error_set(import->error, "standard input can be read only once");
        has_standard_input |= piped;
        PathFacts facts = path_facts(piped ? "/dev/stdin" : paths[i]);
        if (!(facts.is_folder && !piped ? folder_add(import, paths[i])
                                        : file_add(import, paths[i], NULL, facts)))
            return error_memory(import->error);
    }
    return true;
}

static bool inputs_read(Import *import) {
    unsigned processors = (unsigned)min_u64(processors_available(), PIPELINE_THREADS_MAX);
    unsigned threads = (unsigned)max_u64(min_u64(processors, import->files), 1);
    /* Files differ in size, so a few of them each get a second thread too. */
    unsigned each = import->files > 4 * processors ? 1 : (processors + threads) / threads;
    import->read = (ReadOptions){.events = import->options->events,
                                 .pytorch_rules = import->options->pytorch_rules,
                                 .plain = import->options->plain,
                                 .threads = (unsigned)min_u64(each, processors),
                                 .block_bytes = BLOCK_BYTES_DEFAULT};
    if (import->options->progress)
        progress_start(&import->progress, import->has_pipe ? 0 : import->total_bytes);
    bool ok = pipeline_run(&(Pipeline){import, threads, input_fetch, input_work, input_commit});
    progress_clear(&import->progress);
    if (ok && !import->merged && !import->visit)
        return error_set(import->error, "no file could be read");
    return ok;
}

static bool import_run(Import *import, char *const *paths, size_t count) {
    bool ok = inputs_list(import, paths, count) && inputs_read(import);
    for (size_t i = 0; i < COUNT_OF(import->results); i++)
        profile_free(import->results[i].profile);
    vec_free(&import->inputs);
    arena_free(&import->arena);
    return ok;
}

Profile *import_paths(char *const *paths, size_t count, const ImportOptions *options,
                      Error *error) {
    Import import = {.options = options, .error = error};
    if (import_run(&import, paths, count))
        return import.merged;
    profile_free(import.merged);
    return NULL;
}

bool import_each(const char *path, const ImportOptions *options, ProfileVisitor *visit,
                 Error *error) {
    Import import = {.options = options, .visit = visit, .error = error};
    return import_run(&import, (char *const[]){(char *)path}, 1);
}

Profile *import_file(const char *path, const ImportOptions *options, Error *error) {
    ImportOptions alone = *options;
    alone.skipped = NULL;
    return import_paths((char *const[]){(char *)path}, 1, &alone, error);
}
