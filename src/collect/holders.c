/* Giving each holder's bytes to its scope, and to its stack in Profile.stacks[STACKS_HEAP]. */
#include "base/hash.h"
#include "collect/collector.h"
#include "collect/frame_names.h"
#include "model/holdings.h"

/* Only a damaged chain of frames is longer. */
#define MOST_FRAMES 1024
/* Importing PyTorch allocates from over 100,000 stacks, nearly all for a few bytes. Only the
 * largest keep their callers, until the tree has this many nodes. The others keep their innermost
 * frames, and so their own rows. */
enum { WHOLE_STACK_NODES = 50000, SMALL_STACK_FRAMES = 5 };

typedef struct HeldStack {
    const SpoolHolder *holder;
    Holding holding;
    uint32_t thread, position;
    double share; /* its largest, of any figure's total */
} HeldStack;

typedef struct MemoEntry {
    uint64_t first, second;
    uint32_t value;
} MemoEntry;

/* A table from two words to a number. */
typedef struct Memo {
    VEC(MemoEntry) entries;
    Index index;
} Memo;

typedef struct Gatherer {
    Collector *collector;
    VEC(HeldStack) held;
    Holding sum; /* of `held` */
    Profile *stacks;
    VEC(NodeKey) keys; /* for each call, a run of its functions, ended by a root's key */
    Memo calls;        /* by file and offset: a position in `keys` */
    Memo nodes;        /* by outermost node and spool frame: a node of `stacks` */
    Memo roots;        /* by thread of the main profile: a root of `stacks` */
} Gatherer;

static bool memo_find(const Memo *memo, uint64_t first, uint64_t second, uint32_t *value) {
    INDEX_EACH (at, &memo->index, hash_numbers(first, second)) {
        if (at < memo->entries.count && memo->entries.items[at].first == first &&
            memo->entries.items[at].second == second) {
            *value = memo->entries.items[at].value;
            return true;
        }
    }
    return false;
}

static bool memo_add(Memo *memo, uint64_t first, uint64_t second, uint32_t value) {
    return index_add(&memo->index, hash_numbers(first, second), (uint32_t)memo->entries.count) &&
           vec_push(&memo->entries, (MemoEntry){first, second, value});
}

static void memo_free(Memo *memo) {
    vec_free(&memo->entries);
    index_free(&memo->index);
}

static bool key_add(void *context, const StackFrame *frame) {
    Gatherer *gatherer = context;
    return vec_push(&gatherer->keys, stacks_frame_key(gatherer->stacks, frame));
}

/* Adds the frame's function, and those inlined into it, below `parent`. */
static NodeId frame_add(Gatherer *gatherer, NodeId parent, const SpoolStackFrame *frame) {
    Collector *collector = gatherer->collector;
    uint32_t at = (uint32_t)gatherer->keys.count;
    if (!memo_find(&gatherer->calls, (uintptr_t)frame->file, frame->offset, &at)) {
        char file[1024];
        collector_name_copy(collector, frame->file, file, sizeof file);
        if (!frames_name(collector->functions, file, frame->offset, frame->function_offset, key_add,
                         gatherer) ||
            !vec_push(&gatherer->keys, (NodeKey){.kind = NODE_ROOT}) ||
            !memo_add(&gatherer->calls, (uintptr_t)frame->file, frame->offset, at))
            return NODE_NONE;
    }
    for (; at < gatherer->keys.count && gatherer->keys.items[at].kind != NODE_ROOT; at++) {
        NodeKey key = gatherer->keys.items[at];
        key.parent = parent;
        parent = profile_node(gatherer->stacks, key);
    }
    return parent;
}

static NodeId stack_add(Gatherer *gatherer, NodeId outermost, const SpoolStackFrame *pointer) {
    const SpoolStackFrame *unknown[MOST_FRAMES], *frame;
    size_t count = 0;
    NodeId node = outermost;
    while (count < MOST_FRAMES &&
           (frame = collector_at(gatherer->collector, pointer, sizeof *frame)) &&
           !memo_find(&gatherer->nodes, outermost, (uintptr_t)frame, &node)) {
        unknown[count++] = frame;
        pointer = frame->caller;
    }
    while (node != NODE_NONE && count--) {
        node = frame_add(gatherer, node, unknown[count]);
        if (!memo_add(&gatherer->nodes, outermost, (uintptr_t)unknown[count], node))
            return NODE_NONE;
    }
    return node;
}

static NodeId small_stack_add(Gatherer *gatherer, NodeId node, const SpoolStackFrame *pointer) {
    const SpoolStackFrame *frames[SMALL_STACK_FRAMES];
    size_t count = 0;
    while (count < SMALL_STACK_FRAMES &&
           (frames[count] = collector_at(gatherer->collector, pointer, sizeof *pointer)))
        pointer = frames[count++]->caller;
    while (node != NODE_NONE && count--)
        node = frame_add(gatherer, node, frames[count]);
    return node;
}

static NameId name_copy(Gatherer *gatherer, NameId name) {
    return names_intern_text(&gatherer->stacks->names,
                             profile_text(gatherer->collector->profile, name));
}

static NodeId root_find(Gatherer *gatherer, uint32_t position) {
    NodeId root;
    if (memo_find(&gatherer->roots, position, 0, &root))
        return root;
    const Thread *thread = &gatherer->collector->profile->threads.items[position];
    uint32_t added =
        profile_add_thread(gatherer->stacks, 0, thread->tid, name_copy(gatherer, thread->name));
    root = added == UINT32_MAX ? NODE_NONE : gatherer->stacks->threads.items[added].root;
    return memo_add(&gatherer->roots, position, 0, root) ? root : NODE_NONE;
}

