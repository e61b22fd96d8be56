/* From a profile and options to a stream, and the registry of formats. */
#ifndef WRITE_REPORT_H
#define WRITE_REPORT_H

#include "view/view.h"

/* To write a table that no view made, fill in `options` and `table`, and leave the rest zero. */
typedef struct Report {
    const ReportOptions *options; /* resolved */
    const Profile *profile;       /* as the options narrowed it; or NULL */
    Table table;                  /* with FORMAT_NO_ROWS, only its warnings */
    Profile *narrowed;            /* owned */
    const Profile *sampled;       /* if `profile` is made of its samples; otherwise NULL */
    /* Not NULL where the report has a Writer of its own, such as the page of a comparison. */
    bool (*write)(const struct Report *report, FILE *out, Error *error);
    const void *context; /* for that writer */
} Report;

/* The caller checks the stream for write errors. A writer stops early once there is one. */
typedef bool Writer(const Report *report, FILE *out, Error *error);

enum {
    FORMAT_NO_ROWS = 1,     /* it writes the profile, not a view */
    FORMAT_USES_EVENTS = 2, /* it uses a timeline where there is one */
    FORMAT_FOR_PEOPLE = 4,  /* it shows 50 rows by default */
};

typedef struct Format {
    const char *name, *extension, *summary;
    unsigned flags;
    Writer *write;
} Format;

#define FORMAT(name, extension, flags, summary) Writer write_##name;
#include "write/formats.def" // NOLINT(readability-duplicate-include)
#undef FORMAT

/* Ends with an entry whose name is NULL. */
extern const Format formats[];

/* NULL is the default format. For an unknown name the error lists the formats. */
const Format *format_find(const char *name, Error *error);

/* Without --format, an output's extension names the format. Call it before report_resolve. */
void format_follow_path(ReportOptions *options, const char *path);

bool path_has_extension(const char *path, const char *extension);

/* Checks the view and the format, and fills in the defaults. A failure is wrong usage. */
bool report_resolve(ReportOptions *options, Error *error);
/* Whether reading a file for these resolved options should keep its events. */
bool report_uses_events(const ReportOptions *options);

/* Turns report->profile to its samples if the options call for them, then narrows it. */
bool report_focus(Report *report, Error *error);

/* Applies the options that change report->profile, so that they hold for every view and format.
 * It keeps all kinds of samples, for saving. */
bool report_narrow(Report *report, Error *error);

/* The profile and the options must outlive the report. Free it also after a failure. */
bool report_build(Report *report, const Profile *profile, const ReportOptions *options,
                  Error *error);
bool report_write(const Report *report, FILE *out, Error *error);
void report_free(Report *report);

#endif
