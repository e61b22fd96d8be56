/* Writing a .sctab file. */
#include "base/checksum.h"
#include "base/os/file.h"
#include "base/os/quiet.h"
#include "model/file/layout.h"

/* A longer run of records continues in another section, so the writer's memory is bounded. */
#define SECTION_TARGET_BYTES (1 << 20)

typedef struct Encoder {
    FILE *out;
    ByteWriter payload;
    const char *tag;
    uint32_t flags; /* of the section that is being filled */
    uint64_t sections;
    int64_t clock_ns;
} Encoder;

static void section_flush(Encoder *encoder) {
    size_t size_bytes = encoder->payload.bytes.count;
    if (!size_bytes || encoder->payload.failed)
        return;
    uint8_t header[SECTION_HEADER_BYTES], trailer[CHECKSUM_BYTES];
    memcpy(header, encoder->tag, 4);
    fixed_store(header + 4, encoder->flags, 4);
    fixed_store(header + 8, size_bytes, 8);
    uint32_t checksum = checksum_add(0, header, sizeof header);
    fixed_store(trailer, checksum_add(checksum, encoder->payload.bytes.items, size_bytes), 4);
    fwrite(header, 1, sizeof header, encoder->out);
    fwrite(encoder->payload.bytes.items, 1, size_bytes, encoder->out);
    fwrite(trailer, 1, sizeof trailer, encoder->out);
    encoder->payload.bytes.count = 0;
    encoder->clock_ns = 0;
    encoder->sections++;
}

/* Starts a record in a section of the tag. */
static ByteWriter *record(Encoder *encoder, const char *tag) {
    if (memcmp(encoder->tag, tag, 4) != 0 || encoder->payload.bytes.count >= SECTION_TARGET_BYTES)
        section_flush(encoder);
    encoder->tag = tag;
    return &encoder->payload;
}

/* The sections that follow are required, or else ones that an earlier release may pass over. */
static void sections_require(Encoder *encoder, bool required) {
    section_flush(encoder);
    encoder->flags = required ? SECTION_REQUIRED : 0;
}

