/* Giving the spans of autograd's threads their cause: the span around the call of `backward`.
 *
 * A trace does not record that call. But it blocks its thread until autograd has finished, so the
 * cause is the innermost span of that thread that lasts throughout the backward function. */
#include "import/fold/folding.h"

#include "model/cause.h"

typedef struct OpenSpan {
    const Span *span;
    uint64_t path; /* 0 until it is needed */
} OpenSpan;

/* A type with a cause added. */
typedef struct CausedType {
    uint64_t path;
    uint32_t base, type;
} CausedType;

typedef enum TypeRole {
    TYPE_BACKWARD = 1,
    TYPE_OPERATOR = 2,
    TYPE_MAY_CAUSE = 4,
    TYPE_STEP = 8
} TypeRole;

typedef struct Autograd {
    Trace *trace;
    uint8_t *roles;     /* by type, for those that spans had at the start */
    uint64_t *scores;   /* by track: how likely it is to call `backward`; 0 for autograd's own */
    VEC(OpenSpan) open; /* on the calling thread */
    VEC(CausedType) caused;
    Index caused_index;
} Autograd;

/* Before 1.10, PyTorch had no evaluate_function around names such as "AddmmBackward". */
static bool is_backward_function(const char *name) {
    static const char wrapper[] = "autograd::engine::evaluate_function",
                      own[] = "torch::autograd::";
    const char *word = strstr(name, "Backward");
    return strncmp(name, wrapper, strlen(wrapper)) == 0 || strncmp(name, own, strlen(own)) == 0 ||
           (word && word != name && !word[8 + strspn(word + 8, "0123456789")]);
}

/* Gives whether any type is a backward function. */
static bool roles_find(Autograd *autograd) {
    const Trace *trace = autograd->trace;
    bool any = false;
    for (size_t at = 0; at < trace->types.count; at++) {
        const EventType *type = &trace->types.items[at];
        const char *name = profile_text(trace->profile, type->name);
        bool is_operator = type->kind == NODE_OPERATOR;
        bool backward = is_operator && is_backward_function(name);
        /* Old traces have annotations among the operators, so those are told by their names. */
        bool may_cause = kind_is_cpu_span(type->kind) && type->kind != NODE_API && !backward &&
                         !(is_operator && strncmp(name, "aten::", 6) == 0);
        autograd->roles[at] = (backward ? TYPE_BACKWARD : 0) | (is_operator ? TYPE_OPERATOR : 0) |
                              (may_cause ? TYPE_MAY_CAUSE : 0) |
                              (type->step != STEP_NONE ? TYPE_STEP : 0);
        any |= backward;
    }
    return any;
}

/* A thread is autograd's if it marks no steps, and its first operator is a backward function. Of
 * the others, the one that marks steps or else runs most operators is taken for the caller. */
static uint64_t track_score(const Autograd *autograd, const Track *track) {
    const Span *first = NULL;
    uint64_t operators = 0;
    uint8_t all = 0;
    VEC_EACH (span, &track->spans) {
        uint8_t roles = autograd->roles[span->type];
        all |= roles;
        if (!(roles & TYPE_OPERATOR))
            continue;
        operators++;
        if (!first || span_sorts_before(span_interval(span), span_interval(first)))
            first = span;
    }
    if (all & TYPE_STEP)
        return UINT64_C(1) << 40 | operators;
    return first && autograd->roles[first->type] & TYPE_BACKWARD ? 0 : operators + 1;
}

static bool span_set_cause(Autograd *autograd, Span *span, uint64_t path) {
    Trace *trace = autograd->trace;
    uint64_t hash = hash_numbers(path, span->type);
    INDEX_EACH (at, &autograd->caused_index, hash) {
        const CausedType *known = autograd->caused.items + at;
        if (at < autograd->caused.count && known->path == path && known->base == span->type) {
            span->type = known->type;
            return true;
        }
    }
    EventType type = trace->types.items[span->type];
    CausedType made = {path, span->type, (uint32_t)trace->types.count};
    type.arguments = arguments_with_cause(trace->profile, type.arguments, path);
    if (type.arguments == NAME_NONE || !vec_push(&trace->types, type) ||
        !index_add(&autograd->caused_index, hash, (uint32_t)autograd->caused.count) ||
        !vec_push(&autograd->caused, made))
        return false;
    span->type = made.type;
    return true;
}

