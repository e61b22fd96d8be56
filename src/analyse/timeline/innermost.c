/* Flattens each thread's nested calls into consecutive stretches. */
#include "analyse/timeline/innermost.h"

static bool stretch_begin(ThreadStretches *thread, int64_t start_ns) {
    CallId call = thread->open.count ? thread->open.items[thread->open.count - 1] : CALL_NONE;
    size_t count = thread->list.count;
    if (!count || thread->list.items[count - 1].start_ns < start_ns)
        return vec_push(&thread->list, (Stretch){start_ns, call});
    thread->list.items[count - 1].call = call;
    return true;
}

static bool calls_close(ThreadStretches *thread, const Calls *calls, int64_t until_ns) {
    while (thread->open.count) {
        int64_t end_ns = calls->items[thread->open.items[thread->open.count - 1]].own_end_ns;
        if (end_ns > until_ns)
            break;
        thread->open.count--;
        if (!stretch_begin(thread, end_ns))
            return false;
    }
    return true;
}

bool innermost_build(Innermost *innermost, const Profile *profile) {
    *innermost = (Innermost){.threads = calloc(profile->threads.count + 1, sizeof(ThreadStretches)),
                             .thread_count = profile->threads.count};
    const Calls *calls = &innermost->calls;
    bool ok = calls_build(&innermost->calls, profile) && innermost->threads;
    for (CallId id = 0; ok && id < calls->count; id++) {
        const SpanEvent *span = calls->items[id].event;
        const Node *node = &profile->nodes.items[span->node];
        ThreadStretches *thread = &innermost->threads[node->thread];
        if (kind_is_cpu_span(node->key.kind) && span->duration_ns)
            ok = calls_close(thread, calls, span->start_ns) && vec_push(&thread->open, id) &&
                 stretch_begin(thread, span->start_ns);
    }
    for (size_t at = 0; ok && at < innermost->thread_count; at++)
        ok = calls_close(&innermost->threads[at], calls, INT64_MAX);
    return ok;
}

void innermost_free(Innermost *innermost) {
    for (size_t at = 0; innermost->threads && at < innermost->thread_count; at++) {
        vec_free(&innermost->threads[at].list);
        vec_free(&innermost->threads[at].open);
    }
    free(innermost->threads);
    calls_free(&innermost->calls);
}

Stretch innermost_at(const Innermost *innermost, uint32_t thread, int64_t time_ns) {
    const Stretch *list = innermost->threads[thread].list.items;
    size_t low = 0, high = innermost->threads[thread].list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list[middle].start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? list[low - 1] : (Stretch){INT64_MIN, CALL_NONE};
}
