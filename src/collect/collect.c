/* Collecting a spool: find its nodes, rebuild the trees in the model, and make the figures add up.
 */
#include "collect/collector.h"

#include <stdio.h>
#include <string.h>

/* After this long the tick rate is known to about one part in a million. */
#define SETTLED_RATE_NS 50000000

const Measure measure_steps_ended = {"steps_ended", MEASURE_COUNT, MEASURE_SUM};
const Measure measure_last_step = {"last_step_ns", MEASURE_NS, MEASURE_MAX};

const void *collector_at(Collector *collector, const void *pointer, size_t size_bytes) {
    size_t offset = (uintptr_t)pointer - (uintptr_t)collector->spool->self;
    size_t limit = min_u64(collector->source->size_bytes, ACQUIRE(collector->spool->used_bytes));
    if (offset < limit && size_bytes <= limit - offset && offset % 8 == 0)
        return (const char *)collector->spool + offset;
    collector->damaged += pointer != NULL;
    return NULL;
}

static const SpoolNode *node_at(Collector *collector, const void *pointer, size_t size_bytes) {
    bool aligned =
        ((uintptr_t)pointer - (uintptr_t)collector->spool->self) % _Alignof(SpoolNode) == 0;
    collector->damaged += pointer && !aligned;
    return aligned ? collector_at(collector, pointer, size_bytes) : NULL;
}

/* Not terminated. NULL if there is none. */
static const char *name_text(Collector *collector, const SpoolName *name, size_t *length) {
    const SpoolName *found = collector_at(collector, name, sizeof *found);
    *length = found ? min_u64(found->length, SPOOL_NAME_MAX_BYTES) : 0;
    return *length && collector_at(collector, name, sizeof *found + *length) ? found->text : NULL;
}

NameId collector_name(Collector *collector, const SpoolName *name) {
    Names *names = &collector->profile->names;
    size_t length;
    const char *text = name_text(collector, name, &length);
    return text ? names_intern(names, text, length) : names_intern_text(names, "[unnamed]");
}

void collector_name_copy(Collector *collector, const SpoolName *name, char *out,
                         size_t size_bytes) {
    size_t length;
    const char *text = name_text(collector, name, &length);
    snprintf(out, size_bytes, "%.*s", text ? (int)length : 0, text ? text : "");
}

NodeReading *collector_reading(Collector *collector, const SpoolNode *pointer) {
    const SpoolNode *node = node_at(collector, pointer, sizeof *node);
    bool read =
        node && node->number < collector->count && collector->readings[node->number].node == node;
    return read ? &collector->readings[node->number] : NULL;
}

/* Also fills in the key's details. */
static NameId node_name(Collector *collector, const NodeReading *reading, NodeKey *key) {
    const SpoolName *name = reading->node->name;
    size_t length;
    const char *text =
        style_is_framework(reading->style) ? name_text(collector, name, &length) : NULL;
    if (text && details_split(&text, &length, collector->profile, key))
        return names_intern(&collector->profile->names, text, length);
    bool is_place = reading->style == STYLE_FUNCTION && name != collector->spool->overflow_name;
    const char *place = is_place ? name_text(collector, name, &length) : NULL;
    return place ? function_name(collector->functions, collector->profile, place, length)
                 : collector_name(collector, name);
}

static NameId fixed_text(Collector *collector, const char *text, size_t size_bytes) {
    return names_intern(&collector->profile->names, text, strnlen(text, size_bytes));
}

static ClockPair pair_now(const Collector *collector) {
    if (!collector->spool->ticks_are_ns)
        return clock_pair();
    uint64_t now_ns = collector->source->clock_ns ? collector->source->clock_ns() : clock_raw_ns();
    return (ClockPair){now_ns, now_ns};
}

static uint64_t scale_between(ClockPair earlier, ClockPair later) {
    uint64_t ticks = later.ticks - earlier.ticks, ns = later.raw_ns - earlier.raw_ns;
    Uint128 scale = ticks ? ((Uint128)ns << SCALE_BITS) / ticks : (Uint128)1 << SCALE_BITS;
    return scale < UINT64_MAX ? (uint64_t)scale : UINT64_MAX;
}

