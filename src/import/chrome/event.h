/* Chrome trace events, parsed from a piece of text by any thread and with no shared state. */
#ifndef IMPORT_CHROME_EVENT_H
#define IMPORT_CHROME_EVENT_H

#include "import/chrome/fields.h"
#include "import/fold/event.h"

enum { BATCH_REACHES = 16 };

/* The events of one piece of text. Their texts lie in that, or in the scanner's arena. */
typedef struct Batch {
    bool plain;            /* as in ImportOptions */
    bool overhead_is_span; /* as in Rules */
    bool is_guess; /* its start was guessed, so damage in the first object shows a wrong guess */
    Scanner scanner;
    Joints joints;
    VEC(TraceEvent) events;
    uint32_t reaches[BATCH_REACHES];         /* by tid, where its PHASE_TIME_ONLY event may be */
    int64_t last_start_ns, last_correlation; /* of the latest complete event */
    RepairLog repairs;
    uint64_t objects, phased; /* read in all, and those of them that had a phase */
    bool began;               /* the object that could not be read had a phase */
    bool after_comma;         /* a comma followed the last object */
    bool has_counters;        /* some event's `detail` is still to go through counters_store */
} Batch;

/* Forgets the events, and readies the batch for text that stops at `end`. */
void batch_reset(Batch *batch, const char *end, Sequel sequel);
void batch_free(Batch *batch);
/* Moves the scanner's repairs to the batch's, once the text that they are in is accepted. */
void batch_keep_repairs(Batch *batch);

/* Reads events from `at` for as long as it can, and gives where it stopped: at something that is no
 * event, or before an event with a fault, which the scanner then holds. */
const char *batch_parse(Batch *batch, const char *at, unsigned outer_depth);

#endif
