/* Reading the records of each section of a .sctab file. Every id and figure is checked. */
#include "model/file/layout.h"
#include "model/stacks.h"
#include "model/summary.h"

#define RECORD_READER(name)                                                                        \
    static bool name(Profile *profile, ByteReader *reader,                                         \
                     int64_t *clock_ns __attribute__((unused)))

static NameId get_name(const Profile *profile, ByteReader *reader) {
    return (NameId)get_below(reader, names_count(&profile->names));
}

static Interval get_interval(ByteReader *reader) {
    Interval interval = {.start_ns = get_signed(reader)};
    interval.end_ns = get_signed(reader);
    int64_t length_ns;
    get_check(reader, !__builtin_sub_overflow(interval.end_ns, interval.start_ns, &length_ns) &&
                          length_ns >= 0);
    return interval;
}

RECORD_READER(meta_read) {
    uint64_t flags = get_unsigned(reader);
    profile->timeline.kept = flags & META_TIMELINE;
    profile->has_memory = flags & META_MEMORY;
    profile->counters_replayed = flags & META_REPLAYED;
    return true;
}

RECORD_READER(name_read) {
    ByteReader block = get_block(reader);
    size_t expected = names_count(&profile->names);
    NameId id =
        names_intern(&profile->names, (const char *)block.at, (size_t)(block.end - block.at));
    get_check(reader, id == expected);
    return id != NAME_NONE;
}

RECORD_READER(session_read) {
    return vec_push(&profile->sessions, get_interval(reader));
}

RECORD_READER(process_read) {
    Process process = {.name = get_name(profile, reader)};
    process.host = get_name(profile, reader);
    process.pid = get_signed(reader);
    process.rank = (int32_t)((int64_t)get_below(reader, (uint64_t)INT32_MAX + 2) - 1);
    process.life = get_interval(reader);
    for (int space = 0; space < MEMORY_SPACES; space++) {
        process.memory[space].current_bytes = get_signed(reader);
        process.memory[space].peak_bytes = get_signed(reader);
    }
    return vec_push(&profile->processes, process);
}

RECORD_READER(thread_read) {
    Thread thread = {.process = (uint32_t)get_below(reader, profile->processes.count),
                     .root = NODE_NONE};
    thread.name = get_name(profile, reader);
    thread.tid = get_signed(reader);
    ByteReader block = get_block(reader);
    const uint8_t *bytes = block.at;
    thread.summary_bytes = (size_t)(block.end - block.at);
    while (block.at < block.end) {
        NameFigures figures = summary_get(&block, names_count(&profile->names));
        get_check(&block, figures.self_ns >= 0 && figures.total_ns >= 0);
    }
    get_check(reader, !block.failed);
    if (!vec_push(&profile->threads, thread))
        return false;
    if (!thread.summary_bytes)
        return true;
    uint8_t *summary = malloc(thread.summary_bytes);
    profile->threads.items[profile->threads.count - 1].summary = summary;
    return summary && memcpy(summary, bytes, thread.summary_bytes);
}

static bool timing_read(Timing *timing, ByteReader *reader) {
    timing->count = (uint64_t)get_amount(reader);
    timing->sum_ns = get_amount(reader);
    timing->squares_ns2 = get_wide(reader);
    timing->min_ns = get_amount(reader);
    timing->max_ns = get_amount(reader);
    uint32_t count = (uint32_t)get_below(reader, TIMING_BUCKETS + 1);
    if (!get_check(reader, timing->count && timing->min_ns <= timing->max_ns &&
                               (count || timing->min_ns == timing->max_ns)) ||
        !count)
        return true;
    Histogram *histogram = malloc(sizeof *histogram + count * sizeof *histogram->buckets);
    if (!histogram)
        return false;
    timing->histogram = histogram;
    histogram->count = histogram->capacity = count;
    for (uint32_t i = 0, next = 0; i < count; i++) {
        uint32_t bucket = next + (uint32_t)get_below(reader, TIMING_BUCKETS - next);
        histogram->buckets[i] = (TimingBucket){get_below(reader, TIMING_COUNT_MAX + 1), bucket};
        next = min_u64(bucket + 1, TIMING_BUCKETS);
    }
    get_check(reader, timing->min_ns < timing->max_ns);
    return true;
}

