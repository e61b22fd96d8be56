/* Goes through spans and memory events in order of time, with a stack of open calls for each
 * thread, under the same rules as the import of a trace: model/nesting.h and model/memory.h. */
#include "analyse/clip_calls.h"

#include <string.h>

#include "analyse/calls.h"
#include "model/memory.h"
#include "model/nesting.h"
#include "model/rules.h"

/* A call has one piece for each window that it meets. */
typedef struct OpenCall {
    const SpanEvent *span;
    NodeId node; /* the span's */
    size_t first_window, pieces;
    size_t first_piece;                /* in ThreadStack.children_ns */
    MemoryLevel levels[MEMORY_SPACES]; /* since its start, or that of the window */
} OpenCall;

typedef struct ThreadStack {
    VEC(OpenCall) calls;
    VEC(int64_t) children_ns; /* for each piece of each open call: its children's own time */
    MemoryLevel root_levels[MEMORY_SPACES];
    size_t memory_window; /* of the thread's last memory event */
} ThreadStack;

typedef struct Sweep {
    Clip *clip;
    const Rules *rules;
    ThreadStack *stacks; /* by thread */
    NameId step_mark;
} Sweep;

/* Where a call's own time and its total end. Both are its end, unless a later span outlasts it. */
typedef struct CallEnds {
    int64_t own_ns, total_ns;
} CallEnds;

typedef VEC(uint32_t) Positions;

static const Intervals *windows_of(const Clip *clip, NodeId node) {
    return &clip->request->windows[node_process(clip->profile, node)];
}

static ThreadStack *stack_of(const Sweep *sweep, NodeId node) {
    return &sweep->stacks[sweep->clip->profile->nodes.items[node].thread];
}

static bool piece_count(Clip *clip, SpanEvent piece) {
    Node *node = &clip->nodes[piece.node];
    node->open_calls += (piece.flags & SPAN_OPEN) != 0;
    node->redispatched += (piece.flags & SPAN_REDISPATCHED) != 0;
    if (clip->request->keep_events && !vec_push(&clip->kept.spans, piece))
        return false;
    /* A nested async span is a call, but the one around it has its time in the total already. */
    if (piece.flags & SPAN_NESTED)
        node->total_ns = add_i64(node->total_ns, -piece.duration_ns);
    if (clip->profile->nodes.items[piece.node].timing.count && !(piece.flags & SPAN_REDISPATCHED))
        return node_add_call(node, piece.duration_ns, piece.self_ns);
    /* Statistics were off and stay so, or this is no call of its own. */
    node->calls++;
    node->total_ns = add_i64(node->total_ns, piece.duration_ns);
    node->self_ns = add_i64(node->self_ns, piece.self_ns);
    return true;
}

/* Finds the windows that a span meets. One of no length meets the window that holds its instant. */
static OpenCall call_place(const Clip *clip, const SpanEvent *span) {
    const Intervals *windows = windows_of(clip, span->node);
    Interval time = span_time(span);
    OpenCall call = {
        .span = span, .node = span->node, .first_window = intervals_find(windows, time.start_ns)};
    for (size_t at = call.first_window; at < windows->count; at++, call.pieces++)
        if (windows->items[at].start_ns >= time.end_ns &&
            windows->items[at].start_ns > time.start_ns)
            break;
    return call;
}

/* A whole call keeps its stored self time. Each piece of a cut one has what its children leave of
 * its own time. `children_ns` is NULL for a span that has no self time. */
static bool call_count(Clip *clip, const OpenCall *call, const int64_t *children_ns,
                       CallEnds ends) {
    const SpanEvent *span = call->span;
    const Interval *windows = windows_of(clip, span->node)->items;
    for (size_t at = 0; at < call->pieces; at++) {
        Interval window = windows[call->first_window + at];
        Interval part = interval_clip((Interval){span->start_ns, ends.total_ns}, window);
        SpanEvent piece = {part.start_ns, interval_ns(part), span->self_ns, span->node,
                           span->flags};
        if (piece.duration_ns != span->duration_ns) {
            int64_t own_ns =
                interval_ns(interval_clip((Interval){span->start_ns, ends.own_ns}, window));
            piece.self_ns = children_ns ? add_i64(own_ns, -children_ns[at]) : 0;
            clip->lost_any = true;
        }
        if ((piece.duration_ns || !span->duration_ns) && !piece_count(clip, piece))
            return false;
    }
    return true;
}

/* Ends a stretch of memory levels: keeps its peaks, and continues the caller's with it. */
static bool levels_end(const Sweep *sweep, NodeId node, MemoryLevel *levels, MemoryLevel *caller) {
    for (uint32_t space = 0; space < MEMORY_SPACES; space++) {
        if (!node_add_peak(&sweep->clip->nodes[node], space, levels[space].peak_bytes))
            return false;
        if (caller)
            memory_level_append(&caller[space], levels[space]);
        levels[space] = (MemoryLevel){0};
    }
    return true;
}

