/* Choosing between a profile and an HTML report by the file's name. */
#include "cli/save.h"

#include "base/os/file.h"
#include "cli/show.h"
#include "model/file/sctab.h"

static bool report_save(const Report *report, const char *path, Error *error) {
    OutputFile output;
    if (!output_open(&output, path, error))
        return false;
    if (report_write(report, output.stream, error))
        return output_commit(&output, error);
    output_discard(&output);
    return false;
}

bool recording_save(const Profile *profile, const char *path, const ReportOptions *page,
                    Error *error) {
    if (!path_has_extension(path, ".html"))
        return profile_save(profile, path, error);
    ReportOptions defaults = {.format = "html"};
    if (!page && !report_resolve(&defaults, error))
        return false;
    Report report;
    bool ok = report_build(&report, profile, page ? page : &defaults, error) &&
              report_save(&report, path, error);
    report_free(&report);
    return ok;
}