static bool stacks_open(Gatherer *gatherer) {
    Profile *profile = gatherer->collector->profile;
    gatherer->stacks = profile_stacks(profile, STACKS_HEAP);
    if (!gatherer->stacks)
        return false;
    Process process = profile->processes.items[0];
    process.name = name_copy(gatherer, process.name);
    process.host = name_copy(gatherer, process.host);
    process.memory[MEMORY_DEVICE] = (MemoryLevel){0};
    return profile_add_process(gatherer->stacks, process) == 0 &&
           vec_push(&gatherer->stacks->sessions, process.life);
}

/* See SpoolAccount. */
static Holding holding_read(const Collector *collector, const SpoolHolder *holder,
                            MemorySpace space) {
    int64_t peak_bytes = collector->profile->processes.items[0].memory[space].peak_bytes;
    uint64_t at_end_bytes = 0, since_peak_bytes = 0;
    const SpoolAccount *accounts[] = {&holder->own, &holder->others};
    for (size_t i = 0; i < COUNT_OF(accounts); i++) {
        at_end_bytes += LOAD(accounts[i]->net_bytes);
        if (LOAD(accounts[i]->peak_bytes) >= peak_bytes)
            since_peak_bytes += LOAD(accounts[i]->since_peak_bytes);
    }
    /* A snapshot or a crash can catch an account between two of its stores. */
    return (Holding){{[HELD_AT_PEAK] = max_i64((int64_t)(at_end_bytes - since_peak_bytes), 0),
                      [HELD_AT_END] = max_i64((int64_t)at_end_bytes, 0),
                      [HELD_ALLOCATED] = max_i64((int64_t)LOAD(holder->allocated_bytes), 0),
                      [HELD_ALLOCATIONS] = max_i64((int64_t)LOAD(holder->allocations), 0)}};
}

static bool holder_collect(Gatherer *gatherer, const SpoolHolder *holder) {
    Collector *collector = gatherer->collector;
    NodeReading *reading =
        ACQUIRE(holder->tree) ? collector_reading(collector, holder->scope) : NULL;
    if (!reading || holder->space >= MEMORY_SPACES)
        return true;
    NodeId scope = reading->style == STYLE_ROOT ? collector_root(collector, reading) : reading->id;
    Holding holding = holding_read(collector, holder, holder->space);
    if (scope == NODE_NONE ||
        !profile_add_holding(collector->profile, scope, holder->space, holding))
        return false;
    const SnapshotSeries *series = collector->source->series;
    if (!holder->frame || (series && series->watching))
        return true;
    holding_add(&gatherer->sum, holding);
    return vec_push(&gatherer->held,
                    (HeldStack){holder, holding, collector->profile->nodes.items[scope].thread,
                                (uint32_t)gatherer->held.count, 0});
}

static int share_compare(const void *left, const void *right) {
    const HeldStack *a = left, *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->position, b->position);
}

static bool stacks_build(Gatherer *gatherer) {
    VEC_EACH (held, &gatherer->held) {
        for (int figure = 0; figure < HELD_FIGURES; figure++) {
            double share = (double)held->holding.figures[figure] /
                           (double)max_i64(gatherer->sum.figures[figure], 1);
            held->share = share > held->share ? share : held->share;
        }
    }
    vec_sort(&gatherer->held, share_compare);
    if (!stacks_open(gatherer))
        return false;
    VEC_EACH (held, &gatherer->held) {
        bool small = gatherer->stacks->nodes.count >= WHOLE_STACK_NODES;
        StackFrame top = {small ? "[small stacks]" : "[unknown callers]", .kind = NODE_SCOPE};
        NodeId node = root_find(gatherer, held->thread);
        if (small || !held->holder->whole)
            node = stacks_add_frame(gatherer->stacks, node, &top);
        node = (small ? small_stack_add : stack_add)(gatherer, node, held->holder->frame);
        if (node == NODE_NONE ||
            !profile_add_holding(gatherer->stacks, node, MEMORY_HOST, held->holding))
            return false;
    }
    return true;
}

bool holders_collect(Collector *collector) {
    const Spool *spool = collector->spool;
    Gatherer gatherer = {.collector = collector};
    uint64_t count = min_u64(ACQUIRE(spool->holders), (1U << SPOOL_HOLDER_BITS) - 1);
    count = min_u64(count, collector->source->size_bytes / sizeof(SpoolHolder));
    bool ok = true;
    for (uint32_t number = 1; ok && number <= count; number++) {
        HolderPlace place = spool_holder_place(number);
        uintptr_t chunk = (uintptr_t)ACQUIRE(spool->holder_chunks[place.chunk]);
        uintptr_t address = chunk + place.position * sizeof(SpoolHolder);
        bool aligned = (chunk - (uintptr_t)spool->self) % _Alignof(SpoolHolder) == 0;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the writer's address, and may be wild
        const void *pointer = chunk && aligned ? (const void *)address : NULL;
        const SpoolHolder *holder = collector_at(collector, pointer, sizeof *holder);
        ok = !holder || holder_collect(&gatherer, holder);
    }
    ok = ok && (!gatherer.held.count || stacks_build(&gatherer));
    vec_free(&gatherer.held);
    vec_free(&gatherer.keys);
    memo_free(&gatherer.calls);
    memo_free(&gatherer.nodes);
    memo_free(&gatherer.roots);
    return ok && profile_warn(collector->profile, "allocation_stack_short",
                              min_u64(LOAD(spool->short_stacks), COLLECT_MAX_NS),
                              "allocation with a shortened stack, or none, since the room for "
                              "stacks was used up; its bytes are counted");
}
