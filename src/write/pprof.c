/* --format pprof: each call path as a sample, for `go tool pprof` and continuous profilers.
 *
 * The format asks for gzip, and libscopetab links no compressor. So the data goes into gzip's
 * "stored" blocks, which any inflater reads. */
#include <unistd.h>

#include "analyse/across_threads.h"
#include "base/checksum.h"
#include "base/pprof.h"
#include "base/protobuf.h"
#include "model/measure.h"
#include "model/stacks.h"
#include "view/analysis/allocations.h"
#include "view/select.h"
#include "write/report.h"

enum { BLOCK_MAX_BYTES = 65535, VALUES_MAX = HELD_FIGURES };

typedef struct Pprof {
    const Profile *profile;
    FILE *out;
    ByteWriter top, message,
        inner;                     /* what is not written yet, a field of it, and a field of that */
    uint32_t checksum, size_bytes; /* of all that was written; gzip keeps the size's low half */
    Names strings;
    Names places;           /* a location's id is that of its name and origin here */
    Names libraries;        /* likewise for mappings */
    uint32_t *location_of;  /* by node */
    uint64_t *thread_names; /* by thread: positions among the strings */
    bool has_device_time;
    bool of_heap; /* the values are holdings in `space`, as far as `held` has their names */
    MemorySpace space;
    HoldingNames held;
    Arena arena;
} Pprof;

static void blocks_write(Pprof *pprof, bool last) {
    ByteWriter *top = &pprof->top;
    size_t done = 0;
    while (last || top->bytes.count - done >= BLOCK_MAX_BYTES) {
        size_t length = min_u64(top->bytes.count - done, BLOCK_MAX_BYTES);
        bool ends = last && done + length == top->bytes.count;
        uint8_t header[5] = {ends};
        fixed_store(header + 1, length | ~length << 16, 4);
        fwrite(header, 1, sizeof header, pprof->out);
        fwrite(top->bytes.items + done, 1, length, pprof->out);
        pprof->checksum = checksum_add(pprof->checksum, top->bytes.items + done, length);
        pprof->size_bytes += (uint32_t)length;
        done += length;
        if (ends)
            break;
    }
    top->bytes.count -= done;
    if (done)
        memmove(top->bytes.items, top->bytes.items + done, top->bytes.count);
}

static void message_end(Pprof *pprof, unsigned number) {
    proto_put_inner(&pprof->top, number, &pprof->message);
    blocks_write(pprof, false);
}

static uint64_t intern(Pprof *pprof, Names *names, const char *text) {
    NameId id = text ? names_intern_text(names, text) : NAME_NONE;
    pprof->top.failed |= id == NAME_NONE;
    return id == NAME_NONE ? 0 : id;
}

static void put_string(Pprof *pprof, ByteWriter *writer, unsigned number, const char *text) {
    proto_put_number(writer, number, intern(pprof, &pprof->strings, text));
}

static void type_write(Pprof *pprof, unsigned number, const char *name, const char *unit) {
    put_string(pprof, &pprof->message, PPROF_TYPE_NAME, name);
    put_string(pprof, &pprof->message, PPROF_TYPE_UNIT, unit);
    message_end(pprof, number);
}

/* Go's names, where it has the same figure. */
static void heap_types_write(Pprof *pprof, const ReportOptions *options) {
    static const char *const types[HELD_FIGURES] = {"peak_space", "inuse_space", "alloc_space",
                                                    "alloc_objects"};
    HoldingFigure weight = allocations_weight(pprof->profile, options);
    for (HoldingFigure figure = 0; figure < HELD_FIGURES; figure++) {
        if (pprof->held.ids[pprof->space][figure] == NAME_NONE)
            continue;
        type_write(pprof, PPROF_SAMPLE_TYPE, types[figure],
                   figure == HELD_ALLOCATIONS ? "count" : "bytes");
        if (figure == weight)
            put_string(pprof, &pprof->top, PPROF_DEFAULT_TYPE, types[figure]);
    }
    type_write(pprof, PPROF_PERIOD_TYPE, "space", "bytes");
    proto_put_number(&pprof->top, PPROF_PERIOD, 1);
}

