/* Reading files and folders side by side, and merging them as they come. */
#include "import/import.h"

#include "base/os/input.h"
#include "import/file.h"
#include "import/folder_files.h"
#include "import/inputs.h"
#include "import/io/pipeline.h"
#include "model/merge.h"

typedef struct Result {
    const Input *input;
    Profile *profile;
    FileVerdict verdict;
    uint64_t fingerprint; /* of a profile in a folder */
    Error error;
} Result;

/* Files that were left out for one reason. */
typedef struct LeftOut {
    uint64_t count;
    Error first;
} LeftOut;

typedef struct Import {
    const ImportOptions *options;
    ReadOptions read;
    Inputs inputs;
    size_t fetched;
    Progress progress;
    Result results[PIPELINE_SLOTS(PIPELINE_THREADS_MAX)];
    ProfileVisitor *visit; /* or NULL to merge */
    /* All files so far; or for a visitor the latest, which waits for any warnings that follow. */
    Profile *held;
    LeftOut unreadable, copies;
    Error *error;

    /* Of the folder that is being committed. */
    size_t found_in_folder;
    SeenFiles seen;
    LeftOut unreadable_in_folder;
} Import;

static const char *path_shown(const char *path) {
    return is_standard_input(path) ? "standard input" : path;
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
    bool opened = stream;
    if (opened) {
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
    result->verdict =
        result->input->folder ? folder_file_judge(path, content, opened) : FILE_COUNTS;
    if (result->profile && result->input->folder)
        result->fingerprint = profile_fingerprint(result->profile);
    bool ready = !result->profile || import->inputs.files == 1 ||
                 warnings_name_file(result->profile, path_shown(path));
    if (ready && result->profile && import->options->reduce)
        ready = import->options->reduce(import->options->context, result->profile);
    if (!ready)
        error_format(&result->error, "%s: out of memory", path_shown(path));
    if (result->verdict != FILE_COUNTS || !ready) {
        profile_free(result->profile);
        result->profile = NULL;
    }
}

static bool input_fetch(void *context, unsigned slot) {
    Import *import = context;
    if (import->fetched == import->inputs.list.count)
        return false;
    import->results[slot].input = &import->inputs.list.items[import->fetched++];
    return true;
}

static void input_work(void *context, unsigned slot) {
    Import *import = context;
    if (import->results[slot].input->path)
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
    LeftOut unreadable = import->unreadable_in_folder;
    import->found_in_folder = import->unreadable_in_folder.count = 0;
    seen_files_free(&import->seen);
    if (input->cause)
        error_format(&result->error, "cannot read %s: %s", input->folder, strerror(input->cause));
    else if (unreadable.count)
        error_format(&result->error, "%s: no file in this folder can be read; %s", input->folder,
                     unreadable.first.message);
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

static void left_out_add(LeftOut *left_out, const Error *reason) {
    if (!left_out->count++)
        left_out->first = *reason;
}

/* Frees the result's profile if the folder had the same one under another name. */
static bool copy_drop(Import *import, Result *result) {
    const char *path = result->input->path, *original;
    if (!seen_files_add(&import->seen, (SeenFile){result->fingerprint, path}, &original))
        return error_memory(import->error);
    if (!original)
        return true;
    error_format(&result->error, "%s, a copy of %s", path, original);
    if (!copy_is_expected(path, original))
        left_out_add(&import->copies, &result->error);
    profile_free(result->profile);
    result->profile = NULL;
    return true;
}

/* Takes the profile over. */
static bool profile_take(Import *import, Profile *profile) {
    Profile *done = import->visit ? import->held : profile;
    if (!import->held || import->visit)
        import->held = profile;
    if (!done || done == import->held)
        return true;
    bool ok = import->visit ? import->visit(import->options->context, done, import->error)
                            : profile_merge(import->held, done, import->error);
    profile_free(done);
    return ok;
}

static bool input_commit(void *context, unsigned slot) {
    Import *import = context;
    Result *result = &import->results[slot];
    const Input *input = result->input;
    if (input->ends_folder)
        return folder_ends(import, result);
    if (input->path && result->verdict == FILE_UNREADABLE) {
        left_out_add(&import->unreadable, &result->error);
        left_out_add(&import->unreadable_in_folder, &result->error);
    }
    if (input->path && result->verdict != FILE_COUNTS)
        return true;
    import->found_in_folder += input->folder != NULL;
    if (!input->path)
        return true;
    if (output_would_lose(import->options, result))
        return error_set(import->error, "%s%sthe output %s is also an input; give -o another name",
                         result->profile ? "" : result->error.message, result->profile ? "" : "; ",
                         import->options->output);
    if (!result->profile)
        return input_fails(import, &result->error);
    if (input->folder && !copy_drop(import, result))
        return false;
    Profile *profile = result->profile;
    result->profile = NULL;
    return !profile || profile_take(import, profile);
}

/* Adds the warnings about files, and gives a visitor its last profile. */
static bool held_finish(Import *import) {
    if (!import->held)
        return import->visit || error_set(import->error, "no file could be read");
    if (!profile_warn(import->held, "unreadable_file", import->unreadable.count,
                      "file in a folder left out, first: %s", import->unreadable.first.message) ||
        !profile_warn(import->held, "duplicate_file", import->copies.count,
                      "file in a folder left out, first: %s", import->copies.first.message))
        return error_memory(import->error);
    return !import->visit || import->visit(import->options->context, import->held, import->error);
}

static bool inputs_read(Import *import) {
    unsigned processors = (unsigned)min_u64(processors_available(), PIPELINE_THREADS_MAX);
    unsigned threads = (unsigned)max_u64(min_u64(processors, import->inputs.files), 1);
    /* Files differ in size, so a few of them each get a second thread too. */
    unsigned each = import->inputs.files > 4 * processors ? 1 : (processors + threads) / threads;
    import->read = (ReadOptions){.events = import->options->events,
                                 .pytorch_rules = import->options->pytorch_rules,
                                 .plain = import->options->plain,
                                 .threads = (unsigned)min_u64(each, processors),
                                 .block_bytes = BLOCK_BYTES_DEFAULT};
    if (import->options->progress)
        progress_start(&import->progress, import->inputs.has_pipe ? 0 : import->inputs.total_bytes);
    bool ok = pipeline_run(&(Pipeline){import, threads, input_fetch, input_work, input_commit});
    progress_clear(&import->progress);
    return ok && held_finish(import);
}

static bool import_run(Import *import, char *const *paths, size_t count) {
    bool ok = inputs_list(&import->inputs, paths, count, import->error) && inputs_read(import);
    for (size_t i = 0; i < COUNT_OF(import->results); i++)
        profile_free(import->results[i].profile);
    seen_files_free(&import->seen);
    inputs_free(&import->inputs);
    return ok;
}

Profile *import_paths(char *const *paths, size_t count, const ImportOptions *options,
                      Error *error) {
    Import import = {.options = options, .error = error};
    if (import_run(&import, paths, count))
        return import.held;
    profile_free(import.held);
    return NULL;
}

bool import_each(const char *path, const ImportOptions *options, ProfileVisitor *visit,
                 Error *error) {
    Import import = {.options = options, .visit = visit, .error = error};
    bool ok = import_run(&import, (char *const[]){(char *)path}, 1);
    profile_free(import.held);
    return ok;
}

Profile *import_file(const char *path, const ImportOptions *options, Error *error) {
    ImportOptions alone = *options;
    alone.skipped = NULL;
    return import_paths((char *const[]){(char *)path}, 1, &alone, error);
}
