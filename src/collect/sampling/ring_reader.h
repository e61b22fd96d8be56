/* Making the sample ring and reading it. Any process of the run can write anywhere in it, so no
 * size or position in it is trusted. */
#ifndef COLLECT_SAMPLING_RING_READER_H
#define COLLECT_SAMPLING_RING_READER_H

#include "base/error.h"
#include "base/os/region.h"
#include "record/samples/ring.h"

typedef struct RingReader {
    Region region;
    SampleRing *ring; /* NULL if there is none */
    uint64_t size_bytes, seal_key, tail;
    uint64_t stalled_since_ns; /* when the record at `tail` was first seen unsealed; or 0 */
    uint64_t abandoned;        /* records whose writers never finished them */
} RingReader;

/* A sealed record, with a checked copy of its header. */
typedef struct RingEntry {
    RingRecord header;
    const RingRecord *record; /* header.size_bytes of it lie inside the ring */
} RingEntry;

bool ring_create(RingReader *reader, const char *folder, uint64_t period_ns, Error *error);
/* Tells the writers to stop, and lets go of the memory. */
void ring_close(RingReader *reader);

/* The oldest record, which stays until ring_release. False if there is none, or if it is still
 * being written. One that stays unsealed is skipped: after a while, or with `final` at once. */
bool ring_peek(RingReader *reader, bool final, RingEntry *entry);
void ring_release(RingReader *reader, const RingEntry *entry);

/* If the ring is empty, sends the writers back to its start. Its first pages are then used again
 * and again, which spares each process the page faults and cache misses of the others. */
void ring_rewind(RingReader *reader);

/* Visits the sealed records from *position on, which starts as reader->tail. False past the last.
 */
bool ring_look_ahead(const RingReader *reader, uint64_t *position, RingEntry *entry);

#endif