static int64_t difference(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static void put_interval(ByteWriter *writer, Interval interval) {
    put_signed(writer, interval.start_ns);
    put_signed(writer, interval.end_ns);
}

static void put_block(ByteWriter *writer, const void *bytes, size_t size_bytes) {
    put_unsigned(writer, size_bytes);
    put_bytes(writer, bytes, size_bytes);
}

static void owners_write(Encoder *encoder, const Profile *profile) {
    VEC_EACH (session, &profile->sessions)
        put_interval(record(encoder, "SESS"), *session);
    VEC_EACH (process, &profile->processes) {
        ByteWriter *writer = record(encoder, "PROC");
        put_unsigned(writer, process->name);
        put_unsigned(writer, process->host);
        put_signed(writer, process->pid);
        put_unsigned(writer, (uint64_t)((int64_t)process->rank + 1));
        put_interval(writer, process->life);
        for (int space = 0; space < MEMORY_SPACES; space++) {
            put_signed(writer, process->memory[space].current_bytes);
            put_signed(writer, process->memory[space].peak_bytes);
        }
    }
    VEC_EACH (thread, &profile->threads) {
        ByteWriter *writer = record(encoder, "THRD");
        put_unsigned(writer, thread->process);
        put_unsigned(writer, thread->name);
        put_signed(writer, thread->tid);
        put_block(writer, thread->summary, thread->summary_bytes);
    }
}

static void put_timing(ByteWriter *writer, const Timing *timing) {
    put_unsigned(writer, timing->count);
    put_unsigned(writer, (uint64_t)timing->sum_ns);
    put_wide(writer, timing->squares_ns2);
    put_unsigned(writer, (uint64_t)timing->min_ns);
    put_unsigned(writer, (uint64_t)timing->max_ns);
    uint32_t count = timing->histogram ? timing->histogram->count : 0, next = 0;
    put_unsigned(writer, count);
    for (uint32_t i = 0; i < count; i++) {
        TimingBucket bucket = timing->histogram->buckets[i];
        put_unsigned(writer, bucket.bucket - next);
        put_unsigned(writer, bucket.count);
        next = bucket.bucket + 1U;
    }
}

static void put_extra(ByteWriter *writer, const NodeExtra *extra, unsigned parts) {
    for (int space = 0; parts & PART_MEMORY && space < MEMORY_SPACES; space++) {
        put_signed(writer, extra->memory[space].self_net_bytes);
        put_signed(writer, extra->memory[space].self_allocated_bytes);
        put_signed(writer, extra->memory[space].peak_bytes);
    }
    if (parts & PART_MOVED)
        put_signed(writer, extra->moved_bytes);
    if (parts & PART_COUNTERS)
        put_unsigned(writer, extra->counters.count);
    VEC_EACH (counter, &extra->counters) {
        put_unsigned(writer, counter->metric);
        put_unsigned(writer, counter->launches);
        put_unsigned(writer, (uint64_t)counter->weight_ns);
        put_wide(writer, (Uint128)counter->sum);
        put_wide(writer, (Uint128)counter->weighted);
    }
}

static unsigned node_parts(const Node *node) {
    static const NodeMemory none[MEMORY_SPACES];
    const NodeExtra *extra = node->extra;
    return (node->key.shapes || node->key.device ? PART_KEY : 0) |
           (node->open_calls || node->redispatched ? PART_COUNTS : 0) |
           (node->timing.count ? PART_TIMING : 0) |
           (extra && memcmp(extra->memory, none, sizeof none) != 0 ? PART_MEMORY : 0) |
           (extra && extra->moved_bytes ? PART_MOVED : 0) |
           (extra && extra->counters.count ? PART_COUNTERS : 0);
}

static void put_node(ByteWriter *writer, const Node *node, NodeId id) {
    unsigned parts = node_parts(node);
    put_unsigned(writer, node->key.kind);
    put_unsigned(writer, parts);
    if (node->key.kind == NODE_ROOT) {
        put_unsigned(writer, (uint32_t)(node->thread + 1));
    } else {
        put_unsigned(writer, id - node->key.parent - 1);
        put_unsigned(writer, node->key.name);
        put_unsigned(writer, node->calls);
        put_unsigned(writer, (uint64_t)node->total_ns);
        put_unsigned(writer, (uint64_t)node->self_ns);
        put_unsigned(writer, (uint64_t)node->overhead_ns);
    }
    if (parts & PART_KEY) {
        put_unsigned(writer, node->key.shapes);
        put_unsigned(writer, node->key.device);
    }
    if (parts & PART_COUNTS) {
        put_unsigned(writer, node->open_calls);
        put_unsigned(writer, node->redispatched);
    }
    if (parts & PART_TIMING)
        put_timing(writer, &node->timing);
    if (node->extra)
        put_extra(writer, node->extra, parts);
}

static ByteWriter *event_record(Encoder *encoder, const char *tag, uint32_t owner,
                                int64_t time_ns) {
    ByteWriter *writer = record(encoder, tag);
    put_unsigned(writer, owner);
    put_signed(writer, difference(time_ns, encoder->clock_ns));
    encoder->clock_ns = time_ns;
    return writer;
}

static void timeline_write(Encoder *encoder, const Timeline *timeline) {
    VEC_EACH (span, &timeline->spans) {
        ByteWriter *writer = event_record(encoder, "SPAN", span->node, span->start_ns);
        put_unsigned(writer, (uint64_t)span->duration_ns);
        put_unsigned(writer, (uint64_t)span->self_ns);
        put_unsigned(writer, span->flags);
    }
    VEC_EACH (work, &timeline->work) {
        ByteWriter *writer = event_record(encoder, "WORK", work->node, work->start_ns);
        put_unsigned(writer, (uint64_t)work->duration_ns);
        put_signed(writer, difference(work->launch_ns, work->start_ns));
        put_signed(writer, work->moved_bytes);
        put_unsigned(writer, work->stream);
    }
    VEC_EACH (change, &timeline->memory) {
        ByteWriter *writer = event_record(encoder, "MEMO", change->node, change->time_ns);
        put_signed(writer, change->bytes);
        put_unsigned(writer, change->space);
    }
    VEC_EACH (step, &timeline->steps) {
        ByteWriter *writer = event_record(encoder, "STEP", step->process, step->start_ns);
        put_unsigned(writer, (uint64_t)step->duration_ns);
        put_signed(writer, step->number);
    }
}

static void waits_write(Encoder *encoder, const Timeline *timeline) {
    VEC_EACH (wait, &timeline->waits) {
        ByteWriter *writer = event_record(encoder, "WAIT", wait->node, wait->call_ns);
        put_signed(writer, difference(wait->recorded_ns, wait->call_ns));
        put_unsigned(writer, wait->kind);
        put_unsigned(writer, wait->device);
        put_unsigned(writer, wait->stream);
        put_unsigned(writer, wait->event_stream);
    }
}

static void origins_write(Encoder *encoder, const Profile *profile) {
    for (NodeId id = 0; id < profile->nodes.count; id++) {
        NodeKey key = profile->nodes.items[id].key;
        if (!key.origin && !key.arguments)
            continue;
        ByteWriter *writer = record(encoder, "ORIG");
        put_unsigned(writer, id);
        put_unsigned(writer, key.origin);
        put_unsigned(writer, key.arguments);
    }
}

static void measures_write(Encoder *encoder, const Profile *profile) {
    for (NodeId id = 0; id < profile->nodes.count; id++) {
        const NodeExtra *extra = profile->nodes.items[id].extra;
        if (!extra)
            continue;
        VEC_EACH (measure, &extra->measures) {
            ByteWriter *writer = record(encoder, "MEAS");
            put_unsigned(writer, id);
            put_unsigned(writer, measure->name);
            put_unsigned(writer, measure->unit);
            put_unsigned(writer, measure->rule);
            put_signed(writer, measure->value);
        }
    }
}

static void parts_write(Encoder *encoder, const Profile *profile) {
    VEC_EACH (process, &profile->processes) {
        if (!process->series && !process->events_from_ns)
            continue;
        ByteWriter *writer = record(encoder, "PART");
        put_unsigned(writer, (uint64_t)(process - profile->processes.items));
        put_unsigned(writer, process->series);
        put_signed(writer, process->events_from_ns);
    }
}

/* Each kind of stacks is a whole file inside one record. */
static void stacks_write(Encoder *encoder, const Profile *profile) {
    for (int kind = 0; kind < STACKS_KINDS; kind++) {
        if (!profile->stacks[kind])
            continue;
        char *bytes = NULL;
        size_t size_bytes = 0;
        Error unused;
        FILE *inner = open_memstream(&bytes, &size_bytes);
        bool ok = inner && profile_encode(profile->stacks[kind], inner, &unused) && !ferror(inner);
        if (inner && fclose(inner) != 0)
            ok = false;
        ByteWriter *writer = record(encoder, "STAK");
        writer->failed |= !ok;
        put_unsigned(writer, (uint64_t)kind);
        put_block(writer, bytes, size_bytes);
        free(bytes);
    }
}

bool profile_encode(const Profile *profile, FILE *out, Error *error) {
    if (profile->pytorch_rules)
        return error_set(error,
                         "a .sctab file holds the default rules' figures: leave out --compat "
                         "when saving");
    uint8_t header[FILE_HEADER_BYTES] = SCTAB_MAGIC;
    fixed_store(header + SCTAB_MAGIC_BYTES, FORMAT_VERSION, 4);
    fixed_store(header + 12, checksum_add(0, header, 12), 4);
    fwrite(header, 1, sizeof header, out);

    Encoder encoder = {.out = out, .tag = "META", .flags = SECTION_REQUIRED};
    put_unsigned(&encoder.payload, (profile->timeline.kept ? META_TIMELINE : 0) |
                                       (profile->has_memory ? META_MEMORY : 0) |
                                       (profile->counters_replayed ? META_REPLAYED : 0));
    VEC_EACH (text, &profile->names.texts)
        put_block(record(&encoder, "NAME"), *text, strlen(*text));
    owners_write(&encoder, profile);
    for (NodeId id = 0; id < profile->nodes.count; id++)
        put_node(record(&encoder, "NODE"), &profile->nodes.items[id], id);
    VEC_EACH (warning, &profile->warnings) {
        ByteWriter *writer = record(&encoder, "WARN");
        put_unsigned(writer, warning->code);
        put_unsigned(writer, warning->message);
        put_unsigned(writer, warning->count);
    }
    timeline_write(&encoder, &profile->timeline);
    sections_require(&encoder, false);
    waits_write(&encoder, &profile->timeline);
    origins_write(&encoder, profile);
    measures_write(&encoder, profile);
    parts_write(&encoder, profile);
    stacks_write(&encoder, profile);
    sections_require(&encoder, true);
    ByteWriter *last = record(&encoder, "DONE");
    put_unsigned(last, encoder.sections);
    section_flush(&encoder);
    vec_free(&encoder.payload.bytes);
    return !encoder.payload.failed || error_memory(error);
}

bool profile_save(const Profile *profile, const char *path, Error *error) {
    OutputFile output;
    if (!output_open(&output, path, error))
        return false;
    QuietWrites quiet = quiet_writes_begin();
    bool ok = profile_encode(profile, output.stream, error) && output_commit(&output, error);
    output_discard(&output);
    quiet_writes_end(&quiet);
    return ok;
}
