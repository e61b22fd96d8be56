/* Finding the events that only the later snapshot has.
 *
 * The time of a snapshot does not divide them: device work is reported long after it ran. So each
 * event gets a key from its node and its time, and the earlier snapshot's keys are struck off. */
#include "base/hash.h"
#include "model/difference/parts.h"

typedef struct SeenEvent {
    uint64_t key;
    bool struck;
} SeenEvent;

typedef struct Seen {
    VEC(SeenEvent) events;
    Index index;
    bool failed;
} Seen;

/* The kinds of event, so that their keys differ. */
enum { KEY_SPAN, KEY_WORK, KEY_MEMORY, KEY_WAIT, KEY_STEP };

static uint64_t event_key(uint64_t kind, uint32_t owner, int64_t time_ns) {
    return hash_numbers(kind << 32 | owner, (uint64_t)time_ns);
}

static void seen_add(Seen *seen, uint64_t key) {
    seen->failed |= !index_add(&seen->index, key, (uint32_t)seen->events.count) ||
                    !vec_push(&seen->events, (SeenEvent){key, false});
}

/* Two events can have the same key, so each earlier one answers for only one later one. */
static bool is_new(Seen *seen, uint64_t key) {
    if (!seen->events.items)
        return true;
    INDEX_EACH (at, &seen->index, key) {
        SeenEvent *event = &seen->events.items[at];
        if (event->key == key && !event->struck) {
            event->struck = true;
            return false;
        }
    }
    return true;
}

/* A snapshot ends the step in progress at its own time. */
static bool step_has_ended(const Profile *profile, const StepEvent *step) {
    return step->start_ns + step->duration_ns < profile->processes.items[step->process].life.end_ns;
}

/* Spans go by their end, since a timeline that keeps only its latest events cuts off their starts.
 */
static void earlier_events_note(Seen *seen, const Difference *difference) {
    const Timeline *timeline = &difference->earlier->timeline;
    const NodeId *nodes = difference->to_later.nodes;
    VEC_EACH (span, &timeline->spans)
        if (!(span->flags & SPAN_OPEN))
            seen_add(seen,
                     event_key(KEY_SPAN, nodes[span->node], span->start_ns + span->duration_ns));
    VEC_EACH (work, &timeline->work)
        seen_add(seen, event_key(KEY_WORK, nodes[work->node], work->start_ns));
    VEC_EACH (change, &timeline->memory)
        seen_add(seen, event_key(KEY_MEMORY, nodes[change->node], change->time_ns));
    VEC_EACH (wait, &timeline->waits)
        seen_add(seen, event_key(KEY_WAIT, nodes[wait->node], wait->call_ns));
    VEC_EACH (step, &timeline->steps)
        if (step_has_ended(difference->earlier, step))
            seen_add(seen, event_key(KEY_STEP, difference->to_later.processes[step->process],
                                     step->start_ns));
}

static bool later_events_sift(Seen *seen, Difference *difference) {
    const Timeline *timeline = &difference->later->timeline;
    Timeline *fresh = &difference->events;
    bool ok = true;
    VEC_EACH (span, &timeline->spans) {
        uint64_t key = event_key(KEY_SPAN, span->node, span->start_ns + span->duration_ns);
        if (span->flags & SPAN_OPEN ? difference->last : is_new(seen, key))
            ok = ok && vec_push(&fresh->spans, *span);
    }
    VEC_EACH (work, &timeline->work)
        if (is_new(seen, event_key(KEY_WORK, work->node, work->start_ns)))
            ok = ok && vec_push(&fresh->work, *work);
    VEC_EACH (change, &timeline->memory)
        if (is_new(seen, event_key(KEY_MEMORY, change->node, change->time_ns)))
            ok = ok && vec_push(&fresh->memory, *change);
    VEC_EACH (wait, &timeline->waits)
        if (is_new(seen, event_key(KEY_WAIT, wait->node, wait->call_ns)))
            ok = ok && vec_push(&fresh->waits, *wait);
    VEC_EACH (step, &timeline->steps)
        if ((difference->last || step_has_ended(difference->later, step)) &&
            is_new(seen, event_key(KEY_STEP, step->process, step->start_ns)))
            ok = ok && vec_push(&fresh->steps, *step);
    return ok;
}

bool events_difference(Difference *difference) {
    Seen seen = {0};
    difference->events.kept = difference->later->timeline.kept;
    earlier_events_note(&seen, difference);
    bool ok = !seen.failed && later_events_sift(&seen, difference);
    vec_free(&seen.events);
    index_free(&seen.index);
    return ok;
}
