/* Converting a spool of release 1.0. The result has three parts:
 *
 *     | today's header | a copy of the old spool | today's trees and nodes |
 *
 * Spool.self is lowered by the size of the first part. So the old pointers to names, histograms and
 * events, whose layout has not changed, lead into the copy as they are. */
#include "collect/spool_1_0.h"

#include <errno.h>
#include <string.h>

#include "base/os/pages.h"
#include "base/os/region.h"
#include "collect/spool_1_0_layout.h"

/* The most that converting one node adds, with its padding. */
#define NODE_ROOM_BYTES                                                                            \
    (sizeof(SpoolTree) + sizeof(SpoolWork) + sizeof(SpoolShift) +                                  \
     SPOOL_SPACES * sizeof(SpoolMemory) + 4 * _Alignof(SpoolNode))

typedef struct Conversion {
    Spool *spool;
    const char *copy;
    size_t copy_bytes;
    uintptr_t old_self;
    size_t node_count;
    char *node_rooms; /* NODE_ROOM_BYTES for each node number */
} Conversion;

bool old_spool_recognise(const void *bytes, size_t size_bytes) {
    const OldSpool *old = bytes;
    return size_bytes >= sizeof *old && ACQUIRE(old->version) == OLD_SPOOL_VERSION;
}

void old_spool_set_released(void *bytes, ClockPair time) {
    ((OldSpool *)bytes)->released = (OldClockPair){time.ticks, time.raw_ns};
}

static ClockPair pair_convert(OldClockPair old) {
    return (ClockPair){old.ticks, old.raw_ns};
}

static void incidents_convert(SpoolIncident *incidents, const OldIncident *old) {
    for (size_t i = 0; i < COUNT_OF(old_incidents); i++)
        incidents[old_incidents[i]] = (SpoolIncident){.count = old[i].count, .first = old[i].first};
}

void old_spool_header(const void *bytes, Spool *header) {
    const OldSpool *old = bytes;
    *header = (Spool){.version = spool_version,
                      .mode = old->mode,
                      .identity = {old->pid, old->born},
                      .rank = old->rank,
                      .ticks_are_ns = old->ticks_are_ns,
                      .read_ticks = old->read_ticks,
                      .epoch_ns = old->epoch_ns,
                      .start = pair_convert(old->start),
                      .made = pair_convert(old->made),
                      .end = pair_convert(old->end),
                      .ended = old->ended,
                      .released = pair_convert(old->released),
                      .overflow_name = old->overflow_name,
                      .nodes = old->nodes,
                      .trees = old->trees,
                      .warnings = old->warnings,
                      .thread_names = old->thread_names,
                      .has_memory = old->has_memory};
    memcpy(header->name, old->name, sizeof old->name);
    memcpy(header->host, old->host, sizeof old->host);
    memcpy(header->boot, old->boot, sizeof old->boot);
    incidents_convert(header->incidents, old->incidents);
    for (int space = 0; space < SPOOL_SPACES; space++)
        header->memory[space] = (SpoolLevel){old->memory[space][0], old->memory[space][1]};
}

/* Where an old pointer leads in the copy, or NULL if it leads outside it. */
static const void *old_at(const Conversion *conversion, const void *pointer, size_t size_bytes,
                          size_t alignment) {
    size_t offset = (uintptr_t)pointer - conversion->old_self;
    bool inside = pointer && offset < conversion->copy_bytes &&
                  size_bytes <= conversion->copy_bytes - offset && offset % alignment == 0;
    return inside ? conversion->copy + offset : NULL;
}

#define OLD_AT(conversion, pointer, type)                                                          \
    ((const type *)old_at(conversion, pointer, sizeof(type), _Alignof(type)))

/* The pointer that a writer would have stored for this place in the result. */
static void *pointer_to(const Conversion *conversion, const void *place) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process
    return (void *)((uintptr_t)conversion->spool->self +
                    (size_t)((const char *)place - (const char *)conversion->spool));
}

/* For an old pointer that leads nowhere: NULL stays NULL, and any other becomes one that the
 * collector counts as damage. */
static void *pointer_lost(const Conversion *conversion, const void *pointer) {
    return pointer ? pointer_to(conversion, (const char *)conversion->spool + 1) : NULL;
}

/* A node's place follows from its number, so a pointer can be converted before its target. */
static SpoolNode *node_place(const Conversion *conversion, const OldNode *old) {
    if (!old || old->number >= conversion->node_count)
        return NULL;
    char *room = conversion->node_rooms + old->number * NODE_ROOM_BYTES;
    return (SpoolNode *)(room + (-(uintptr_t)room & (_Alignof(SpoolNode) - 1)));
}

static void *node_pointer(const Conversion *conversion, const void *pointer) {
    const SpoolNode *node = node_place(conversion, OLD_AT(conversion, pointer, OldNode));
    return node ? pointer_to(conversion, node) : pointer_lost(conversion, pointer);
}

