/* Nesting one thread's spans, and adding each to its call path. */
#include "import/fold/folding.h"
#include "import/fold/sort.h"

/* An open span, or at the bottom of the stack the thread itself. */
typedef struct Frame {
    const Span *span;
    int64_t end_ns, children_ns;
    NodeId node;
    NodeId owner; /* of what is launched here; the root if there is none */
    bool launching;
    /* By default the net rise so far and its peak. Under PyTorch's rules, the children's net. */
    int64_t net_bytes[MEMORY_SPACES], peak_bytes[MEMORY_SPACES];
} Frame;

typedef struct Nest {
    Folding *folding;
    const Label *labels;
    uint32_t track;
    bool has_memory;
    VEC(Frame) frames;
} Nest;

ALWAYS_INLINE bool span_before(const Span *a, const Span *b) {
    return a->start_ns != b->start_ns ? a->start_ns < b->start_ns : a->duration_ns > b->duration_ns;
}

SORT_DEFINE(spans_sort, Span, span_before)

ALWAYS_INLINE bool span_fits(const Span *span, int64_t parent_end_ns) {
    return span->start_ns < parent_end_ns && span->start_ns + span->duration_ns <= parent_end_ns;
}

ALWAYS_INLINE bool span_holds(const Span *parent, const Span *span) {
    return span_fits(span, parent->start_ns + parent->duration_ns);
}

ALWAYS_INLINE bool span_may_repeat(const Nest *nest, const Span *parent, const Span *child) {
    const Label *a = &nest->labels[parent->label], *b = &nest->labels[child->label];
    return a->name == b->name && span_holds(parent, child) &&
           (nest->folding->pytorch_rules || (a->kind == NODE_OPERATOR && b->kind == NODE_OPERATOR));
}

/* Flags each only child that has its parent's name. A first child follows its parent, so the stack
 * needs only such pairs: the parent is cleared of the flag when a span fits it but not the child.
 */
static bool repeats_flag(Nest *nest, Span *spans, size_t count) {
    VEC(Span *) parents = {0};
    bool ok = true;
    for (size_t i = 1; ok && i < count; i++) {
        Span *span = &spans[i];
        while (parents.count && !span_holds(parents.items[parents.count - 1] + 1, span)) {
            Span *parent = parents.items[--parents.count];
            if (span_holds(parent, span))
                parent->superseded = parent[1].repeats = false;
        }
        if (span_may_repeat(nest, span - 1, span)) {
            span[-1].superseded = span->repeats = true;
            ok = vec_push(&parents, span - 1);
        }
    }
    vec_free(&parents);
    return ok;
}

static bool peaks_keep(Nest *nest, const Frame *frame) {
    for (int space = 0; space < MEMORY_SPACES; space++) {
        if (frame->peak_bytes[space] <= 0)
            continue;
        NodeExtra *extra = node_extra(&nest->folding->profile->nodes.items[frame->node]);
        if (!extra)
            return false;
        int64_t *peak_bytes = &extra->memory[space].peak_bytes;
        *peak_bytes = max_i64(*peak_bytes, frame->peak_bytes[space]);
    }
    return true;
}

static bool memory_leave(Nest *nest, Frame *frame) {
    Frame *parent = frame - 1;
    bool pytorch_rules = nest->folding->pytorch_rules;
    int64_t net_bytes[MEMORY_SPACES] = {frame->net_bytes[0], frame->net_bytes[1]};
    if (pytorch_rules && !frame->span->repeats)
        memory_cover(nest->folding, (Interval){frame->span->start_ns, frame->end_ns}, net_bytes);
    for (uint32_t space = 0; space < MEMORY_SPACES; space++) {
        int64_t own_bytes =
            (int64_t)((uint64_t)net_bytes[space] - (uint64_t)frame->net_bytes[space]);
        if (own_bytes &&
            !memory_charge(nest->folding, frame->node, frame->span->start_ns, own_bytes, space))
            return false;
        if (!pytorch_rules)
            parent->peak_bytes[space] =
                max_i64(parent->peak_bytes[space],
                        add_i64(parent->net_bytes[space], frame->peak_bytes[space]));
        parent->net_bytes[space] = add_i64(parent->net_bytes[space], net_bytes[space]);
    }
    return peaks_keep(nest, frame);
}

/* Closes the top span, because of something that happens at `time_ns`. */
ALWAYS_INLINE bool frame_leave(Nest *nest, int64_t time_ns) {
    Folding *folding = nest->folding;
    Frame *frame = &nest->frames.items[--nest->frames.count], *parent = frame - 1;
    const Span *span = frame->span;
    int64_t length_ns = span->duration_ns;
    if (UNLIKELY(time_ns < frame->end_ns)) {
        finding_add(&folding->overlaps, nest->track, span->start_ns,
                    nest->labels[span->label].name);
        length_ns = folding->pytorch_rules ? length_ns : time_ns - span->start_ns;
    }
    if (nest->has_memory && !memory_leave(nest, frame))
        return false;
    if (UNLIKELY(span->repeats) && folding->pytorch_rules) {
        parent->children_ns = frame->children_ns;
        return true;
    }
    parent->children_ns = add_i64(parent->children_ns, length_ns);
    uint32_t flags = (span->open ? SPAN_OPEN : 0) | (span->repeats ? SPAN_REDISPATCHED : 0);
    return fold_call(folding, (SpanEvent){span->start_ns, span->duration_ns,
                                          length_ns - frame->children_ns, frame->node, flags});
}

