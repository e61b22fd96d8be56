/* Nesting one thread's spans, and adding each to its call path.
 *
 * The spans are sorted and replayed against a stack of frames, by the rules of model/nesting.h.
 * Pushing a frame finds the span's node, and offers that node as the owner of device work. Popping
 * it counts the call, whose self time is known by then. The thread's allocations are replayed in
 * between, and go to the frame on top. */
#include "import/fold/folding.h"
#include "import/fold/sort.h"
#include "model/memory.h"

/* An open span or, at the bottom of the stack, the thread itself. */
typedef struct Frame {
    const Span *span;
    int64_t end_ns, children_ns;
    NodeId node;
    NodeId owner;       /* of the work that an API call here launches; the root if there is none */
    bool inside_launch; /* this span or one around it launches a kernel */
    /* Since the span began. Under Rules.memory_by_time, only what its children have been given. */
    MemoryLevel memory[MEMORY_SPACES];
} Frame;

typedef struct Nest {
    Folding *folding;
    const Rules *rules;
    const EventType *types;
    uint32_t track;
    bool has_memory;
    VEC(Frame) frames;
} Nest;

ALWAYS_INLINE bool span_before(const Span *a, const Span *b) {
    return span_sorts_before(span_interval(a), span_interval(b));
}

SORT_DEFINE(spans_merge_sort, Span, span_before)

bool spans_sort(Span *spans, size_t count) {
    return spans_merge_sort(spans, count);
}

ALWAYS_INLINE Frame *frame_top(Nest *nest) {
    return &nest->frames.items[nest->frames.count - 1];
}

static bool peaks_keep(Nest *nest, const Frame *frame) {
    Node *node = &nest->folding->profile->nodes.items[frame->node];
    for (uint32_t space = 0; space < MEMORY_SPACES; space++)
        if (!node_add_peak(node, space, frame->memory[space].peak_bytes))
            return false;
    return true;
}

/* The span gets the net of all threads' allocations during its time, less its children's. */
static bool memory_leave_by_time(Nest *nest, Frame *frame) {
    Frame *parent = frame - 1;
    int64_t net_bytes[MEMORY_SPACES] = {frame->memory[0].current_bytes,
                                        frame->memory[1].current_bytes};
    if (!frame->span->redispatch)
        memory_cover(nest->folding, span_interval(frame->span), net_bytes);
    for (uint32_t space = 0; space < MEMORY_SPACES; space++) {
        int64_t own_bytes =
            (int64_t)((uint64_t)net_bytes[space] - (uint64_t)frame->memory[space].current_bytes);
        if (own_bytes &&
            !memory_charge(nest->folding, frame->node, frame->span->start_ns, own_bytes, space))
            return false;
        parent->memory[space].current_bytes =
            add_i64(parent->memory[space].current_bytes, net_bytes[space]);
    }
    return true;
}

static bool memory_leave(Nest *nest, Frame *frame) {
    if (nest->rules->memory_by_time)
        return memory_leave_by_time(nest, frame);
    Frame *parent = frame - 1;
    for (uint32_t space = 0; space < MEMORY_SPACES; space++)
        memory_level_append(&parent->memory[space], frame->memory[space]);
    return peaks_keep(nest, frame);
}

/* PyTorch and JAX open and close an annotation inside Python functions of their own, such as
 * profiler.py's step() and record_function's __enter__. So those frames straddle the annotation's
 * ends in every healthy trace, and that deserves no warning. */
static bool overlap_is_expected(const Nest *nest, const Span *outlasted, const Span *next) {
    const EventType *a = &nest->types[outlasted->type], *b = &nest->types[next->type];
    const EventType *other = a->kind == NODE_PYTHON ? b : a;
    return (a->kind == NODE_PYTHON || b->kind == NODE_PYTHON) &&
           (other->kind == NODE_ANNOTATION || other->kind == NODE_SCOPE ||
            other->step != STEP_NONE);
}

/* Pops the top frame to make way for the span `next` or, given NULL, because it has ended. */
ALWAYS_INLINE bool frame_leave(Nest *nest, const Span *next) {
    Folding *folding = nest->folding;
    Frame *frame = &nest->frames.items[--nest->frames.count], *parent = frame - 1;
    const Span *span = frame->span;
    int64_t own_ns = span->duration_ns;
    if (next && UNLIKELY(next->start_ns < frame->end_ns)) {
        if (!overlap_is_expected(nest, span, next))
            anomaly_add(&folding->overlaps, nest->track, span->start_ns,
                        nest->types[span->type].name);
        if (!nest->rules->overlaps_count_whole)
            own_ns = span_own_end_ns(frame->end_ns, next->start_ns) - span->start_ns;
    }
    if (nest->has_memory && !memory_leave(nest, frame))
        return false;
    if (UNLIKELY(span->redispatch) && nest->rules->absorbs_only_child) {
        parent->children_ns = frame->children_ns;
        return true;
    }
    parent->children_ns = add_i64(parent->children_ns, own_ns);
    uint32_t flags = (span->open ? SPAN_OPEN : 0) | (span->redispatch ? SPAN_REDISPATCHED : 0);
    return fold_call(folding, (SpanEvent){span->start_ns, span->duration_ns,
                                          own_ns - frame->children_ns, frame->node, flags});
}

/* Makes `owner` the owner of the device work that has the span's id, if there is such work. Where
 * several spans have one id, the last to start wins. */
ALWAYS_INLINE void owner_offer(Claims *claims, const Span *span, NodeId owner) {
    Claim *claim = claims->list.count && span->link ? claims_find(claims, span->link) : NULL;
    if (claim && span->start_ns >= claim->time_ns)
        *claim = (Claim){span->start_ns, span->link, owner};
}