static bool extra_read(const Profile *profile, Node *node, ByteReader *reader, uint64_t parts) {
    NodeExtra *extra = node_extra(node);
    if (!extra)
        return false;
    for (int space = 0; parts & PART_MEMORY && space < MEMORY_SPACES; space++) {
        extra->memory[space].self_net_bytes = get_signed(reader);
        extra->memory[space].self_allocated_bytes = get_signed(reader);
        extra->memory[space].peak_bytes = get_signed(reader);
    }
    if (parts & PART_MOVED)
        extra->moved_bytes = get_signed(reader);
    uint64_t count = parts & PART_COUNTERS ? get_unsigned(reader) : 0;
    for (; count && !reader->failed; count--) {
        CounterValue value = {.metric = get_name(profile, reader)};
        value.launches = (uint64_t)get_amount(reader);
        value.weight_ns = get_amount(reader);
        value.sum = (Int128)get_wide(reader);
        value.weighted = (Int128)get_wide(reader);
        if (!vec_push(&extra->counters, value))
            return false;
    }
    return true;
}

static void root_read(Profile *profile, Node *node, ByteReader *reader, NodeId id) {
    node->key.parent = NODE_NONE;
    node->thread = (uint32_t)get_below(reader, profile->threads.count + 1) - 1;
    NodeId *root =
        node->thread == THREAD_POOL ? &profile->pool : &profile->threads.items[node->thread].root;
    get_check(reader, *root == NODE_NONE);
    *root = id;
}

static void branch_read(const Profile *profile, Node *node, ByteReader *reader, NodeId id) {
    node->key.parent = id - 1 - (NodeId)get_below(reader, id);
    node->key.name = get_name(profile, reader);
    node->calls = (uint64_t)get_amount(reader);
    node->total_ns = get_amount(reader);
    node->self_ns = get_amount(reader);
    node->overhead_ns = get_amount(reader);
    if (reader->failed)
        return;
    const Node *parent = &profile->nodes.items[node->key.parent];
    node->thread = parent->thread;
    get_check(reader, parent->key.kind == NODE_ROOT ||
                          (kind_is_cpu_span(parent->key.kind) && node->key.kind != NODE_ASYNC));
}

RECORD_READER(node_read) {
    NodeKey key = {.kind = (uint16_t)get_below(reader, NODE_MEMSET + 1)};
    uint64_t parts = get_below(reader, PARTS_END);
    NodeId id = profile_append_node(profile, key, 0);
    if (id == NODE_NONE)
        return false;
    Node *node = &profile->nodes.items[id];
    if (key.kind == NODE_ROOT)
        root_read(profile, node, reader, id);
    else
        branch_read(profile, node, reader, id);
    if (parts & PART_KEY) {
        node->key.shapes = get_name(profile, reader);
        node->key.device = (uint16_t)get_below(reader, UINT16_MAX + 1);
    }
    if (parts & PART_COUNTS) {
        node->open_calls = (uint32_t)get_below(reader, min_u64(node->calls, UINT32_MAX) + 1);
        node->redispatched = get_below(reader, node->calls + 1);
    }
    return (!(parts & PART_TIMING) || timing_read(&node->timing, reader)) &&
           (!(parts & (PART_MEMORY | PART_MOVED | PART_COUNTERS)) ||
            extra_read(profile, node, reader, parts));
}

RECORD_READER(warning_read) {
    Warning warning = {.code = get_name(profile, reader)};
    warning.message = get_name(profile, reader);
    warning.count = get_unsigned(reader);
    return vec_push(&profile->warnings, warning);
}

static int64_t get_after(ByteReader *reader, int64_t base_ns) {
    return (int64_t)((uint64_t)base_ns + (uint64_t)get_signed(reader));
}

static int64_t get_duration(ByteReader *reader, int64_t start_ns) {
    int64_t duration_ns = get_amount(reader), end_ns;
    get_check(reader, !__builtin_add_overflow(start_ns, duration_ns, &end_ns));
    return duration_ns;
}

/* A node whose kind is between the two given. */
static NodeId get_node(const Profile *profile, ByteReader *reader, NodeKind low, NodeKind high) {
    NodeId id = (NodeId)get_below(reader, profile->nodes.count);
    get_check(reader, !reader->failed && profile->nodes.items[id].key.kind >= low &&
                          profile->nodes.items[id].key.kind <= high);
    return id;
}

RECORD_READER(span_read) {
    SpanEvent span = {.node = get_node(profile, reader, NODE_SCOPE, NODE_ASYNC)};
    span.start_ns = *clock_ns = get_after(reader, *clock_ns);
    span.duration_ns = get_duration(reader, span.start_ns);
    span.self_ns = (int64_t)get_below(reader, (uint64_t)span.duration_ns + 1);
    span.flags = (uint32_t)get_unsigned(reader);
    return vec_push(&profile->timeline.spans, span);
}

