/* Importing a pprof profile: choosing which of its values to show, and naming its locations. */
#include <inttypes.h>

#include "base/demangle.h"
#include "base/os/pages.h"
#include "import/stacks/pprof_file.h"
#include "import/stacks/samples.h"
#include "model/measure.h"

#define NO_VALUE SIZE_MAX

/* Positions among a sample's values. */
typedef struct Choice {
    StacksKind kind;
    size_t weight, count;
    size_t held_bytes, allocated_bytes; /* of a heap profile */
    double ns_per_weight;               /* 0 if the weight is no time */
} Choice;

typedef struct Pprof {
    PprofFile file;
    Samples samples;
    Choice choice;
    NodeKey *line_keys; /* by line; a kind of 0 until it is known */
    Error *error;
} Pprof;

/* Empty for a position outside the table, which callers refuse where it matters. */
static const char *string_at(const PprofFile *file, uint64_t position) {
    return position < file->strings.count ? file->strings.items[position] : "";
}

static double unit_ns(const char *unit) {
    static const struct {
        const char *name, *symbol;
        double ns;
    } units[] = {{"nanosecond", "ns", 1},
                 {"microsecond", "us", 1e3},
                 {"millisecond", "ms", 1e6},
                 {"second", "s", 1e9}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strncmp(unit, units[i].name, strlen(units[i].name)) == 0 ||
            strcmp(unit, units[i].symbol) == 0)
            return units[i].ns;
    return 0;
}

/* pprof's rule is the default type, or else the last. A time is preferred to a count, though. */
static Choice values_choose(const PprofFile *file) {
    Choice choice = {STACKS_CPU, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, 0};
    bool is_default = false;
    for (size_t at = 0; at < file->types.count; at++) {
        const PprofType *type = &file->types.items[at];
        const char *name = string_at(file, type->name), *unit = string_at(file, type->unit);
        if (strcmp(unit, "bytes") == 0)
            *(strncmp(name, "alloc", 5) == 0 ? &choice.allocated_bytes : &choice.held_bytes) = at;
        else if (unit_ns(unit) == 0 && choice.count == NO_VALUE && strcmp(name, "calls") != 0)
            choice.count = at;
        if (unit_ns(unit) == 0 || is_default)
            continue;
        is_default = file->default_type && strcmp(name, string_at(file, file->default_type)) == 0;
        choice.weight = at;
        choice.ns_per_weight = unit_ns(unit);
        choice.kind = strcmp(name, "delay") == 0 ? STACKS_WAIT : STACKS_CPU;
    }
    if (choice.weight != NO_VALUE)
        return choice;
    if (choice.held_bytes != NO_VALUE || choice.allocated_bytes != NO_VALUE) {
        choice.kind = STACKS_HEAP;
        choice.ns_per_weight = 1;
        return choice;
    }
    choice.weight = file->types.count - 1;
    choice.ns_per_weight = unit_ns(string_at(file, file->period_type.unit)) * (double)file->period;
    return choice;
}

static bool lacks(Pprof *pprof, const char *what, uint64_t id) {
    return error_set(pprof->error, "pprof profile: damaged or cut off: it has no %s %" PRIu64, what,
                     id);
}

