/* How each writer lays out its traces. */
#ifndef IMPORT_WRITERS_TABLE_H
#define IMPORT_WRITERS_TABLE_H

#include "base/util.h"

typedef enum TrackRole {
    ROLE_HOST,     /* CPU time */
    ROLE_WORK,     /* device work */
    ROLE_SUMMARY,  /* device work if its device has no ROLE_WORK track, which it would restate */
    ROLE_RESTATES, /* time that other tracks show too, so it is left out */
} TrackRole;

/* All texts in this file are patterns, as in base/pattern.h. */
typedef struct TrackRule {
    const char *process; /* NULL ends a list */
    const char *thread;  /* NULL for any */
    TrackRole role;
} TrackRule;

typedef struct Writer {
    const char *signature;  /* the name of a process that only this writer has */
    const TrackRule *rules; /* the first that fits a track counts; with none, it is the host's */
    const char *not_work;   /* names on a device track that are waits or markers; or NULL */
    char python_mark;       /* what the name of a Python frame starts with; or 0 */
    bool work_nests;        /* a span of work covers those of its children, on its track */
    bool tid_is_device;
    /* Links. Flows are followed for every writer. */
    bool calls_are_correlated; /* a host span with a correlation is an API call */
    bool named_for_owner;      /* work has the name of the host span that launched it */
} Writer;

/* The list ends with a NULL signature. */
extern const Writer writer_table[];

#endif