/* An API call owns nothing itself: its work goes to the innermost owner around it. */
ALWAYS_INLINE bool api_call_enter(Folding *folding, Frame *frame, const EventType *type) {
    const Span *span = frame->span;
    owner_offer(&folding->by_correlation, span, frame->owner);
    /* cudaLaunchKernel may contain cuLaunchKernel, and the two are one launch. */
    if (LIKELY(!folding->has_counters) || !type->launches || frame->inside_launch)
        return true;
    frame->inside_launch = true;
    return vec_push(&folding->launches, (Claim){span->start_ns, span->link, frame->owner});
}

/* Any other span owns the work with its external id, and what API calls inside it launch. */
ALWAYS_INLINE void owner_enter(Nest *nest, Frame *frame, const EventType *type) {
    const Span *span = frame->span;
    bool only_operators = nest->rules->only_operators_own_work;
    if (only_operators && type->kind != NODE_OPERATOR && type->kind != NODE_ANNOTATION)
        return;
    /* When PyTorch absorbs an only child, the child's work replaces the parent's own. */
    bool loses_work = span->redispatches && nest->rules->absorbs_only_child;
    NodeId owner = loses_work ? nest->frames.items[0].node : frame->node;
    if (!only_operators || type->kind == NODE_OPERATOR)
        frame->owner = owner;
    if (!span->correlated)
        owner_offer(&nest->folding->by_external_id, span, owner);
}

static bool step_keep(Nest *nest, const Span *span, int64_t number) {
    Profile *profile = nest->folding->profile;
    uint32_t thread = nest->folding->trace->tracks.items[nest->track].thread;
    return vec_push(&profile->timeline.steps, (StepEvent){span->start_ns, span->duration_ns, number,
                                                          profile->threads.items[thread].process});
}

/* A redispatch is part of its parent's call, so it has the inputs of that call. */
static NodeId redispatch_node(Nest *nest, NodeKey key) {
    if (nest->rules->absorbs_only_child)
        return key.parent;
    const NodeKey *call = &nest->folding->profile->nodes.items[key.parent].key;
    key.shapes = call->shapes;
    key.arguments = call->arguments;
    return paths_find(&nest->folding->paths, key);
}

ALWAYS_INLINE bool span_enter(Nest *nest, const Span *span) {
    Folding *folding = nest->folding;
    while (nest->frames.count > 1 && !span_nests_in(span_interval(span), frame_top(nest)->end_ns))
        if (!frame_leave(nest, span))
            return false;
    if (!vec_reserve(&nest->frames, nest->frames.count + 1))
        return false;
    Frame *frame = &nest->frames.items[nest->frames.count++], *parent = frame - 1;
    const EventType *type = &nest->types[span->type];
    NodeKey key = {
        parent->node,           type->name,
        type->shapes,           .kind = type->kind == KIND_OUT_OF_MEMORY ? NODE_MARK : type->kind,
        .origin = type->origin, .arguments = type->arguments};
    *frame = (Frame){.span = span,
                     .end_ns = span->start_ns + span->duration_ns,
                     .node = UNLIKELY(span->redispatch)
                                 ? redispatch_node(nest, key)
                                 : paths_find_typed(&folding->paths, key, span->type),
                     .owner = parent->owner,
                     .inside_launch = parent->inside_launch};
    if (frame->node == NODE_NONE)
        return false;
    if (UNLIKELY(type->step != STEP_NONE) && folding->keep_events && key.kind != NODE_MARK &&
        !step_keep(nest, span, type->step))
        return false;
    if (type->kind == NODE_API)
        return api_call_enter(folding, frame, type);
    owner_enter(nest, frame, type);
    return true;
}

/* Pops the frames whose spans have ended by `time_ns`. */
static bool frames_leave_by(Nest *nest, int64_t time_ns) {
    while (nest->frames.count > 1 && frame_top(nest)->end_ns <= time_ns)
        if (!frame_leave(nest, NULL))
            return false;
    return true;
}

static bool allocation_enter(Nest *nest, Allocation *allocation) {
    if (!frames_leave_by(nest, allocation->time_ns))
        return false;
    Frame *frame = frame_top(nest);
    allocation->node = frame->node;
    memory_level_add(&frame->memory[allocation->space], allocation->bytes);
    return memory_charge(nest->folding, frame->node, allocation->time_ns, allocation->bytes,
                         allocation->space);
}

static bool events_replay(Nest *nest, const Track *track) {
    Allocation *allocations = track->allocations.items;
    size_t count = nest->rules->memory_by_time ? 0 : track->allocations.count, next = 0;
    VEC_EACH (span, &track->spans) {
        while (next < count && allocations[next].time_ns < span->start_ns)
            if (!allocation_enter(nest, &allocations[next++]))
                return false;
        if (!span_enter(nest, span))
            return false;
    }
    while (next < count)
        if (!allocation_enter(nest, &allocations[next++]))
            return false;
    return frames_leave_by(nest, INT64_MAX) && peaks_keep(nest, frame_top(nest));
}

bool nest_track(Folding *folding, uint32_t position) {
    Track *track = &folding->trace->tracks.items[position];
    Nest nest = {.folding = folding,
                 .rules = folding->rules,
                 .types = folding->trace->types.items,
                 .track = position,
                 .has_memory = folding->profile->has_memory};
    NodeId root = fold_root(folding, position);
    bool ok = spans_sort(track->spans.items, track->spans.count) &&
              redispatches_flag(folding->trace, track->spans.items, track->spans.count) &&
              vec_push(&nest.frames, (Frame){.node = root, .owner = root}) &&
              events_replay(&nest, track);
    vec_free(&nest.frames);
    return ok;
}
