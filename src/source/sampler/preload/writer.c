/* Writing to the sample ring. Any thread of any process may, also from a signal handler. */
#include "source/sampler/preload/sampler.h"

static RingRecord *record_begin(uint64_t position, RingKind kind, size_t size_bytes) {
    RingRecord *record = (RingRecord *)(sampler.ring->bytes + position % sampler.ring_bytes);
    record->size_bytes = (uint32_t)size_bytes;
    record->kind = kind;
    record->process = sampler.process;
    return record;
}

void ring_seal(RingRecord *record, uint64_t position) {
    PUBLISH(record->seal, position ^ sampler.ring->seal_key);
}

void *ring_reserve(RingKind kind, size_t size_bytes, uint64_t *position) {
    SampleRing *ring = sampler.ring;
    uint64_t needed = ring_padded(size_bytes), head, padding;
    do {
        uint64_t tail = ACQUIRE(ring->tail);
        head = LOAD(ring->head);
        /* A record never wraps around the end. */
        uint64_t to_end = sampler.ring_bytes - head % sampler.ring_bytes;
        padding = needed > to_end ? to_end : 0;
        if (head % RING_ALIGNMENT || needed > sampler.ring_bytes ||
            head + padding + needed > tail + sampler.ring_bytes)
            return NULL;
    } while (!SWAP_IF(ring->head, &head, head + padding + needed));
    if (padding)
        ring_seal(record_begin(head, RING_PADDING, padding), head);
    *position = head + padding;
    return record_begin(*position, kind, size_bytes);
}

bool ring_write(RingKind kind, const RingRecord *record, size_t size_bytes) {
    uint64_t position;
    RingRecord *room = ring_reserve(kind, size_bytes, &position);
    if (!room)
        return false;
    bytes_copy(room + 1, record + 1, size_bytes - sizeof *record);
    ring_seal(room, position);
    return true;
}