static void time_types_write(Pprof *pprof, const ReportOptions *options) {
    const Profile *profile = pprof->profile;
    const char *time = profile->is_stacks && profile->stacks_kind == STACKS_WAIT ? "delay" : "cpu";
    type_write(pprof, PPROF_SAMPLE_TYPE, profile->is_stacks ? "samples" : "calls", "count");
    type_write(pprof, PPROF_SAMPLE_TYPE, time, "nanoseconds");
    if (pprof->has_device_time)
        type_write(pprof, PPROF_SAMPLE_TYPE, "cuda", "nanoseconds");
    type_write(pprof, PPROF_PERIOD_TYPE, time, "nanoseconds");
    proto_put_number(&pprof->top, PPROF_PERIOD, 1);
    put_string(pprof, &pprof->top, PPROF_DEFAULT_TYPE, options->weigh_device ? "cuda" : time);
}

static void header_write(Pprof *pprof, const ReportOptions *options) {
    const Profile *profile = pprof->profile;
    (pprof->of_heap ? heap_types_write : time_types_write)(pprof, options);
    proto_put_number(&pprof->top, PPROF_DURATION_NS, (uint64_t)profile_wall_ns(profile));
    /* That has sorted the sessions. */
    if (profile->sessions.count)
        proto_put_number(&pprof->top, PPROF_TIME_NS,
                         (uint64_t)max_i64(profile->sessions.items[0].start_ns, 0));
}

static uint64_t mapping_find(Pprof *pprof, const char *library) {
    size_t known = names_count(&pprof->libraries);
    uint64_t id = intern(pprof, &pprof->libraries, library);
    if (id == known) {
        proto_put_number(&pprof->message, PPROF_ID, id);
        put_string(pprof, &pprof->message, PPROF_MAPPING_FILE, library);
        proto_put_number(&pprof->message, PPROF_MAPPING_HAS_FUNCTIONS, 1);
        message_end(pprof, PPROF_MAPPING);
    }
    return id;
}

/* Each location has a function of its own, with the same id. pprof joins functions by name. */
static uint32_t location_find(Pprof *pprof, NodeKey key) {
    char place[32];
    key.origin = pprof->profile->is_stacks ? key.origin : NAME_EMPTY;
    snprintf(place, sizeof place, "%x %x", key.name, key.origin);
    size_t known = names_count(&pprof->places);
    uint64_t id = intern(pprof, &pprof->places, place);
    if (id != known)
        return (uint32_t)id;
    StackFrame frame = stacks_frame_of(pprof->profile, key, &pprof->arena);
    uint64_t mapping = mapping_find(pprof, frame.library);
    proto_put_number(&pprof->message, PPROF_ID, id);
    /* With no system name, pprof shows the name as it is, and does not shorten it as C++. */
    put_string(pprof, &pprof->message, PPROF_FUNCTION_NAME,
               key.kind == NODE_ROOT ? "[no scope]"
               : *frame.name         ? frame.name
                                     : "[unnamed]");
    put_string(pprof, &pprof->message, PPROF_FUNCTION_FILE, frame.file);
    message_end(pprof, PPROF_FUNCTION);
    proto_put_number(&pprof->message, PPROF_ID, id);
    proto_put_number(&pprof->message, PPROF_LOCATION_MAPPING, mapping);
    proto_put_number(&pprof->inner, PPROF_LINE_FUNCTION, id);
    proto_put_number(&pprof->inner, PPROF_LINE_NUMBER, frame.line);
    proto_put_inner(&pprof->message, PPROF_LOCATION_LINE, &pprof->inner);
    message_end(pprof, PPROF_LOCATION);
    return (uint32_t)id;
}

/* Gives how many there are, or 0 if all of them are 0. */
static int values_find(const Pprof *pprof, const Node *node, NameId samples_name,
                       int64_t values[VALUES_MAX]) {
    if (pprof->of_heap) {
        Holding holding = node_holding(node, &pprof->held, pprof->space);
        int count = 0;
        for (int figure = 0; figure < HELD_FIGURES; figure++)
            if (pprof->held.ids[pprof->space][figure] != NAME_NONE)
                values[count++] = holding.figures[figure];
        return holding_is_empty(holding) ? 0 : count;
    }
    const MeasureValue *samples = node_measure(node, samples_name);
    values[0] = samples ? samples->value : (int64_t)(node->calls - node->redispatched);
    values[1] = max_i64(node->self_ns, 0);
    values[2] = kind_is_device_work(node->key.kind) ? node->total_ns : 0;
    return values[0] || values[1] || values[2] ? 2 + pprof->has_device_time : 0;
}

