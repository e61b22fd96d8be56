/* Counting device time once where one piece of work covers others.
 *
 *   linear: 12 ---------------------- 332      linear is one call of 20 in the figures, and two
 *   addmm:      25 ------------ 325            pieces, of 13 and 7, on the timeline.
 */
#include "import/writers/stages.h"
#include "model/nesting.h"

typedef struct Covering {
    Interval time;
    uint32_t track, record;
    int64_t uncovered_from_ns, own_ns;
    bool has_children;
} Covering;

typedef VEC(Covering) Coverings;

static int covering_compare(const void *left, const void *right) {
    const Covering *a = left, *b = right;
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    int order = span_sorts_before(b->time, a->time) - span_sorts_before(a->time, b->time);
    return order ? order : COMPARE(a->record, b->record);
}

/* Gives the parent the stretch from its last child's end until `end_ns`. */
static bool piece_add(Trace *trace, Covering *parent, int64_t end_ns) {
    Record piece = trace->records.items[parent->record];
    if (end_ns <= parent->uncovered_from_ns)
        return true;
    piece.start_ns = parent->uncovered_from_ns;
    piece.duration_ns = end_ns - piece.start_ns;
    piece.timeline_only = true;
    parent->own_ns += piece.duration_ns;
    return vec_push(&trace->records, piece);
}

static bool covering_close(Trace *trace, Covering *parent) {
    if (!parent->has_children)
        return true;
    if (!piece_add(trace, parent, parent->time.end_ns))
        return false;
    trace->records.items[parent->record].duration_ns = parent->own_ns;
    trace->records.items[parent->record].figures_only = true;
    return true;
}

/* The front of the sorted list serves as the stack of open work. */
static bool coverings_split(Trace *trace, Covering *list, size_t count) {
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        Covering work = list[i];
        while (depth && (list[depth - 1].track != work.track ||
                         !span_nests_in(work.time, list[depth - 1].time.end_ns)))
            if (!covering_close(trace, &list[--depth]))
                return false;
        if (depth) {
            Covering *parent = &list[depth - 1];
            if (!piece_add(trace, parent, work.time.start_ns))
                return false;
            parent->has_children = true;
            parent->uncovered_from_ns = max_i64(parent->uncovered_from_ns, work.time.end_ns);
        }
        list[depth++] = work;
    }
    while (depth)
        if (!covering_close(trace, &list[--depth]))
            return false;
    return true;
}

bool nested_work_split(Trace *trace) {
    Coverings list = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < trace->records.count; i++) {
        const Record *record = &trace->records.items[i];
        if (record->may_cover && kind_is_device_work(trace->types.items[record->type].kind))
            ok = vec_push(&list,
                          (Covering){{record->start_ns, record->start_ns + record->duration_ns},
                                     record->track,
                                     i,
                                     record->start_ns,
                                     0,
                                     false});
    }
    vec_sort(&list, covering_compare);
    ok = ok && coverings_split(trace, list.items, list.count);
    vec_free(&list);
    return ok;
}