/* The tick rate comes from the two clocks' readings at the start and at the end, so starting costs
 * no calibration, and the error of a duration stays within that of one reading. */
static void scale_find(Collector *collector) {
    const Spool *spool = collector->spool;
    char boot[sizeof spool->boot];
    os_boot_id(boot, sizeof boot);
    bool ended = ACQUIRE(spool->ended), same_boot = strncmp(boot, spool->boot, sizeof boot) == 0;
    ClockPair later = ended ? spool->end : same_boot ? pair_now(collector) : spool->made;
    collector->ns_per_tick =
        spool->ticks_are_ns ? UINT64_C(1) << SCALE_BITS : scale_between(spool->start, later);
    SnapshotSeries *series = collector->source->series;
    if (!series || spool->ticks_are_ns)
        return;
    if (!series->ns_per_tick && series->began.raw_ns)
        series->ns_per_tick = scale_between(series->began, clock_pair());
    else if (!series->ns_per_tick && later.raw_ns - spool->start.raw_ns >= SETTLED_RATE_NS)
        series->ns_per_tick = collector->ns_per_tick;
    if (series->ns_per_tick)
        collector->ns_per_tick = series->ns_per_tick;
}

static void end_find(Collector *collector) {
    const Spool *spool = collector->spool;
    const ClockPair *death = collector->source->death;
    collector->end = ACQUIRE(spool->ended)        ? spool->end.ticks
                     : collector->source->running ? pair_now(collector).ticks
                     : !death                     ? spool->made.ticks
                     : spool->ticks_are_ns        ? death->raw_ns
                                                  : death->ticks;
}

/* A running program's open scopes count up to the moment before the first node was read, or they
 * would take in the time that reading takes. A dead one lived at least until its last scope began.
 */
static void open_ends_find(Collector *collector) {
    uint64_t before_reading = collector->end;
    for (uint32_t i = 0; i < collector->count; i++)
        collector->end = max_u64(collector->end, collector->readings[i].start);
    for (uint32_t i = 0; i < collector->count; i++) {
        NodeReading *reading = &collector->readings[i];
        if (reading->open)
            reading->end = collector->source->running ? max_u64(before_reading, reading->start)
                                                      : collector->end;
    }
}

/* A damaged count must not ask for more than the spool could hold. */
static uint32_t nodes_count(const Collector *collector) {
    uint64_t nodes = min_u64(ACQUIRE(collector->spool->nodes), 1U << SPOOL_NODE_BITS);
    uint64_t used_bytes =
        min_u64(ACQUIRE(collector->spool->used_bytes), collector->source->size_bytes);
    return (uint32_t)min_u64(nodes, used_bytes / sizeof(SpoolNode));
}

static bool trees_find(Collector *collector) {
    const SpoolTree *pointer = ACQUIRE(collector->spool->trees), *tree;
    while (collector->trees.count < nodes_count(collector) &&
           (tree = (const SpoolTree *)node_at(collector, pointer, sizeof *tree))) {
        if (!vec_push(&collector->trees, tree))
            return false;
        pointer = tree->next;
    }
    collector->count = nodes_count(collector);
    collector->readings = calloc(collector->count + 1, sizeof *collector->readings);
    return collector->readings != NULL;
}

/* Numbers rise along a tree's list, and from parent or owner to child. */
static bool nodes_read(Collector *collector, const SpoolTree *tree) {
    const SpoolNode *node = &tree->root;
    for (; node && node->number < collector->count;
         node = node_at(collector, ACQUIRE(node->next), sizeof *node)) {
        NodeReading *reading = &collector->readings[node->number];
        if (reading->node || node->style >= STYLES ||
            (node->style == STYLE_ROOT) != (node == &tree->root)) {
            collector->damaged++;
            break;
        }
        *reading = (NodeReading){.node = node, .id = NODE_NONE, .style = node->style};
        if (!reading_take(collector, reading))
            return false;
    }
    return true;
}

