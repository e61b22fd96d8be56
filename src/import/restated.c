/* Of two forms of one recording, the one that holds more is read. */
#include "import/restated.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/os/input.h"
#include "base/pattern.h"

static const struct {
    const char *ending, *better_ending;
} twins[] = {
    {".trace.json.gz", ".xplane.pb"}, /* XLA cuts its Chrome trace at a million events */
    {".nsys-rep", ".sqlite"},
    {".qdrep", ".sqlite"},
};

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

FolderSurvey folder_survey(const Listing *listing) {
    FolderSurvey survey = {0};
    VEC_EACH (path, &listing->paths) {
        survey.has_traces |= pattern_occurs(".sctab$|trace*.json|rank*.json", base_name(*path));
        survey.has_xspace |= pattern_occurs(".xplane.pb$", *path);
    }
    return survey;
}

bool file_restates_another(const char *path, FolderSurvey survey) {
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        size_t stem = length - min_u64(strlen(twins[i].ending), length);
        char twin[PATH_MAX];
        if (strcmp(path + stem, twins[i].ending) == 0 &&
            snprintf(twin, sizeof twin, "%.*s%s", (int)stem, path, twins[i].better_ending) <
                PATH_MAX &&
            path_facts(twin).is_file)
            return true;
    }
    /* The last two are what `scopetab report -o` makes of a profile. */
    return (survey.has_xspace && pattern_occurs("^perfetto_trace.json", base_name(path))) ||
           (survey.has_traces && pattern_occurs(".folded$|.pprof$", path));
}