/* The levels of the call at this depth, where 0 is the thread itself. */
static MemoryLevel *levels_at(ThreadStack *stack, size_t depth) {
    return depth ? stack->calls.items[depth - 1].levels : stack->root_levels;
}

static bool call_pop(const Sweep *sweep, ThreadStack *stack, int64_t next_start_ns,
                     bool keeps_total) {
    OpenCall *call = &stack->calls.items[--stack->calls.count];
    const OpenCall *parent = stack->calls.count ? call - 1 : NULL;
    Interval own = span_time(call->span);
    if (!sweep->rules->overlaps_count_whole)
        own.end_ns = span_own_end_ns(own.end_ns, next_start_ns);
    const Interval *windows = windows_of(sweep->clip, call->node)->items;
    int64_t *children_ns = stack->children_ns.items;
    /* A parent holds its child, so it meets every window that the child does. */
    for (size_t at = call->first_window; parent && at < call->first_window + call->pieces; at++) {
        int64_t *sum_ns = &children_ns[parent->first_piece + at - parent->first_window];
        *sum_ns = add_i64(*sum_ns, interval_ns(interval_clip(own, windows[at])));
    }
    stack->children_ns.count = call->first_piece;
    CallEnds ends = {own.end_ns, keeps_total ? span_time(call->span).end_ns : own.end_ns};
    return call_count(sweep->clip, call, children_ns + call->first_piece, ends) &&
           levels_end(sweep, call->node, call->levels, levels_at(stack, stack->calls.count));
}

/* A span that a later one outlasts keeps its whole total, as in the plain table, if the whole of
 * their overlap is inside a window. Otherwise it ends where the later one starts: cut to the same
 * start or end, the two would look nested to whatever reads the window's events. */
static bool overlap_is_inside(const Clip *clip, const SpanEvent *outlasted, const SpanEvent *span) {
    const Intervals *windows = windows_of(clip, span->node);
    size_t at = intervals_find(windows, span->start_ns);
    return at < windows->count && windows->items[at].start_ns < span->start_ns &&
           windows->items[at].end_ns > span_time(outlasted).end_ns;
}

static bool call_push(const Sweep *sweep, const SpanEvent *span) {
    ThreadStack *stack = stack_of(sweep, span->node);
    size_t depth = stack->calls.count;
    while (depth && !span_encloses(sweep->clip->profile, stack->calls.items[depth - 1].span, span))
        depth--;
    bool keeps_totals = depth < stack->calls.count &&
                        overlap_is_inside(sweep->clip, stack->calls.items[depth].span, span);
    while (stack->calls.count > depth)
        if (!call_pop(sweep, stack, span->start_ns, keeps_totals))
            return false;
    OpenCall call = call_place(sweep->clip, span);
    call.first_piece = stack->children_ns.count;
    for (size_t at = 0; at < call.pieces; at++)
        if (!vec_push(&stack->children_ns, 0))
            return false;
    return vec_push(&stack->calls, call);
}

/* A peak is the rise within one window, so all levels start again with the next. */
static bool levels_restart(const Sweep *sweep, ThreadStack *stack) {
    for (size_t depth = stack->calls.count; depth-- > 0;) {
        OpenCall *call = &stack->calls.items[depth];
        if (!levels_end(sweep, call->node, call->levels, levels_at(stack, depth)))
            return false;
    }
    NodeId root = sweep->clip->profile->threads.items[stack - sweep->stacks].root;
    return levels_end(sweep, root, stack->root_levels, NULL);
}

/* At the instant where a call ends, an event is inside it only if it is that call's. */
static bool has_ended(const SpanEvent *span, const MemoryEvent *event) {
    int64_t end_ns = span_time(span).end_ns;
    return end_ns < event->time_ns || (end_ns == event->time_ns && span->node != event->node);
}

static bool peaks_follow(const Sweep *sweep, const MemoryEvent *event) {
    ThreadStack *stack = stack_of(sweep, event->node);
    while (stack->calls.count && has_ended(stack->calls.items[stack->calls.count - 1].span, event))
        if (!call_pop(sweep, stack, event->time_ns, true))
            return false;
    size_t window = intervals_find(windows_of(sweep->clip, event->node), event->time_ns);
    if (window != stack->memory_window && !levels_restart(sweep, stack))
        return false;
    stack->memory_window = window;
    /* A child that starts at the same instant has been pushed already, and has a higher id. */
    size_t depth = stack->calls.count;
    while (depth && stack->calls.items[depth - 1].node > event->node)
        depth--;
    memory_level_add(&levels_at(stack, depth)[event->space], event->bytes);
    return true;
}

static bool memory_count(const Sweep *sweep, const MemoryEvent *event) {
    Clip *clip = sweep->clip;
    Process *process = &clip->profile->processes.items[node_process(clip->profile, event->node)];
    memory_level_add(&process->memory[event->space], event->bytes);
    return node_add_memory(&clip->nodes[event->node], event->space, event->bytes) &&
           (!clip->request->keep_events || vec_push(&clip->kept.memory, *event)) &&
           (sweep->rules->memory_by_time || peaks_follow(sweep, event));
}

