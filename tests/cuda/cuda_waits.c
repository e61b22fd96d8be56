/* `cuda_waits FILE` prints a profile's waits in order of time, for test_cuda_transcripts.py. */
#include <stdio.h>

#include "model/file/sctab.h"

static int wait_compare(const void *a, const void *b) {
    return COMPARE(((const WaitEvent *)a)->call_ns, ((const WaitEvent *)b)->call_ns);
}

static int work_before_event(const Timeline *timeline, const WaitEvent *wait) {
    int count = 0;
    VEC_EACH (work, &timeline->work)
        count += work->stream == wait->event_stream && work->launch_ns < wait->recorded_ns;
    return count;
}

int main(int argc, char **argv) {
    Error error;
    Profile *profile = argc == 2 ? profile_load(argv[1], true, &error) : NULL;
    if (!profile)
        return 1;
    vec_sort(&profile->timeline.waits, wait_compare);
    VEC_EACH (wait, &profile->timeline.waits) {
        if (wait->kind == WAIT_STREAM_FOR_EVENT)
            printf("stream %u for %d of stream %u", wait->stream,
                   work_before_event(&profile->timeline, wait), wait->event_stream);
        else if (wait->kind == WAIT_HOST_FOR_STREAM)
            printf("host for stream %u", wait->stream);
        else
            printf("host for %s %u", wait->kind == WAIT_HOST_FOR_DEVICE ? "device" : "event",
                   wait->device);
        const Node *node = &profile->nodes.items[wait->node];
        printf(" in %s\n",
               node->key.kind == NODE_ROOT ? "" : profile_text(profile, node->key.name));
    }
    profile_free(profile);
    return 0;
}
