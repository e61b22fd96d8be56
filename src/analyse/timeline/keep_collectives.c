/* Thins a timeline down to what waiting across ranks is found from. */
#include <string.h>

#include "analyse/calls.h"
#include "analyse/timeline/ranks.h"

/* Keeps the collectives, and the spans that were open when one ended: those may hold waiting. */
bool timeline_keep_collectives(Profile *profile, const char *communication) {
    Timeline *timeline = &profile->timeline;
    LoopSurvey survey;
    Intervals ends = {0};
    VEC(SpanEvent) spans = {0};
    VEC(WorkEvent) work = {0};
    bool ok = survey_build(&survey, profile, communication);
    VEC_EACH (event, &timeline->work) {
        int64_t end_ns = work_time(event).end_ns;
        if (ok && survey_node_is(&survey, event->node, ROLE_COLLECTIVE))
            ok =
                vec_push(&work, *event) && vec_push(&ends, (Interval){add_i64(end_ns, -1), end_ns});
    }
    unsigned roles = ROLE_COLLECTIVE | ROLE_COMMUNICATION;
    VEC_EACH (event, &timeline->spans) {
        int64_t end_ns = span_time(event).end_ns;
        if (ok && survey_node_is(&survey, event->node, roles))
            ok = vec_push(&ends, (Interval){add_i64(end_ns, -1), end_ns});
    }
    intervals_unite(&ends);
    VEC_EACH (event, &timeline->spans) {
        size_t next = intervals_find(&ends, event->start_ns);
        if (ok && (survey_node_is(&survey, event->node, roles) ||
                   (next < ends.count && ends.items[next].start_ns < span_time(event).end_ns)))
            ok = vec_push(&spans, *event);
    }
    survey_free(&survey);
    vec_free(&ends);
    vec_free(&timeline->spans);
    vec_free(&timeline->work);
    vec_free(&timeline->memory);
    vec_free(&timeline->waits);
    memcpy(&timeline->spans, &spans, sizeof spans);
    memcpy(&timeline->work, &work, sizeof work);
    return ok;
}
