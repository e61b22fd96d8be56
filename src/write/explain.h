/* From profiles and options to an explanation, as text or JSON. */
#ifndef WRITE_EXPLAIN_H
#define WRITE_EXPLAIN_H

#include "analyse/findings/explanation.h"
#include "write/report.h"

/* Checks that the format is "table", "json" or NULL, and fills in the default. A failure is wrong
 * usage. */
bool explain_resolve(ReportOptions *options, Error *error);

/* Explains one profile, which may hold several ranks. It uses the timeline if there is one.
 * `inputs` names its files in the commands that show more, or is NULL. The caller checks the stream
 * for write errors. */
bool explain_write(const Profile *profile, const ReportOptions *options, const char *inputs,
                   FILE *out, Error *error);

/* The same in steps, for profiles that are read one at a time. Zeroed but for `options`, it is
 * empty. */
typedef struct ExplainReport {
    const ReportOptions *options; /* resolved */
    Explanation explanation;
    Table table; /* holds only the profiles' warnings */
} ExplainReport;

bool explain_add(ExplainReport *report, const Profile *profile, Error *error);
/* Call it once, after the last profile and before writing. */
bool explain_finish(ExplainReport *report, Error *error);
void explain_print(const ExplainReport *report, const char *inputs, FILE *out);
/* The first finding in one line, or nothing if there is none. */
void explain_print_first(const ExplainReport *report, FILE *out);
void explain_free(ExplainReport *report);

#endif
