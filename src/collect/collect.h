/* Turning a spool into a profile: this process's own while its threads go on, or one that another
 * process has left in any state. */
#ifndef COLLECT_COLLECT_H
#define COLLECT_COLLECT_H

#include "collect/function_names.h"
#include "model/measure.h"
#include "record/spool.h"

/* What successive snapshots of one job share, so that they can be subtracted. Zero it first, and
 * free `functions` last. */
typedef struct SnapshotSeries {
    bool watching; /* leave the events out, and add the two measures below */
    /* The rate of the tick counter, once it is known. Each snapshot would otherwise measure it
     * anew, and times that have not changed would differ by a few nanoseconds. */
    uint64_t ns_per_tick;
    ClockPair began; /* if set, the first snapshot fixes the rate, from the time since then */
    FunctionNames functions;
} SnapshotSeries;

/* On a root: how many steps its process has ended, and when the last was. Only for
 * SnapshotSeries.watching. */
extern const Measure measure_steps_ended, measure_last_step;

typedef struct SpoolSource {
    const void *bytes;
    size_t size_bytes;
    bool running;               /* its process is alive: open scopes count up to now */
    uint64_t (*clock_ns)(void); /* the spool's clock, if that is not the tick counter */
    /* When its process died, if that was seen. Otherwise open scopes of a dead process count up to
     * its last known activity. */
    const ClockPair *death;
    FunctionNames *functions; /* shared by many spools, so that each file is read once; or NULL */
    SnapshotSeries *series;   /* or NULL */
} SpoolSource;

/* Never trusts a pointer in the spool, since a dying program may have written anywhere. */
Profile *spool_collect(const SpoolSource *source, Error *error);

#endif
