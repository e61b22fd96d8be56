/* The stages of writers_apply. Each gives false when memory runs out. */
#ifndef IMPORT_WRITERS_STAGES_H
#define IMPORT_WRITERS_STAGES_H

#include "import/fold/trace.h"

/* A flow whose start and end have been paired. */
typedef struct Arrow {
    int64_t start_ns, end_ns;
    uint32_t start_track, end_track;
    uint32_t name; /* as in Flow */
    bool indirect;
} Arrow;

/* Zeroed, with `trace` set, it is ready. Few traces need their flows, so they are paired late. */
typedef struct Arrows {
    Trace *trace;
    bool paired;
    VEC(Arrow) list; /* in order of their ends' tracks and times */
} Arrows;

/* roles.c: turns the spans of device tracks into work, and drops the tracks that restate it. */
bool roles_apply(Trace *trace);

/* untimed.c: drops what has the time 0 because it was never timed. */
bool untimed_drop(Trace *trace);

/* labels.c: sets each process's rank label, and from that its rank and its launcher. */
bool rank_labels_find(Trace *trace);

/* joined.c: makes ids unique in a file that holds several ranks. */
bool joined_ids_separate(Trace *trace, Arrows *arrows);

/* flows.c. A second call does nothing. */
bool arrows_pair(Arrows *arrows);
/* The arrow that ends in a record, or NULL. */
const Arrow *arrow_into(const Arrows *arrows, const Record *record);

/* owners.c: links work that has no ids to its owner, by a flow or by a name. */
bool owners_link(Trace *trace, Arrows *arrows);

/* nested_work.c: where work covers other work, leaves it only its own time. */
bool nested_work_split(Trace *trace);

#endif
