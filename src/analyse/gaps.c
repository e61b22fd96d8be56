/* Finds a device's gaps, then the call path that the work after each one was waiting for. */
#include "analyse/gaps.h"

#include <string.h>

#include "analyse/calls.h"
#include "model/device_coverage.h"

/* A work event under the keys that order it. */
typedef struct Launch {
    uint64_t user;
    uint32_t device;
    const WorkEvent *work;
} Launch;

typedef struct Search {
    const Profile *profile;
    Calls calls;
    Intervals sessions;
    VEC(Launch) launches;           /* by user, device and start */
    NodeId *first_node, *next_node; /* each process's CPU spans, ascending */
    uint32_t *depths;               /* by node id */
    bool *launches_work;            /* by thread */
    int64_t *thread_ns;             /* by thread; zero between uses */
} Search;

static int launch_compare(const void *left, const void *right) {
    const Launch *a = left, *b = right;
    if (a->user != b->user)
        return COMPARE(a->user, b->user);
    if (a->device != b->device)
        return COMPARE(a->device, b->device);
    if (a->work->start_ns != b->work->start_ns)
        return COMPARE(a->work->start_ns, b->work->start_ns);
    return COMPARE(a->work->launch_ns, b->work->launch_ns);
}

static size_t launch_find(const Search *search, const DeviceActivity *device, int64_t start_ns) {
    Launch key = {device->user, device->device,
                  &(WorkEvent){.start_ns = start_ns, .launch_ns = INT64_MIN}};
    size_t low = 0, high = search->launches.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (launch_compare(&search->launches.items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool search_open(Search *search, const Profile *profile) {
    *search = (Search){.profile = profile,
                       .first_node = calloc(profile->processes.count + 1, sizeof(NodeId)),
                       .next_node = calloc(profile->nodes.count + 1, sizeof(NodeId)),
                       .depths = calloc(profile->nodes.count + 1, sizeof(uint32_t)),
                       .launches_work = calloc(profile->threads.count + 1, sizeof(bool)),
                       .thread_ns = calloc(profile->threads.count + 1, sizeof(int64_t))};
    if (!search->first_node || !search->next_node || !search->depths || !search->launches_work ||
        !search->thread_ns)
        return false;
    for (size_t id = 0; id < profile->nodes.count; id++)
        if (profile->nodes.items[id].key.parent != NODE_NONE)
            search->depths[id] = search->depths[profile->nodes.items[id].key.parent] + 1;
    for (size_t process = 0; process < profile->processes.count; process++)
        search->first_node[process] = NODE_NONE;
    for (NodeId id = (NodeId)profile->nodes.count; id-- > 0;) {
        if (kind_is_cpu_span(profile->nodes.items[id].key.kind)) {
            search->next_node[id] = search->first_node[node_process(profile, id)];
            search->first_node[node_process(profile, id)] = id;
        }
    }
    VEC_EACH (work, &profile->timeline.work) {
        const Node *node = &profile->nodes.items[work->node];
        search->launches_work[node->thread] = true;
        if (!vec_push(&search->launches,
                      (Launch){device_user(profile, node_process(profile, work->node)),
                               node->key.device, work}))
            return false;
    }
    vec_sort(&search->launches, launch_compare);
    return calls_build(&search->calls, profile) &&
           intervals_of_sessions(&search->sessions, profile);
}

static void search_close(Search *search) {
    calls_free(&search->calls);
    vec_free(&search->sessions);
    vec_free(&search->launches);
    free(search->first_node);
    free(search->next_node);
    free(search->depths);
    free(search->launches_work);
    free(search->thread_ns);
}

/* Work belongs to the last session that had begun by its launch. */
static size_t work_session(const Search *search, const WorkEvent *work) {
    int64_t origin_ns = work_origin_ns(work);
    size_t at = intervals_find(&search->sessions, origin_ns);
    at += intervals_hold(&search->sessions, origin_ns);
    return at ? at - 1 : 0;
}

/* Which thread to look at: one that was under scopes for most of the gap, and of those the one that
 * launched the next work, or else one that launches at all. A sleeping helper thread comes last. */
static int thread_standing(const Search *search, uint32_t thread, uint32_t launcher,
                           int64_t half_ns) {
    return 4 * (search->thread_ns[thread] > half_ns) + 2 * (thread == launcher) +
           search->launches_work[thread];
}

/* Ties go by name, as node ids depend on how the profile was read. */
static bool is_deeper(const Search *search, NodeId a, NodeId b) {
    const Profile *profile = search->profile;
    if (search->depths[a] != search->depths[b])
        return search->depths[a] > search->depths[b];
    return strcmp(profile_text(profile, profile->nodes.items[a].key.name),
                  profile_text(profile, profile->nodes.items[b].key.name)) < 0;
}

/* On that thread, the deepest path that ran for most of the gap, or else the one that ran longest.
 * A call that ran for under a quarter of it, such as the launch that ends it, explains nothing. */
static NodeId gap_explain(Search *search, uint32_t process, uint32_t launcher, Interval gap) {
    const Node *nodes = search->profile->nodes.items;
    NodeId first = search->first_node[process], best = NODE_NONE;
    int64_t half_ns = interval_ns(gap) / 2, best_ns = 0;
    int best_standing = 0;
    for (NodeId id = first; id != NODE_NONE; id = search->next_node[id]) {
        int64_t *sum_ns = &search->thread_ns[nodes[id].thread];
        if (search->depths[id] == 1)
            *sum_ns = add_i64(*sum_ns, calls_cover_ns(&search->calls, id, gap));
    }
    for (NodeId id = first; id != NODE_NONE; id = search->next_node[id]) {
        int64_t covered_ns = min_i64(calls_cover_ns(&search->calls, id, gap), half_ns + 1);
        int standing = thread_standing(search, nodes[id].thread, launcher, half_ns);
        if (covered_ns && covered_ns >= half_ns / 2 &&
            (standing != best_standing ? standing > best_standing
             : covered_ns != best_ns   ? covered_ns > best_ns
                                       : is_deeper(search, id, best))) {
            best = id;
            best_ns = covered_ns;
            best_standing = standing;
        }
    }
    for (NodeId id = first; id != NODE_NONE; id = search->next_node[id])
        search->thread_ns[nodes[id].thread] = 0;
    return best;
}

static void gap_count(DeviceIdle *idle, Interval gap) {
    idle->idle_ns = add_i64(idle->idle_ns, interval_ns(gap));
    size_t at = idle->count;
    idle->count += idle->count < LONGEST_GAPS;
    for (; at && interval_ns(idle->longest[at - 1].time) < interval_ns(gap); at--)
        if (at < LONGEST_GAPS)
            idle->longest[at] = idle->longest[at - 1];
    if (at < LONGEST_GAPS)
        idle->longest[at].time = gap;
}

/* After --device-every: the device may have been busy with what was launched between these. */
static bool untraced_between(const Intervals *untraced, const WorkEvent *a, const WorkEvent *b) {
    size_t at = intervals_find(untraced, work_origin_ns(a));
    return at < untraced->count && untraced->items[at].start_ns < work_origin_ns(b);
}

static bool device_search(Search *search, const DeviceActivity *device, DeviceIdle *idle) {
    Intervals untraced = {0};
    bool ok = device_untraced_times(search->profile, device->process, &untraced);
    const Launch *launches = search->launches.items;
    for (size_t i = 1; i < device->busy.count; i++) {
        Interval gap = {device->busy.items[i - 1].end_ns, device->busy.items[i].start_ns};
        size_t next = launch_find(search, device, gap.end_ns);
        if (work_session(search, launches[next - 1].work) ==
                work_session(search, launches[next].work) &&
            !untraced_between(&untraced, launches[next - 1].work, launches[next].work))
            gap_count(idle, gap);
    }
    for (size_t i = 0; i < idle->count; i++) {
        Gap *gap = &idle->longest[i];
        NodeId next = launches[launch_find(search, device, gap->time.end_ns)].work->node;
        gap->scope = gap_explain(search, node_process(search->profile, next),
                                 search->profile->nodes.items[next].thread, gap->time);
        if (gap->scope != NODE_NONE)
            gap->scope_ns = calls_cover_ns(&search->calls, gap->scope, gap->time);
    }
    vec_free(&untraced);
    return ok;
}

DeviceIdle *gaps_find(const Profile *profile, const Devices *devices) {
    Search search;
    DeviceIdle *idle =
        search_open(&search, profile) ? calloc(devices->count + 1, sizeof *idle) : NULL;
    for (size_t i = 0; idle && search.launches.count && i < devices->count; i++) {
        if (!device_search(&search, &devices->items[i], &idle[i])) {
            free(idle);
            idle = NULL;
        }
    }
    search_close(&search);
    return idle;
}
