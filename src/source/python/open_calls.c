/* The rare cases of a list of open calls. */
#include "source/python/open_calls.h"

#include <string.h>

#include "record/framework.h"

bool open_calls_grow(OpenCalls *calls) {
    bool outermost = thread_own_work_begin();
    bool grown = vec_push(calls, (OpenCall){0});
    thread_own_work_end(outermost);
    calls->count -= grown;
    if (!grown)
        framework_warn_no_memory();
    return grown;
}

/* Calls end out of order where a thread switches between stacks, as with greenlets. */
uint64_t open_calls_remove_outer(OpenCalls *calls, const void *identity) {
    for (size_t i = calls->count; i-- > 0;) {
        if (calls->items[i].identity == identity) {
            uint64_t token = calls->items[i].token;
            memmove(&calls->items[i], &calls->items[i + 1],
                    (--calls->count - i) * sizeof(OpenCall));
            return token;
        }
    }
    return 0;
}