/* Of several spans with one id, the last to start has it. */
ALWAYS_INLINE void claim_stake(Claims *claims, const Span *span, NodeId owner) {
    Claim *claim = claims->list.count && span->link ? claims_find(claims, span->link) : NULL;
    if (claim && span->start_ns >= claim->time_ns)
        *claim = (Claim){span->start_ns, span->link, owner};
}

/* Settles who owns the device work that is launched in the span, or carries its id. */
ALWAYS_INLINE bool frame_claim(Nest *nest, Frame *frame, const Label *label) {
    Folding *folding = nest->folding;
    const Span *span = frame->span;
    if (label->kind == NODE_API) {
        claim_stake(&folding->by_correlation, span, frame->owner);
        /* A runtime launch may hold the driver's. */
        if (LIKELY(!folding->has_counters) || !label->launches || frame->launching)
            return true;
        frame->launching = true;
        return vec_push(&folding->launches, (Claim){span->start_ns, span->link, frame->owner});
    }
    NodeId owner = frame->node;
    if (folding->pytorch_rules) {
        if (label->kind != NODE_OPERATOR && label->kind != NODE_ANNOTATION)
            return true;
        owner = span->superseded ? nest->frames.items[0].node : owner;
    }
    if (!folding->pytorch_rules || label->kind == NODE_OPERATOR)
        frame->owner = owner;
    claim_stake(&folding->by_external_id, span, owner);
    return true;
}

static bool step_keep(Nest *nest, const Span *span, int64_t number) {
    Profile *profile = nest->folding->profile;
    uint32_t thread = nest->folding->trace->tracks.items[nest->track].thread;
    return vec_push(&profile->timeline.steps, (StepEvent){span->start_ns, span->duration_ns, number,
                                                          profile->threads.items[thread].process});
}

/* A second dispatch is part of its parent's call, so it has the shapes of that call. */
static NodeId repeat_node(Folding *folding, NodeKey key) {
    key.shapes = folding->profile->nodes.items[key.parent].key.shapes;
    return folding->pytorch_rules ? key.parent : paths_find(&folding->paths, key);
}

ALWAYS_INLINE bool span_enter(Nest *nest, const Span *span) {
    Folding *folding = nest->folding;
    while (nest->frames.count > 1 &&
           !span_fits(span, nest->frames.items[nest->frames.count - 1].end_ns))
        if (!frame_leave(nest, span->start_ns))
            return false;
    if (!vec_reserve(&nest->frames, nest->frames.count + 1))
        return false;
    Frame *frame = &nest->frames.items[nest->frames.count++], *parent = frame - 1;
    const Label *label = &nest->labels[span->label];
    NodeKey key = {parent->node, label->name, label->shapes,
                   .kind = label->kind == KIND_OUT_OF_MEMORY ? NODE_MARK : label->kind};
    *frame = (Frame){.span = span,
                     .end_ns = span->start_ns + span->duration_ns,
                     .node = UNLIKELY(span->repeats)
                                 ? repeat_node(folding, key)
                                 : paths_find_labelled(&folding->paths, key, span->label),
                     .owner = parent->owner,
                     .launching = parent->launching};
    if (UNLIKELY(label->step != STEP_NONE) && folding->keep_events && key.kind != NODE_MARK &&
        !step_keep(nest, span, label->step))
        return false;
    return frame->node != NODE_NONE && frame_claim(nest, frame, label);
}

static bool frames_leave_by(Nest *nest, int64_t time_ns) {
    while (nest->frames.count > 1 && nest->frames.items[nest->frames.count - 1].end_ns <= time_ns)
        if (!frame_leave(nest, time_ns))
            return false;
    return true;
}

static bool allocation_enter(Nest *nest, const Allocation *allocation) {
    if (!frames_leave_by(nest, allocation->time_ns))
        return false;
    Frame *frame = &nest->frames.items[nest->frames.count - 1];
    uint32_t space = allocation->space;
    frame->net_bytes[space] = add_i64(frame->net_bytes[space], allocation->bytes);
    frame->peak_bytes[space] = max_i64(frame->peak_bytes[space], frame->net_bytes[space]);
    return memory_charge(nest->folding, frame->node, allocation->time_ns, allocation->bytes, space);
}

bool nest_track(Folding *folding, uint32_t position) {
    Track *track = &folding->trace->tracks.items[position];
    Nest nest = {.folding = folding,
                 .labels = folding->trace->labels.items,
                 .track = position,
                 .has_memory = folding->profile->has_memory};
    NodeId root = fold_root(folding, position);
    Span *spans = track->spans.items;
    size_t count = track->spans.count, charged = 0;
    size_t allocations = folding->pytorch_rules ? 0 : track->allocations.count;
    bool ok = spans_sort(spans, count) && repeats_flag(&nest, spans, count) &&
              vec_push(&nest.frames, (Frame){.node = root, .owner = root});
    for (size_t i = 0; ok && i < count; i++) {
        while (ok && charged < allocations &&
               track->allocations.items[charged].time_ns < spans[i].start_ns)
            ok = allocation_enter(&nest, &track->allocations.items[charged++]);
        ok = ok && span_enter(&nest, &spans[i]);
    }
    while (ok && charged < allocations)
        ok = allocation_enter(&nest, &track->allocations.items[charged++]);
    ok = ok && frames_leave_by(&nest, INT64_MAX) && peaks_keep(&nest, nest.frames.items);
    vec_free(&nest.frames);
    return ok;
}