RECORD_READER(work_read) {
    WorkEvent work = {.node = get_node(profile, reader, NODE_KERNEL, NODE_MEMSET)};
    work.start_ns = *clock_ns = get_after(reader, *clock_ns);
    work.duration_ns = get_duration(reader, work.start_ns);
    work.launch_ns = get_after(reader, work.start_ns);
    work.moved_bytes = get_signed(reader);
    work.stream = (uint32_t)get_below(reader, (uint64_t)UINT32_MAX + 1);
    return vec_push(&profile->timeline.work, work);
}

RECORD_READER(memory_read) {
    MemoryEvent change = {.node = get_node(profile, reader, NODE_ROOT, NODE_OVERFLOW)};
    change.time_ns = *clock_ns = get_after(reader, *clock_ns);
    change.bytes = get_signed(reader);
    change.space = (uint32_t)get_below(reader, MEMORY_SPACES);
    return vec_push(&profile->timeline.memory, change);
}

RECORD_READER(step_read) {
    StepEvent step = {.process = (uint32_t)get_below(reader, profile->processes.count)};
    step.start_ns = *clock_ns = get_after(reader, *clock_ns);
    step.duration_ns = get_duration(reader, step.start_ns);
    step.number = get_signed(reader);
    return vec_push(&profile->timeline.steps, step);
}

RECORD_READER(wait_read) {
    WaitEvent wait = {.node = get_node(profile, reader, NODE_ROOT, NODE_OVERFLOW)};
    wait.call_ns = *clock_ns = get_after(reader, *clock_ns);
    wait.recorded_ns = get_after(reader, wait.call_ns);
    uint64_t kind = get_unsigned(reader);
    wait.kind = (uint16_t)kind;
    wait.device = (uint16_t)get_below(reader, UINT16_MAX + 1);
    wait.stream = (uint32_t)get_below(reader, (uint64_t)UINT32_MAX + 1);
    wait.event_stream = (uint32_t)get_below(reader, (uint64_t)UINT32_MAX + 1);
    return kind >= WAIT_KINDS || vec_push(&profile->timeline.waits, wait);
}

RECORD_READER(origin_read) {
    NodeId id = get_node(profile, reader, NODE_SCOPE, NODE_MEMSET);
    NameId origin = get_name(profile, reader);
    NameId arguments = get_name(profile, reader);
    if (reader->failed)
        return true;
    profile->nodes.items[id].key.origin = origin;
    profile->nodes.items[id].key.arguments = arguments;
    return true;
}

RECORD_READER(measure_read) {
    NodeId id = get_node(profile, reader, NODE_ROOT, NODE_MEMSET);
    MeasureValue value = {.name = get_name(profile, reader)};
    value.unit = (uint16_t)get_below(reader, UINT16_MAX + 1);
    value.rule = (uint16_t)get_below(reader, MEASURE_RULES);
    value.value = get_signed(reader);
    return reader->failed || node_add_measure(&profile->nodes.items[id], value);
}

RECORD_READER(part_read) {
    uint64_t process = get_below(reader, profile->processes.count);
    uint64_t series = get_unsigned(reader);
    int64_t events_from_ns = get_signed(reader);
    if (reader->failed)
        return true;
    profile->processes.items[process].series = series;
    profile->processes.items[process].events_from_ns = events_from_ns;
    return true;
}

RECORD_READER(stacks_read) {
    uint64_t kind = get_unsigned(reader);
    ByteReader file = get_block(reader);
    /* Stacks hold no stacks, which also bounds the recursion. A later kind is passed over. */
    if (!get_check(reader, !profile->is_stacks) || kind >= STACKS_KINDS ||
        !get_check(reader, !profile->stacks[kind]))
        return true;
    Profile *stacks = profile_stacks(profile, (StacksKind)kind);
    Error unused;
    if (stacks)
        get_check(reader, profile_decode_into(stacks, file, false, &unused));
    return stacks != NULL;
}

const SectionKind *section_kind(const uint8_t *tag) {
    static const SectionKind kinds[] = {
        {"META", meta_read, false},    {"NAME", name_read, false},    {"SESS", session_read, false},
        {"PROC", process_read, false}, {"THRD", thread_read, false},  {"NODE", node_read, false},
        {"WARN", warning_read, false}, {"SPAN", span_read, true},     {"WORK", work_read, true},
        {"MEMO", memory_read, true},   {"STEP", step_read, true},     {"WAIT", wait_read, true},
        {"ORIG", origin_read, false},  {"MEAS", measure_read, false}, {"STAK", stacks_read, false},
        {"PART", part_read, false},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (memcmp(kinds[i].tag, tag, 4) == 0)
            return &kinds[i];
    return NULL;
}
