/* Warnings about faults that show only once events are in order of time. The place in the file is
 * no longer known then, so they give the earliest event's name, time and track. */
#ifndef IMPORT_FOLD_ANOMALY_H
#define IMPORT_FOLD_ANOMALY_H

#include "import/fold/trace.h"

/* Zeroed, it has counted nothing. */
typedef struct Anomaly {
    uint64_t count;
    int64_t time_ns;
    uint32_t track;
    NameId name;
} Anomaly;

void anomaly_add(Anomaly *anomaly, uint32_t track, int64_t time_ns, NameId name);
/* Does nothing if the count is 0. False when memory runs out. */
bool anomaly_warn(const Anomaly *anomaly, const Trace *trace, const char *code, const char *text);

#endif