/* The path of the outermost `count` open spans. */
static uint64_t open_path(Autograd *autograd, size_t count) {
    OpenSpan *open = autograd->open.items;
    size_t known = count;
    while (known && !open[known - 1].path)
        known--;
    for (; known < count; known++) {
        const EventType *type = &autograd->trace->types.items[open[known].span->type];
        open[known].path =
            path_extend(known ? open[known - 1].path : PATH_HASH_ROOT,
                        path_step(autograd->trace->profile, type->name, type->shapes));
    }
    return open[count - 1].path;
}

static bool caller_enter(Autograd *autograd, const Span *span) {
    while (
        autograd->open.count &&
        !span_nests_in(span_interval(span),
                       span_interval(autograd->open.items[autograd->open.count - 1].span).end_ns))
        autograd->open.count--;
    return vec_push(&autograd->open, (OpenSpan){span, 0});
}

static bool span_link(Autograd *autograd, Span *span) {
    const OpenSpan *open = autograd->open.items;
    size_t count = autograd->open.count;
    while (count &&
           !(autograd->roles[open[count - 1].span->type] & TYPE_MAY_CAUSE &&
             span_nests_in(span_interval(span), span_interval(open[count - 1].span).end_ns)))
        count--;
    return !count || span_set_cause(autograd, span, open_path(autograd, count));
}

static bool track_link(Autograd *autograd, Track *worker, Track *caller) {
    if (!spans_sort(worker->spans.items, worker->spans.count) ||
        !spans_sort(caller->spans.items, caller->spans.count))
        return false;
    autograd->open.count = 0;
    size_t next = 0;
    int64_t top_end_ns = INT64_MIN;
    VEC_EACH (span, &worker->spans) {
        if (span_nests_in(span_interval(span), top_end_ns))
            continue;
        top_end_ns = span_interval(span).end_ns;
        for (; next < caller->spans.count && caller->spans.items[next].start_ns <= span->start_ns;
             next++)
            if (!caller_enter(autograd, &caller->spans.items[next]))
                return false;
        if (kind_is_cpu_span(autograd->trace->types.items[span->type].kind) &&
            !span_link(autograd, span))
            return false;
    }
    return true;
}

static bool tracks_link(Autograd *autograd) {
    Trace *trace = autograd->trace;
    Track *tracks = trace->tracks.items;
    /* By process: the caller's position plus one. */
    uint32_t *callers = calloc(trace->processes.count + 1, sizeof *callers);
    bool ok = callers != NULL;
    for (uint32_t at = 0; ok && at < trace->tracks.count; at++) {
        uint32_t *caller = &callers[tracks[at].process];
        autograd->scores[at] = track_score(autograd, &tracks[at]);
        if (autograd->scores[at] > (*caller ? autograd->scores[*caller - 1] : 0))
            *caller = at + 1;
    }
    for (uint32_t at = 0; ok && at < trace->tracks.count; at++)
        if (!autograd->scores[at] && callers[tracks[at].process])
            ok = track_link(autograd, &tracks[at], &tracks[callers[tracks[at].process] - 1]);
    free(callers);
    return ok;
}

bool autograd_link(Trace *trace) {
    if (trace->tracks.count < 2)
        return true;
    Autograd autograd = {.trace = trace,
                         .roles = calloc(trace->types.count + 1, sizeof *autograd.roles),
                         .scores = calloc(trace->tracks.count, sizeof *autograd.scores)};
    bool ok =
        autograd.roles && autograd.scores && (!roles_find(&autograd) || tracks_link(&autograd));
    free(autograd.roles);
    free(autograd.scores);
    vec_free(&autograd.open);
    vec_free(&autograd.caused);
    index_free(&autograd.caused_index);
    return ok;
}
