/* Finding operators that were dispatched twice.
 *
 * PyTorch may record one call of an operator at two levels of its dispatcher, as an aten::sum whose
 * only child is another aten::sum. The inner one is a "redispatch" and no call of its own. */
#include "import/fold/folding.h"

ALWAYS_INLINE bool span_holds(const Span *parent, const Span *span) {
    return span_nests_in(span_interval(span), parent->start_ns + parent->duration_ns);
}

ALWAYS_INLINE bool may_be_redispatch(const Trace *trace, const Span *parent, const Span *child) {
    const EventType *outer = &trace->types.items[parent->type];
    const EventType *inner = &trace->types.items[child->type];
    return outer->name == inner->name && span_holds(parent, child) &&
           (trace->rules->absorbs_only_child ||
            (outer->kind == NODE_OPERATOR && inner->kind == NODE_OPERATOR));
}

/* In sorted order a first child directly follows its parent, so each such pair of one name is
 * flagged at once, and the parent goes on a stack. The flags are taken back if a second child turns
 * up: a span that lies inside the parent but not inside the first child. */
bool redispatches_flag(const Trace *trace, Span *spans, size_t count) {
    VEC(Span *) parents = {0};
    bool ok = true;
    for (size_t i = 1; ok && i < count; i++) {
        Span *span = &spans[i];
        while (parents.count && !span_holds(parents.items[parents.count - 1] + 1, span)) {
            Span *parent = parents.items[--parents.count], *first_child = parent + 1;
            if (span_holds(parent, span))
                parent->redispatches = first_child->redispatch = false;
        }
        if (may_be_redispatch(trace, span - 1, span)) {
            span[-1].redispatches = span->redispatch = true;
            ok = vec_push(&parents, span - 1);
        }
    }
    vec_free(&parents);
    return ok;
}
