/* Single events of a Chrome trace, spelt as PyTorch spells them where it has a spelling. */
#ifndef WRITE_CHROME_EVENT_H
#define WRITE_CHROME_EVENT_H

#include "base/arena.h"
#include "base/json_writer.h"
#include "model/intervals.h"

typedef struct Track {
    int64_t pid, tid;
} Track;

/* The ids are unique here even where merged profiles used the same ones. */
typedef struct Chrome {
    JsonWriter json;
    const Profile *profile;
    int64_t origin_ns;
    int64_t *pids; /* by process */
    Track *tracks; /* by thread */
    Track pool;
    bool *counted;    /* by node: its counters are written */
    int64_t spare_id; /* the next of those that no real process or thread is given */
    uint64_t flows;
    Arena scratch;     /* the places of sampled frames */
    bool in_arguments; /* the current event's `args` object is open */
} Chrome;

/* Begins the document with the processes, threads and warnings. False when memory runs out. */
bool chrome_open(Chrome *chrome, FILE *out, const Profile *profile, int64_t origin_ns);
void chrome_close(Chrome *chrome);

Track chrome_track(const Chrome *chrome, NodeId node);
/* A new track in a process, shown below its threads. */
Track chrome_add_track(Chrome *chrome, int64_t pid, const char *format, ...) PRINTF_LIKE(3);

/* Begins an event, which chrome_end ends. Phase 'X' has a duration, the others only a start. */
void chrome_begin(Chrome *chrome, char phase, const char *category, const char *name, Track track,
                  Interval time);

/* The writer, inside the event's `args`. Write the event's other members before calling this. */
JsonWriter *chrome_arguments(Chrome *chrome);
void chrome_end(Chrome *chrome);

/* A span, a mark or an async span, under `name`. A `link` other than 0 ties work to it. With
 * `summed`, it stands for all the node's calls. */
void chrome_span(Chrome *chrome, const SpanEvent *span, const char *name, uint64_t link,
                 bool summed);

/* Work, and an arrow from its launch if it has a link: to an API call, or else to its owner.
 * The first work of a node brings the node's counters. */
void chrome_work(Chrome *chrome, const WorkEvent *work, Track track, uint64_t link, bool to_api);

#endif