static const char *library_of(const PprofFile *file, const PprofItem *location) {
    const PprofItem *mapping = pprof_find(&file->mappings, location->location.mapping);
    const char *path = mapping ? string_at(file, mapping->mapping_file) : "";
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool line_key_make(Pprof *pprof, const PprofItem *location, size_t at) {
    const PprofFile *file = &pprof->file;
    const PprofLine *line = &file->lines.items[at];
    const PprofItem *item = pprof_find(&file->functions, line->function);
    if (!item)
        return lacks(pprof, "function", line->function);
    uint64_t name = item->function.name ? item->function.name : item->function.symbol;
    if (max_u64(name, item->function.file) >= file->strings.count)
        return lacks(pprof, "string", max_u64(name, item->function.file));
    const char *text = string_at(file, name);
    char *readable = strncmp(text, "_Z", 2) == 0 ? demangle(text) : NULL;
    StackFrame frame = {readable ? readable
                        : *text  ? text
                                 : "[unknown]",
                        library_of(file, location), string_at(file, item->function.file),
                        line->number <= UINT32_MAX ? (uint32_t)line->number : 0, NODE_SCOPE};
    pprof->line_keys[at] = stacks_frame_key(pprof->samples.stacks, &frame);
    free(readable);
    return true;
}

/* Moves `*node` down through the frames of a location, of which inlining makes several. Each path
 * comes once, so its nodes are made without a search. Two may get the same key; views add them up.
 */
static bool location_enter(Pprof *pprof, uint64_t id, NodeId *node) {
    const PprofItem *item = pprof_find(&pprof->file.locations, id);
    Profile *stacks = pprof->samples.stacks;
    if (!item)
        return lacks(pprof, "location", id);
    if (!item->location.line_count)
        *node = stacks_add_frame(
            stacks, *node,
            &(StackFrame){"[unknown]", library_of(&pprof->file, item), .kind = NODE_SCOPE});
    for (size_t left = item->location.line_count; left-- > 0;) {
        size_t at = item->location.first_line + left;
        if (!pprof->line_keys[at].kind && !line_key_make(pprof, item, at))
            return false;
        NodeKey key = pprof->line_keys[at];
        key.parent = *node;
        if (key.parent == NODE_NONE || key.name == NAME_NONE || key.origin == NAME_NONE)
            return error_memory(pprof->error);
        *node = profile_append_node(stacks, key, 0);
    }
    return *node != NODE_NONE || error_memory(pprof->error);
}

static bool values_add(Pprof *pprof, NodeId node, const int64_t *values) {
    const Choice *choice = &pprof->choice;
    Profile *stacks = pprof->samples.stacks;
    uint64_t count = choice->count == NO_VALUE ? 0 : (uint64_t)values[choice->count];
    if (choice->kind != STACKS_HEAP)
        return samples_add(&pprof->samples, node, count, values[choice->weight]);
    return (choice->held_bytes == NO_VALUE ||
            profile_add_measure(stacks, node, &measure_at_end, values[choice->held_bytes])) &&
           (choice->allocated_bytes == NO_VALUE ||
            profile_add_measure(stacks, node, &measure_allocated, values[choice->allocated_bytes]));
}

static bool paths_convert(Pprof *pprof) {
    const PprofFile *file = &pprof->file;
    NodeId *nodes = malloc(file->paths.count * sizeof *nodes);
    NodeId root = samples_add_thread(&pprof->samples, 0, 0, TEXT_EMPTY);
    pprof->line_keys = calloc(file->lines.count + 1, sizeof *pprof->line_keys);
    bool ok = (nodes && pprof->line_keys && root != NODE_NONE &&
               vec_reserve(&pprof->samples.stacks->nodes, file->paths.count)) ||
              error_memory(pprof->error);
    os_pages_prefer_huge(pprof->samples.stacks->nodes.items,
                         pprof->samples.stacks->nodes.capacity * sizeof(Node));
    for (size_t at = 0; ok && at < file->paths.count; at++) {
        const PprofPath *path = &file->paths.items[at];
        nodes[at] = at ? nodes[path->parent] : root;
        ok = !at || location_enter(pprof, path->location, &nodes[at]);
        if (ok && path->values &&
            !values_add(pprof, nodes[at], &file->values.items[path->values - 1]))
            ok = error_memory(pprof->error);
    }
    free(nodes);
    free(pprof->line_keys);
    return ok;
}

static bool types_check(Pprof *pprof) {
    const PprofFile *file = &pprof->file;
    if (!file->types.count || (file->value_count && file->value_count != file->types.count))
        return error_set(
            pprof->error,
            "pprof profile: damaged: it has %zu sample types, and %zu values in a sample",
            file->types.count, file->value_count);
    VEC_EACH (type, &file->types)
        if (max_u64(type->name, type->unit) >= file->strings.count)
            return lacks(pprof, "string", max_u64(type->name, type->unit));
    return true;
}

static Profile *pprof_read(ByteSource *source, const ReadOptions *options, Content *content,
                           Error *error) {
    (void)options, (void)content;
    Pprof pprof = {.error = error};
    const PprofFile *file = &pprof.file;
    bool ok = pprof_file_read(&pprof.file, source, error) && types_check(&pprof);
    if (ok) {
        pprof.choice = values_choose(file);
        ok = (samples_open(&pprof.samples, pprof.choice.kind) &&
              profile_warn(pprof.samples.profile, "negative_sample", file->negative_samples,
                           "sample left out, since a value is negative, as in a difference of two "
                           "profiles; use `scopetab diff` on those two")) ||
             error_memory(error);
    }
    ok = ok && paths_convert(&pprof);
    int64_t start_ns = max_i64(file->time_ns, 0);
    Interval time = {start_ns, add_i64(start_ns, max_i64(file->duration_ns, 0))};
    pprof_file_free(&pprof.file);
    return samples_finish(&pprof.samples, ok, pprof.choice.ns_per_weight, time, error);
}

const Importer pprof_importer = {pprof_recognises, pprof_read};
