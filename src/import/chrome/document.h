/* A trace's text from first byte to last, fed in pieces of any size, in bounded memory. */
#ifndef IMPORT_CHROME_DOCUMENT_H
#define IMPORT_CHROME_DOCUMENT_H

#include "import/chrome/event.h"
#include "import/fold/trace.h"
#include "import/io/importer.h"

#define DOCUMENT_EVENTS_MAX 100000000
/* The deepest that an event lies: in the array in the object. */
#define DOCUMENT_EVENT_DEPTH 2

typedef struct Place {
    uint64_t offset, lines; /* the bytes and line ends before it */
} Place;

typedef enum Stage {
    STAGE_START,
    STAGE_FIRST_KEY,
    STAGE_KEY,
    STAGE_SKIP, /* inside a value that is of no use */
    STAGE_LOST, /* after damage outside the events, looking for a key that matters */
    STAGE_EVENTS,
    STAGE_END
} Stage;

/* Zeroed, with `trace` and `error` set, it is at the start. */
typedef struct Document {
    Trace *trace;
    Error *error;
    Content content;

    Stage stage;
    bool is_array, after_comma, saw_events;
    unsigned wrappers;      /* objects that are the value of a "traceEvents" key, and still open */
    const char *lost_fault; /* the first damage outside the events */
    Place lost_place;
    const char *foreign; /* what the file seems to be instead */
    bool foreign_is_profile;
    Skipper skipper;
    Batch batch;
    VEC(char) pending;   /* fed, and not yet a whole token or event */
    size_t tried_bytes;  /* how much of that was there when it was last parsed */
    Place place;         /* of the first byte pending */
    uint64_t zeros_held; /* fed after those, with nothing else since */
    uint64_t objects;
    uint64_t last_object_offset;
    uint64_t repair_counts[REPAIRS];
    Place repair_places[REPAIRS];
} Document;

/* Each of these gives false with the error set, and the document is then only fit to be freed. */
bool document_feed(Document *document, const char *bytes, size_t size_bytes, Sequel sequel);
/* Takes a batch parsed from `from` to `to`, which hold `lines` line ends, in place of that text. */
bool document_adopt(Document *document, Batch *batch, const char *from, const char *to,
                    size_t lines);
/* `cut` says that the source knows its end to be missing. Adds the warnings to the profile. */
bool document_finish(Document *document, bool cut);
void document_free(Document *document);

/* Only then may a batch be adopted. */
static inline bool document_awaits_event(const Document *document) {
    return document->stage == STAGE_EVENTS && !document->pending.count && !document->zeros_held;
}

#endif