static void sample_write(Pprof *pprof, NodeId leaf, NameId samples_name) {
    const Node *nodes = pprof->profile->nodes.items, *node = &nodes[leaf];
    int64_t values[VALUES_MAX];
    int count = values_find(pprof, node, samples_name, values);
    if (!count)
        return;
    if (node->key.kind == NODE_ROOT) /* memory that was allocated in no scope */
        put_unsigned(&pprof->inner, location_find(pprof, node->key));
    for (NodeId id = leaf; nodes[id].key.kind != NODE_ROOT; id = nodes[id].key.parent)
        put_unsigned(&pprof->inner, pprof->location_of[id]);
    proto_put_inner(&pprof->message, PPROF_SAMPLE_LOCATIONS, &pprof->inner);
    for (int i = 0; i < count; i++)
        put_unsigned(&pprof->inner, (uint64_t)values[i]);
    proto_put_inner(&pprof->message, PPROF_SAMPLE_VALUES, &pprof->inner);
    if (node->thread != THREAD_POOL) {
        put_string(pprof, &pprof->inner, PPROF_LABEL_KEY, "thread");
        proto_put_number(&pprof->inner, PPROF_LABEL_TEXT, pprof->thread_names[node->thread]);
        proto_put_inner(&pprof->message, PPROF_SAMPLE_LABEL, &pprof->inner);
    }
    message_end(pprof, PPROF_SAMPLE);
}

static void profile_write(Pprof *pprof, const ReportOptions *options) {
    const Profile *profile = pprof->profile;
    static const uint8_t gzip_header[] = {0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3};
    fwrite(gzip_header, 1, sizeof gzip_header, pprof->out);
    header_write(pprof, options);
    for (uint32_t at = 0; at < profile->threads.count; at++)
        pprof->thread_names[at] =
            intern(pprof, &pprof->strings, thread_label(profile, at, &pprof->arena));
    NameId samples_name = measure_find(profile, &measure_samples);
    for (NodeId id = 0; id < profile->nodes.count && !ferror(pprof->out); id++) {
        NodeKey key = profile->nodes.items[id].key;
        if (key.kind != NODE_ROOT)
            pprof->location_of[id] = location_find(pprof, key);
        if (key.kind != NODE_ROOT || pprof->of_heap)
            sample_write(pprof, id, samples_name);
    }
    for (NameId id = 0; id < names_count(&pprof->strings); id++) {
        const char *text = names_text(&pprof->strings, id);
        put_bytes(&pprof->message, text, strlen(text));
        message_end(pprof, PPROF_STRING);
    }
    if (pprof->top.failed)
        return;
    blocks_write(pprof, true);
    uint8_t trailer[8];
    fixed_store(trailer, pprof->checksum | (uint64_t)pprof->size_bytes << 32, sizeof trailer);
    fwrite(trailer, 1, sizeof trailer, pprof->out);
}

static bool trees_write(const Report *report, const Profile *profile, FILE *out, Error *error) {
    Pprof pprof = {.profile = profile,
                   .out = out,
                   .of_heap = allocations_are_shown(profile, report->options),
                   .space = allocations_space(profile, report->options),
                   .held = holding_names(profile)};
    VEC_EACH (node, &profile->nodes)
        pprof.has_device_time |= kind_is_device_work(node->key.kind);
    if (report->options->weigh_device && !pprof.has_device_time && !pprof.of_heap)
        return error_set(error, "--weight device: this profile has no device time");
    if (fileno(out) >= 0 && isatty(fileno(out)))
        return error_set(error,
                         "pprof is a binary format: write it to a file, as with -o FILE.pprof");
    pprof.location_of = arena_alloc(&pprof.arena, profile->nodes.count * sizeof *pprof.location_of);
    pprof.thread_names =
        arena_alloc(&pprof.arena, profile->threads.count * sizeof *pprof.thread_names);
    bool ok = pprof.location_of && pprof.thread_names;
    if (ok)
        profile_write(&pprof, report->options);
    vec_free(&pprof.top.bytes);
    vec_free(&pprof.message.bytes);
    vec_free(&pprof.inner.bytes);
    names_free(&pprof.strings);
    names_free(&pprof.places);
    names_free(&pprof.libraries);
    arena_free(&pprof.arena);
    return (ok && !pprof.top.failed) || error_memory(error);
}

bool write_pprof(const Report *report, FILE *out, Error *error) {
    if (!report->options->across_threads)
        return trees_write(report, report->profile, out, error);
    Rehung rehung;
    bool ok = (rehung_build(&rehung, report->profile) || error_memory(error)) &&
              trees_write(report, &rehung.profile, out, error);
    rehung_free(&rehung);
    return ok;
}
