/* Naming and saving the intervals. model/difference/ works out what each one holds. */
#include "cli/run/every.h"

#include <inttypes.h>
#include <string.h>

#include "base/os/folder.h"
#include "cli/cli.h"
#include "model/difference/difference.h"
#include "model/file/sctab.h"

/* The highest number among the files that begin with the stem, or 0. */
static uint64_t last_number_find(const char *stem) {
    size_t length = strlen(stem);
    char *folder = strndup(stem, (size_t)(strrchr(stem, '/') - stem));
    Listing listing = {0};
    uint64_t last = 0;
    if (folder)
        folder_list(folder, "*.sctab", &listing);
    VEC_EACH (path, &listing.paths)
        if (strncmp(*path, stem, length) == 0)
            last = max_u64(last, strtoull(*path + length, NULL, 10));
    listing_free(&listing);
    free(folder);
    return last;
}

bool every_prepare(Every *every, const char *folder, Rank rank, Error *error) {
    every->series.began = clock_pair();
    char *whole = destination_find(folder, rank, error);
    if (!whole)
        return false;
    int length = (int)(strlen(whole) - strlen(".sctab"));
    bool named = asprintf(&every->stem, "%.*s.interval-", length, whole) >= 0;
    free(whole);
    if (!named) {
        every->stem = NULL;
        return error_memory(error);
    }
    /* A job that is restarted, as by a scheduler, must not overwrite its earlier days. */
    every->number = last_number_find(every->stem);
    if (every->number && rank.number <= 0)
        cli_say("%s has intervals of an earlier run; this one's are numbered from %" PRIu64, folder,
                every->number + 1);
    return true;
}

static bool interval_save(Every *every, Profile *snapshot, bool last, Error *error) {
    char *path;
    if (asprintf(&path, "%s%06" PRIu64 ".sctab", every->stem, every->number + 1) < 0)
        return error_memory(error);
    Profile *interval = profile_difference(snapshot, every->written, last, error);
    bool saved = interval && profile_save(interval, path, error);
    every->number += saved;
    profile_free(interval);
    free(path);
    return saved;
}

void every_advance(Every *every, Profile *snapshot, const Error *cause) {
    Error error;
    bool saved = snapshot && interval_save(every, snapshot, false, &error);
    if (!saved && !every->failing)
        cli_say("%s; the next interval that can be saved will cover this one too",
                snapshot ? error.message : cause->message);
    every->failing = !saved;
    profile_free(saved ? every->written : snapshot);
    if (saved)
        every->written = snapshot;
}

bool every_finish(Every *every, Profile *whole) {
    Error error;
    bool saved = interval_save(every, whole, true, &error);
    if (!saved)
        cli_say("%s", error.message);
    return saved;
}

void every_free(Every *every) {
    free(every->stem);
    profile_free(every->written);
    function_names_free(&every->series.functions);
}
