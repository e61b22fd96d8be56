/* Numbering the functions of a profile of stacks, and choosing the line that stands for a row. */
#include "view/tally/frames.h"

#include <string.h>

#include "base/hash.h"

typedef struct Numbering {
    Names places;
    VEC(uint64_t) functions; /* each a name and a place; its number is its position plus 1 */
    Index index;
} Numbering;

/* 0 when memory runs out. */
static uint32_t function_number(Numbering *numbering, NameId name, NameId place) {
    uint64_t key = (uint64_t)name << 32 | place, hash = hash_numbers(name, place);
    INDEX_EACH (at, &numbering->index, hash)
        if (at < numbering->functions.count && numbering->functions.items[at] == key)
            return at + 1;
    bool ok = place != NAME_NONE &&
              index_add(&numbering->index, hash, (uint32_t)numbering->functions.count) &&
              vec_push(&numbering->functions, key);
    return ok ? (uint32_t)numbering->functions.count : 0;
}

static bool node_number(Frames *frames, Numbering *numbering, const Profile *stacks, NodeId id,
                        bool by_line, Arena *arena) {
    NodeKey key = stacks->nodes.items[id].key;
    StackFrame *frame = &frames->by_origin[key.origin];
    if (!frame->library)
        *frame = stacks_frame_of(stacks, key, arena);
    if (!frame->library || !frame->file)
        return false;
    if (key.kind == NODE_ROOT)
        return true;
    bool python = key.kind == NODE_PYTHON;
    frames->has_libraries |= *frame->library != 0;
    frames->has_python |= python && *frame->file;
    NameId place =
        by_line ? key.origin
                : names_intern_text(&numbering->places, python ? frame->file : frame->library);
    frames->function_of[id] = function_number(numbering, key.name, place);
    return frames->function_of[id] != 0;
}

bool frames_open(Frames *frames, const Profile *stacks, bool by_line, Arena *arena) {
    *frames =
        (Frames){.by_origin = arena_alloc(arena, names_count(&stacks->names) * sizeof(StackFrame)),
                 .function_of = arena_alloc(arena, stacks->nodes.count * sizeof(uint32_t))};
    Numbering numbering = {0};
    bool ok = frames->by_origin && frames->function_of;
    for (NodeId id = 0; ok && id < stacks->nodes.count; id++)
        ok = node_number(frames, &numbering, stacks, id, by_line, arena);
    frames->function_count = (uint32_t)numbering.functions.count + 1;
    names_free(&numbering.places);
    vec_free(&numbering.functions);
    index_free(&numbering.index);
    return ok;
}

static int time_compare(const void *left, const void *right) {
    const LineTime *a = left, *b = right;
    return a->entry != b->entry ? COMPARE(a->entry, b->entry) : COMPARE(a->origin, b->origin);
}

/* Ties go by text, so that the order of a merge does not show. */
static bool is_costlier(const Profile *stacks, const LineTime *a, const LineTime *b) {
    if (a->self_ns != b->self_ns)
        return a->self_ns > b->self_ns;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns;
    return strcmp(profile_text(stacks, a->origin), profile_text(stacks, b->origin)) < 0;
}

void frames_keep_costliest(Frames *frames, const Profile *stacks) {
    vec_sort(&frames->times, time_compare);
    LineTime *times = frames->times.items;
    size_t kept = 0;
    for (size_t at = 0; at < frames->times.count;) {
        LineTime line = times[at++];
        for (; at < frames->times.count && time_compare(&times[at], &line) == 0; at++) {
            line.self_ns = add_i64(line.self_ns, times[at].self_ns);
            line.total_ns = add_i64(line.total_ns, times[at].total_ns);
        }
        if (!kept || times[kept - 1].entry != line.entry)
            times[kept++] = line;
        else if (is_costlier(stacks, &line, &times[kept - 1]))
            times[kept - 1] = line;
    }
    frames->times.count = kept;
}