/* They go behind the node, which has room for a whole tree. */
static void node_extras_convert(const Conversion *conversion, SpoolNode *node, const OldNode *old) {
    SpoolWork *work = (SpoolWork *)((SpoolTree *)node + 1);
    SpoolShift *shift = (SpoolShift *)(work + 1);
    SpoolMemory *memory = (SpoolMemory *)(shift + 1);

    const OldWork *old_work = OLD_AT(conversion, old->work, OldWork);
    node->work = old_work ? pointer_to(conversion, work) : pointer_lost(conversion, old->work);
    if (old_work)
        *work = (SpoolWork){.owner = node_pointer(conversion, old_work->owner),
                            .device = old_work->device,
                            .moved_bytes = old_work->moved_bytes,
                            .counters = old_work->counters};

    const OldShift *old_shift = OLD_AT(conversion, old->shift, OldShift);
    node->shift = old_shift ? pointer_to(conversion, shift) : pointer_lost(conversion, old->shift);
    if (old_shift)
        *shift = (SpoolShift){.total = old_shift->total,
                              .pieces = old_shift->pieces,
                              .flat = old_shift->flat,
                              .open = old_shift->open};

    const OldMemory *old_memory =
        old_at(conversion, old->memory, SPOOL_SPACES * sizeof *old_memory, _Alignof(OldMemory));
    node->memory =
        old_memory ? pointer_to(conversion, memory) : pointer_lost(conversion, old->memory);
    for (int space = 0; old_memory && space < SPOOL_SPACES; space++)
        memory[space] = (SpoolMemory){.net_bytes = old_memory[space].net_bytes,
                                      .allocated_bytes = old_memory[space].allocated_bytes,
                                      .peak_bytes = old_memory[space].peak_bytes};
}

/* NULL if the node cannot be placed, or has been converted before, as in a list that loops. */
static SpoolNode *node_convert(const Conversion *conversion, const OldNode *old) {
    SpoolNode *node = node_place(conversion, old);
    if (!node || node->depth)
        return NULL;
    *node =
        (SpoolNode){.mode = old->mode,
                    .parent = node_pointer(conversion, old->parent),
                    .start = old->start,
                    .total = old->total,
                    .calls = old->calls,
                    .latest = old->latest,
                    .min = old->min,
                    .range = old->range,
                    .squares = {old->squares[0], old->squares[1]},
                    .histogram = old->histogram,
                    .next = node_pointer(conversion, old->next),
                    .name = old->name,
                    .folded_calls = old->folded_calls,
                    .foreign_end = old->foreign_end,
                    .cut_calls = old->cut_calls,
                    .number = old->number,
                    .depth = 1, /* no reader needs it, so it marks the node as converted */
                    .style = old->style < COUNT_OF(old_styles) ? old_styles[old->style] : STYLES,
                    .flat = old->flat != 0};
    node_extras_convert(conversion, node, old);
    return node;
}

static void trees_convert(const Conversion *conversion) {
    const OldTree *old = OLD_AT(conversion, conversion->spool->trees, OldTree);
    conversion->spool->trees = node_pointer(conversion, conversion->spool->trees);
    for (; old; old = OLD_AT(conversion, old->next, OldTree)) {
        SpoolTree *tree = (SpoolTree *)node_convert(conversion, &old->root);
        if (!tree)
            return;
        tree->first_chunk = old->first_chunk;
        tree->next = node_pointer(conversion, old->next);
        tree->tid = old->tid;
        memcpy(tree->name, old->name, sizeof old->name);
        tree->users = old->users;
        tree->async_begun = old->async_begun;
        tree->async_ended = old->async_ended;
        incidents_convert(tree->incidents, old->incidents);
        const OldNode *node = OLD_AT(conversion, old->root.next, OldNode);
        while (node_convert(conversion, node))
            node = OLD_AT(conversion, node->next, OldNode);
    }
}

const Spool *old_spool_convert(const char *path, const void *bytes, size_t *size_bytes) {
    const OldSpool *live = bytes;
    /* The count first: the nodes that it takes in then lie within the bytes that are copied. */
    uint64_t nodes = min_u64(ACQUIRE(live->nodes), UINT64_C(1) << SPOOL_NODE_BITS);
    size_t copy_bytes = min_u64(max_u64(ACQUIRE(live->used_bytes), sizeof *live), *size_bytes);
    size_t node_count = min_u64(nodes, copy_bytes / sizeof(OldNode));
    size_t whole_bytes = sizeof(Spool) + copy_bytes + node_count * NODE_ROOM_BYTES;
    Spool *spool = os_pages_alloc(whole_bytes);
    if (!spool)
        return NULL;
    char *copy = (char *)(spool + 1);
    if (!region_read(path, copy, copy_bytes)) {
        int cause = errno;
        os_pages_free(spool, whole_bytes);
        errno = cause;
        return NULL;
    }
    old_spool_header(copy, spool);
    uintptr_t old_self = (uintptr_t)((const OldSpool *)copy)->self;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process
    spool->self = (const Spool *)(old_self - sizeof *spool);
    spool->size_bytes = spool->used_bytes = *size_bytes = whole_bytes;
    spool->nodes = node_count;
    trees_convert(&(Conversion){spool, copy, copy_bytes, old_self, node_count, copy + copy_bytes});
    return spool;
}