/* What another thread has called this one, or NULL. */
static const SpoolName *given_name_find(Collector *collector, int64_t tid) {
    enum { MOST_NAMES = 1 << 20 }; /* only a damaged list is longer */
    const SpoolThreadName *given =
        collector_at(collector, ACQUIRE(collector->spool->thread_names), sizeof *given);
    for (int seen = 0; given && given->tid != tid && seen < MOST_NAMES; seen++)
        given = collector_at(collector, given->next, sizeof *given);
    return given ? given->name : NULL;
}

/* A thread appears in the profile once it has something to show. */
NodeId collector_root(Collector *collector, NodeReading *root) {
    if (root->id != NODE_NONE)
        return root->id;
    Profile *profile = collector->profile;
    const SpoolTree *tree = (const SpoolTree *)root->node;
    uint64_t words[SPOOL_THREAD_NAME_WORDS];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = LOAD(tree->name[i]);
    const SpoolName *given = given_name_find(collector, tree->tid);
    NameId name = LOAD(tree->users) > 1 ? names_intern_text(&profile->names, "[other threads]")
                  : given               ? collector_name(collector, given)
                                        : fixed_text(collector, (const char *)words, sizeof words);
    uint32_t thread = profile_add_thread(profile, 0, tree->tid, name);
    root->id = thread == UINT32_MAX ? NODE_NONE : profile->threads.items[thread].root;
    return root->id;
}

static NodeReading *parent_find(Collector *collector, const NodeReading *reading,
                                const SpoolWork *work) {
    const SpoolNode *pointer = work && work->owner ? work->owner : reading->node->parent;
    const SpoolNode *node = node_at(collector, pointer, sizeof *node);
    if (!node || node->number >= reading->node->number)
        return NULL;
    NodeReading *parent = &collector->readings[node->number];
    bool fits = parent->style == STYLE_ROOT ||
                (parent->style < STYLE_MARK && reading->style != STYLE_ASYNC);
    return parent->node == node && fits ? parent : NULL;
}

static bool node_make(Collector *collector, NodeReading *reading) {
    static const NodeKind kinds[STYLES] = {[STYLE_BLOCK] = NODE_SCOPE,
                                           [STYLE_API] = NODE_API,
                                           [STYLE_PAIR] = NODE_SCOPE,
                                           [STYLE_RANGE] = NODE_SCOPE,
                                           [STYLE_MARK] = NODE_MARK,
                                           [STYLE_STEP] = NODE_MARK,
                                           [STYLE_FUNCTION] = NODE_SCOPE,
                                           [STYLE_ASYNC] = NODE_ASYNC,
                                           [STYLE_KERNEL] = NODE_KERNEL,
                                           [STYLE_COPY] = NODE_COPY,
                                           [STYLE_MEMSET] = NODE_MEMSET,
                                           [STYLE_OPERATOR] = NODE_OPERATOR,
                                           [STYLE_ANNOTATION] = NODE_ANNOTATION,
                                           [STYLE_PYTHON] = NODE_PYTHON};
    const SpoolNode *node = reading->node;
    if (reading->style == STYLE_ROOT)
        return !ACQUIRE(node->memory) || (collector_root(collector, reading) != NODE_NONE &&
                                          extras_collect(collector, reading));
    if (step_is_overruled(collector, reading)) {
        reading->node = NULL;
        return true;
    }
    const SpoolWork *work = collector_at(collector, node->work, sizeof *work);
    NodeReading *parent = parent_find(collector, reading, work);
    if (!parent) {
        /* In a snapshot, an owner can be newer than the reading of its tree. */
        collector->damaged += !collector->source->running;
        reading->node = NULL;
        return true;
    }
    reading->parent = (uint32_t)(parent - collector->readings);
    bool overflow = reading->style < STYLE_MARK && node->name == collector->spool->overflow_name;
    NodeKey key = {.parent =
                       parent->style == STYLE_ROOT ? collector_root(collector, parent) : parent->id,
                   .kind = overflow ? NODE_OVERFLOW : kinds[reading->style],
                   .device = work ? (uint16_t)work->device : 0};
    key.name = node_name(collector, reading, &key);
    second_dispatch_key(collector, reading, &key);
    cause_key(collector, reading, &key);
    reading->id = profile_node(collector->profile, key);
    return reading->id != NODE_NONE && extras_collect(collector, reading);
}