/* The mark of sctab_step() goes with the step that it ends, and so with the instant before it. */
static bool step_mark_count(Clip *clip, SpanEvent mark) {
    const Intervals *windows = windows_of(clip, mark.node);
    int64_t before_ns = add_i64(mark.start_ns, -1);
    if (!intervals_hold(windows, before_ns)) {
        clip->lost_any = true;
        return true;
    }
    mark.start_ns = intervals_hold(windows, mark.start_ns) ? mark.start_ns : before_ns;
    return piece_count(clip, mark);
}

static int span_position_compare(const void *left, const void *right, void *events) {
    const SpanEvent *spans = ((const Timeline *)events)->spans.items;
    return span_event_compare(&spans[*(const uint32_t *)left], &spans[*(const uint32_t *)right]);
}

/* Lists in order the spans that take part in nesting, and counts the others at once. */
static bool spans_list(const Sweep *sweep, Positions *list) {
    Clip *clip = sweep->clip;
    const Timeline *events = clip->request->events;
    for (uint32_t at = 0; at < events->spans.count; at++) {
        const SpanEvent *span = &events->spans.items[at];
        NodeKey key = clip->profile->nodes.items[span->node].key;
        OpenCall call = call_place(clip, span);
        bool ok = true;
        if (key.kind == NODE_MARK && key.name == sweep->step_mark)
            ok = step_mark_count(clip, *span);
        else if (!call.pieces)
            clip->lost_any = true;
        else if (kind_is_cpu_span(key.kind) && span->duration_ns)
            ok = vec_push(list, at);
        else
            ok = call_count(clip, &call, NULL, (CallEnds){.total_ns = span_time(span).end_ns});
        if (!ok)
            return false;
    }
    if (list->count)
        qsort_r(list->items, list->count, sizeof *list->items, span_position_compare,
                (void *)events);
    return true;
}

static int memory_position_compare(const void *left, const void *right, void *events) {
    const MemoryEvent *memory = ((const Timeline *)events)->memory.items;
    const MemoryEvent *a = &memory[*(const uint32_t *)left], *b = &memory[*(const uint32_t *)right];
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a, b);
}

static bool memory_list(Clip *clip, Positions *list) {
    const Timeline *events = clip->request->events;
    for (uint32_t at = 0; at < events->memory.count; at++) {
        const MemoryEvent *event = &events->memory.items[at];
        if (!intervals_hold(windows_of(clip, event->node), event->time_ns))
            clip->lost_any = true;
        else if (!vec_push(list, at))
            return false;
    }
    if (list->count)
        qsort_r(list->items, list->count, sizeof *list->items, memory_position_compare,
                (void *)events);
    return true;
}

static bool sweep_run(const Sweep *sweep, const Positions *spans, const Positions *memory) {
    const Timeline *events = sweep->clip->request->events;
    bool ok = true;
    for (size_t span_at = 0, memory_at = 0;
         ok && span_at + memory_at < spans->count + memory->count;) {
        const SpanEvent *span =
            span_at < spans->count ? &events->spans.items[spans->items[span_at]] : NULL;
        const MemoryEvent *event =
            memory_at < memory->count ? &events->memory.items[memory->items[memory_at]] : NULL;
        if (span && (!event || span->start_ns <= event->time_ns)) {
            ok = call_push(sweep, span);
            span_at++;
        } else {
            ok = event && memory_count(sweep, event);
            memory_at++;
        }
    }
    for (size_t thread = 0; ok && thread < sweep->clip->profile->threads.count; thread++) {
        ThreadStack *stack = &sweep->stacks[thread];
        while (ok && stack->calls.count)
            ok = call_pop(sweep, stack, INT64_MAX, true);
        ok = ok && levels_restart(sweep, stack);
    }
    return ok;
}

bool clip_calls(Clip *clip) {
    Profile *profile = clip->profile;
    const Timeline *events = clip->request->events;
    VEC_EACH (process, &profile->processes)
        memset(process->memory, 0, sizeof process->memory);
    Sweep sweep = {clip, profile_rules(profile),
                   calloc(profile->threads.count + 1, sizeof(ThreadStack)),
                   names_find(&profile->names, STEP_MARK, strlen(STEP_MARK))};
    Positions spans = {0}, memory = {0};
    bool ok = sweep.stacks && events->spans.count < UINT32_MAX &&
              events->memory.count < UINT32_MAX && spans_list(&sweep, &spans) &&
              memory_list(clip, &memory) && sweep_run(&sweep, &spans, &memory);
    for (size_t thread = 0; sweep.stacks && thread < profile->threads.count; thread++) {
        vec_free(&sweep.stacks[thread].calls);
        vec_free(&sweep.stacks[thread].children_ns);
    }
    free(sweep.stacks);
    vec_free(&spans);
    vec_free(&memory);
    return ok;
}
