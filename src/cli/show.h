/* Printing reports and warnings from a command. Each function gives the exit status. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "write/report.h"

/* Where a report goes. With neither a stream nor a path, to standard output. */
typedef struct Destination {
    FILE *stream;
    const char *path;    /* replaced whole or not at all */
    bool strict;         /* any warning is a failure, after the report is written */
    char *const *inputs; /* for that failure to name; they end with NULL. May be NULL */
} Destination;

/* Writes a built report, then its warnings on standard error. A closed pipe is no failure. */
int show_report(const Report *report, Destination destination);

/* The same for any output that a function prints, with the warnings of `warned`. */
typedef bool Printer(const void *context, FILE *out, Error *error);
int show_printed(Printer *print, const void *context, const Table *warned, Destination destination);

/* Builds the report first. The options are resolved. */
int show_profile(const Profile *profile, const ReportOptions *options, Destination destination);

/* Writes a .sctab file to destination.path, and the profile's warnings on standard error. */
int show_saved(const Profile *profile, Destination destination);

/* The profile's warnings alone, on standard error. */
int show_warnings(const Profile *profile, Destination destination);

#endif
