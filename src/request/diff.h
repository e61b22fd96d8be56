/* A comparison as a user asks for it, through `scopetab diff` or scopetab.diff in Python. */
#ifndef REQUEST_DIFF_H
#define REQUEST_DIFF_H

#include "view/diff/diff.h"
#include "write/report.h"

typedef struct DiffRequest {
    ReportOptions options;
    Gate gate;
    Comparison comparison;
    Comparison paths; /* for the HTML page: the same runs by call path, unless `comparison` is so */
    /* For the command. */
    const char *output;
    bool strict, progress;
} DiffRequest;

/* Without --fail-above, the rows' statuses go by 5%. */
#define DIFF_REQUEST_INIT                                                                          \
    {                                                                                              \
        .gate = {.threshold = 50000 }                                                              \
    }

/* Its target is a DiffRequest. One here hides a report option of the same name. */
extern const Option diff_options[];
/* The report options that a comparison takes too. */
#define DIFF_REPORT_OPTIONS                                                                        \
    "samples format limit filter thread steps skip-steps from to time-unit width"

/* Checks the options and fills in their defaults. A failure is wrong usage. */
bool diff_resolve(DiffRequest *request, Error *error);

/* Adds a file as one run of a side, or a folder's runs. In a folder, the files of different ranks
 * make up one run; in a folder of folders, each folder does. */
bool diff_add_path(DiffRequest *request, Side side, const char *path, Error *error);
/* Adds a profile as one run. */
bool diff_add_profile(DiffRequest *request, Side side, const Profile *profile, Error *error);

/* Each side has a run. The request must outlive the report, which is freed also after a failure. */
bool diff_report(DiffRequest *request, Report *report, Error *error);

void diff_free(DiffRequest *request);

#endif