static int64_t signed_ns(const Collector *collector, uint64_t ticks) {
    return (int64_t)ticks < 0 ? -collector_ns(collector, -ticks) : collector_ns(collector, ticks);
}

/* Applies a node's corrections, and finds its self time. Gives what its parent owes to it. */
static int64_t self_settle(Collector *collector, const NodeReading *reading, Node *part) {
    static const SpoolShift none;
    const SpoolShift *shift = collector_at(collector, ACQUIRE(reading->node->shift), sizeof *shift);
    shift = shift ? shift : &none;
    uint32_t open_calls = (uint32_t)min_u64(LOAD(shift->open), INT32_MAX);
    int64_t flat_ns = collector_ns(collector, LOAD(shift->flat));
    part->redispatched = min_u64(LOAD(shift->pieces), COLLECT_MAX_NS);
    part->calls += part->redispatched + open_calls;
    part->open_calls += open_calls;
    /* A snapshot or a crash can catch a parent a call behind its children. */
    part->total_ns =
        max_i64(part->total_ns + signed_ns(collector, LOAD(shift->total)), reading->children_ns);
    if (reading->node->flat && reading->style == STYLE_FUNCTION) {
        /* Only a call that has not ended is missing from the total. */
        part->total_ns = open_calls ? max_i64(part->total_ns, flat_ns) : part->total_ns;
        return part->self_ns = flat_ns;
    }
    part->self_ns = max_i64(part->total_ns - reading->children_ns - flat_ns, 0);
    return part->total_ns;
}

/* Children come first, so `children_ns` is complete. */
static bool figures_settle(Collector *collector, NodeReading *reading) {
    /* With every event at hand, their rounded times are used, so that table and timeline agree. */
    bool from_events = reading->style < STYLE_KERNEL && reading->calls && !collector->events_from &&
                       reading->event_calls == reading->calls && !ACQUIRE(reading->node->shift);
    uint64_t cut_calls =
        min_u64(LOAD(reading->node->cut_calls), min_u64(reading->calls, INT32_MAX));
    Node part = {.calls = reading->calls + (reading->start != 0) +
                          min_u64(LOAD(reading->node->folded_calls), COLLECT_MAX_NS),
                 .open_calls = reading->open + (uint32_t)cut_calls,
                 .total_ns = from_events ? reading->event_total_ns : reading->total_ns,
                 .timing = from_events ? reading->event_timing : reading->timing};
    NodeReading *parent = &collector->readings[reading->parent];
    if (reading->start)
        part.total_ns += collector_time_ns(collector, reading->end) -
                         collector_time_ns(collector, reading->start);
    if (reading->style < STYLE_MARK) {
        int64_t share_ns = self_settle(collector, reading, &part);
        if (!cost_settle(collector, reading, &part))
            return false;
        parent->children_ns = min_i64(parent->children_ns + share_ns, COLLECT_MAX_NS);
        /* The overflow nodes already stand for the flat nodes' time. */
        if (reading->node->flat && parent->style == STYLE_ROOT)
            parent->children_ns -= min_i64(share_ns, parent->children_ns);
    }
    return node_merge(&collector->profile->nodes.items[reading->id], &part, NULL);
}

