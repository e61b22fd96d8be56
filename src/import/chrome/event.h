/* Chrome trace events, parsed from a piece of text by any thread and with no shared state. */
#ifndef IMPORT_CHROME_EVENT_H
#define IMPORT_CHROME_EVENT_H

#include "base/hash.h"
#include "import/chrome/fields.h"
#include "model/node.h"

typedef enum Phase {
    PHASE_COMPLETE,
    PHASE_BEGIN,
    PHASE_END,
    PHASE_ASYNC_BEGIN,
    PHASE_ASYNC_END,
    PHASE_MEMORY,
    PHASE_TIME_ONLY, /* it only shows how far its thread reached */
    PHASE_PROCESS_NAME,
    PHASE_THREAD_NAME,
    PHASE_HOST_NAME,
    PHASE_RANK,
    PHASE_WARNING, /* its code is the name, its message the detail and its count the amount */
} Phase;

/* What a category stands for: a NodeKind, or one of these. */
enum {
    KIND_SYNC = NODE_KINDS,
    KIND_COUNTER_RANGE,
    KIND_OUT_OF_MEMORY,
    KIND_STEP,
    KIND_SESSION,
    KIND_SKIPPED,
};

/* A pid or a tid: a number however it is spelled, or else text. */
typedef struct Party {
    const char *text; /* NULL for a number */
    int64_t number;   /* or the text's length */
} Party;

#define ID_ABSENT INT64_MIN
/* Only an E event has these: for any other, an absent argument has a default. */
#define AMOUNT_ABSENT (-1)
#define STREAM_ABSENT UINT32_MAX
#define DEVICE_ABSENT UINT16_MAX

/* Its texts lie in the parsed text or the scanner's arena. */
typedef struct Event {
    int64_t start_ns, duration_ns;
    Text name;
    /* The shapes as written; of a counter range, from its arguments' `{` on; of a kernel, its
     * counters' sums. */
    Text detail;
    Party pid, tid;
    int64_t correlation, external_id;
    int64_t amount;      /* bytes, a rank, a step's number, or what tells async spans apart */
    uint32_t label_hash; /* of name, shapes and kind */
    uint32_t stream;
    uint16_t device; /* of a memory record, its MemorySpace */
    uint8_t phase, kind;
    bool has_arguments; /* an E event has some that matter */
    bool open;          /* the call had not ended when its profile was made */
} Event;

/* Sets label_hash, given the name, the shapes and the kind. */
ALWAYS_INLINE void event_hash(Event *event) {
    uint64_t hash = hash_bytes(event->name.bytes, event->name.length) + event->kind;
    if (event->detail.length)
        hash = hash_pair(hash, hash_bytes(event->detail.bytes, event->detail.length));
    event->label_hash = (uint32_t)hash;
}

enum { BATCH_REACHES = 16 };

typedef struct Batch {
    Scanner scanner;
    Joints joints;
    VEC(Event) events;
    uint32_t reaches[BATCH_REACHES]; /* by tid, where its PHASE_TIME_ONLY event may be */
    RepairLog repairs;
    uint64_t objects, phased; /* read in all, and those of them that had a phase */
    bool began;               /* the one that could not be read had a phase */
    bool after_comma;         /* the last one had one behind it */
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
