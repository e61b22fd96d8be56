/* Device work. A completion goes into the completing thread's own tree, in a node that points at
 * its owner, so it needs no lock and the owner's thread may be gone. */
#include "base/sized.h"
#include "record/events.h"
#include "record/hooks.h"
#include "record/recorder.h"

#define DEVICES 256

/* A launch that was not recorded. No recording has this token, and it is not the zeroed launch. */
static const sctab_launch launch_ignored = {{1, 0}};

static uint64_t offsets_ns[DEVICES]; /* our clock less each device's */

uint64_t sctab_now_ns(void) {
    return clock_raw_ns();
}

void sctab_device_clock(uint32_t device, uint64_t device_ns, uint64_t host_ns) {
    if (device < DEVICES)
        STORE(offsets_ns[device], host_ns - device_ns);
}

sctab_launch sctab_device_launch(void) {
    uintptr_t epoch;
    if (!SCTAB_RECORDING() || !thread_enter_tree(ENTRY_RECORDING, &epoch))
        return launch_ignored;
    const SpoolNode *owner = thread_owner();
    const Recording *recording = owner->tree->recording;
    sctab_launch launch = {{recording_token(recording, owner),
                            owner->mode & MODE_TIMELINE ? recording_ticks(recording) : 0}};
    thread_leave(epoch);
    return launch;
}

/* The node of the work, or NULL if it is not to be recorded. */
static SpoolNode *work_node(sctab_launch launch, const sctab_work *work, sctab_site *site) {
    SpoolTree *tree = thread_state.tree;
    WorkPlace place = {recording_place(tree->recording, launch.opaque[0]), work->device};
    if (launch.opaque[0] && !place.owner)
        return NULL;
    bool untimed = !work->start_ns && !work->end_ns;
    if (untimed || work->kind > SCTAB_MEMSET || work->device >= DEVICES ||
        work->end_ns < work->start_ns || work->end_ns - work->start_ns > UINT64_C(1) << 56) {
        tree_incident(tree, untimed ? INCIDENT_WORK_UNTIMED : INCIDENT_BAD_ARGUMENT, NULL, 1);
        return NULL;
    }
    return tree_child(&tree->root, (Style)(STYLE_KERNEL + work->kind),
                      tree_label(tree, work->name, site ? &site->opaque : NULL), &place);
}

void record_work(sctab_launch launch, const sctab_work *work, sctab_site *site) {
    uintptr_t epoch;
    if (launch.opaque[0] == launch_ignored.opaque[0] || !thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    SpoolNode *node = work_node(launch, work, site);
    if (node) {
        uint64_t duration_ns = work->end_ns - work->start_ns;
        cpu_add(&node->work->moved_bytes, work->moved_bytes);
        node_add(node, duration_ns);
        uint64_t words[] = {work->start_ns + LOAD(offsets_ns[work->device]), duration_ns,
                            launch.opaque[1], work->moved_bytes};
        if (node->mode & MODE_TIMELINE &&
            !event_append(node, EVENT_WORK, work->stream, words, COUNT_OF(words)))
            event_work_lost(node->tree->recording->spool, words[0]);
    }
    thread_leave(epoch);
}

void sctab_device_complete(sctab_launch launch, const sctab_work *work) {
    sctab_work copy;
    if (!work || !sized_copy(&copy, sizeof copy, work, SIZE_THROUGH(sctab_work, moved_bytes)))
        copy = (sctab_work){.kind = UINT32_MAX, .end_ns = 1};
    record_work(launch, &copy, NULL);
}

static void real_add(uint64_t *bits, double value) {
    double sum;
    uint64_t word = *bits;
    memcpy(&sum, &word, sizeof sum);
    sum += value;
    memcpy(&word, &sum, sizeof word);
    STORE(*bits, word);
}

static SpoolCounter *counter_find(SpoolNode *node, const char *metric) {
    ScopeName label = tree_label(node->tree, metric, NULL);
    SpoolCounter **link = &node->work->counters;
    for (; *link; link = &(*link)->next)
        if ((*link)->metric->hash == label.hash)
            return *link;
    const SpoolName *name = tree_name(node->tree, label, true);
    SpoolCounter *counter = name ? tree_alloc(node->tree, sizeof *counter) : NULL;
    if (counter) {
        counter->metric = name;
        PUBLISH(*link, counter);
    } else {
        tree_incident(node->tree, INCIDENT_SPOOL_FULL, NULL, 1);
    }
    return counter;
}

void record_counter(sctab_launch launch, const sctab_work *work, const char *metric, double value) {
    uintptr_t epoch;
    if (!thread_enter_tree(ENTRY_PAUSED, &epoch))
        return;
    sctab_work timed = *work;
    timed.end_ns = max_u64(timed.end_ns, timed.start_ns + 1);
    SpoolNode *node = work_node(launch, &timed, NULL);
    SpoolCounter *counter = node ? counter_find(node, metric) : NULL;
    if (counter && !(value > -1e18 && value < 1e18)) {
        tree_incident(node->tree, INCIDENT_BAD_ARGUMENT, counter->metric, 1);
    } else if (counter) {
        uint64_t weight_ns = timed.end_ns - timed.start_ns;
        real_add(&counter->sum_bits, value);
        real_add(&counter->weighted_bits, value * (double)weight_ns);
        cpu_add(&counter->weight_ns, weight_ns);
        cpu_add(&counter->launches, 1);
    }
    thread_leave(epoch);
}