static bool process_add(Collector *collector) {
    const Spool *spool = collector->spool;
    Process process = {.name = fixed_text(collector, spool->name, sizeof spool->name),
                       .host = fixed_text(collector, spool->host, sizeof spool->host),
                       .pid = spool->identity.pid,
                       .rank = spool->rank < 0 ? RANK_NONE : spool->rank};
    for (int space = 0; space < SPOOL_SPACES; space++)
        process.memory[space] = (MemoryLevel){LOAD(spool->memory[space].current_bytes),
                                              LOAD(spool->memory[space].peak_bytes)};
    collector->profile->has_memory = LOAD(spool->has_memory);
    return profile_add_process(collector->profile, process) == 0;
}

static bool session_add(Collector *collector) {
    int64_t start_ns = collector->spool->epoch_ns;
    Interval life = {start_ns, collector_time_ns(collector, collector->end)};
    /* A process that died unseen lived at least as long as any of its threads was in scopes. */
    for (uint32_t i = 0; i < collector->count; i++)
        if (collector->readings[i].style == STYLE_ROOT)
            life.end_ns = max_i64(life.end_ns, start_ns + collector->readings[i].children_ns);
    collector->profile->processes.items[0].life = life;
    return vec_push(&collector->profile->sessions, life);
}

/* The events, or for a watcher only how far the steps have come. */
static bool timeline_collect(Collector *collector) {
    const SnapshotSeries *series = collector->source->series;
    if (!series || !series->watching) {
        collector->events_until =
            collector->source->running ? pair_now(collector).ticks : UINT64_MAX;
        return !(collector->spool->mode & MODE_TIMELINE) || events_collect(collector);
    }
    Profile *profile = collector->profile;
    uint64_t steps = ACQUIRE(collector->spool->steps),
             last_step = LOAD(collector->spool->last_step);
    if (!steps || !profile->threads.count)
        return true;
    NodeId root = profile->threads.items[0].root;
    return profile_add_measure(profile, root, &measure_steps_ended,
                               (int64_t)min_u64(steps, INT64_MAX)) &&
           profile_add_measure(profile, root, &measure_last_step,
                               collector_time_ns(collector, last_step));
}

static bool collector_run(Collector *collector) {
    scale_find(collector);
    end_find(collector);
    bool ok = process_add(collector) && trees_find(collector);
    VEC_EACH (tree, &collector->trees)
        ok = ok && nodes_read(collector, *tree);
    if (!ok)
        return false;
    open_ends_find(collector);
    for (uint32_t i = 0; ok && i < collector->count; i++)
        ok = !collector->readings[i].node || node_make(collector, &collector->readings[i]);
    ok = ok && timeline_collect(collector);
    for (uint32_t i = collector->count; ok && i-- > 0;) {
        NodeReading *reading = &collector->readings[i];
        ok = !reading->node || reading->style == STYLE_ROOT || figures_settle(collector, reading);
    }
    return ok && session_add(collector) && holders_collect(collector) &&
           device_figures_collect(collector) && step_figures_collect(collector) &&
           tensor_peaks_collect(collector) && warnings_collect(collector);
}

Profile *spool_collect(const SpoolSource *source, Error *error) {
    const Spool *spool = source->bytes;
    if (source->size_bytes < sizeof *spool || ACQUIRE(spool->version) != spool_version ||
        spool->epoch_ns < 0 || spool->epoch_ns > 5 * COLLECT_MAX_NS) {
        error_format(error, "its header is damaged, or a later release of scopetab wrote it");
        return NULL;
    }
    FunctionNames functions = {0};
    Collector collector = {.source = source,
                           .spool = spool,
                           .profile = profile_new(),
                           .functions = source->functions ? source->functions : &functions};
    bool ok = collector.profile && collector_run(&collector);
    function_names_free(&functions);
    for (uint32_t i = 0; collector.readings && i < collector.count; i++) {
        timing_free(&collector.readings[i].timing);
        timing_free(&collector.readings[i].event_timing);
    }
    free(collector.readings);
    vec_free(&collector.trees);
    vec_free(&collector.waits);
    if (ok)
        return collector.profile;
    profile_free(collector.profile);
    (void)error_memory(error);
    return NULL;
}
