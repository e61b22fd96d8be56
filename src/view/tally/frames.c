/* Numbering the functions of a profile of stacks, and choosing the line that stands for a row. */
#include "view/tally/frames.h"

#include <string.h>

#include "base/hash.h"

typedef struct Numbering {
    Names places;
    NameId *place_of; /* by origin, and by whether the frame is Python's; one more than the place */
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
    NameId *known = &numbering->place_of[2 * (size_t)key.origin + python];
    if (!*known && !by_line)
        *known = names_intern_text(&numbering->places, python ? frame->file : frame->library) + 1;
    NameId place = by_line ? key.origin : *known - 1;
    frames->function_of[id] = function_number(numbering, key.name, place);
    return frames->function_of[id] != 0;
}

bool frames_open(Frames *frames, const Profile *stacks, bool by_line, Arena *arena) {
    *frames =
        (Frames){.by_origin = arena_alloc(arena, names_count(&stacks->names) * sizeof(StackFrame)),
                 .function_of = arena_alloc(arena, stacks->nodes.count * sizeof(uint32_t))};
    Numbering numbering = {
        .place_of = arena_alloc(arena, 2 * names_count(&stacks->names) * sizeof(NameId))};
    bool ok = numbering.place_of && frames->by_origin && frames->function_of;
    for (NodeId id = 0; ok && id < stacks->nodes.count; id++)
        ok = node_number(frames, &numbering, stacks, id, by_line, arena);
    frames->function_count = (uint32_t)numbering.functions.count + 1;
    names_free(&numbering.places);
    vec_free(&numbering.functions);
    index_free(&numbering.index);
    return ok;
}

void frames_close(Frames *frames) {
    vec_free(&frames->times);
    index_free(&frames->time_index);
}

bool frames_add_time(Frames *frames, LineTime time) {
    uint64_t hash = hash_numbers(time.entry, time.origin);
    INDEX_EACH (at, &frames->time_index, hash) {
        LineTime *known = &frames->times.items[at];
        if (known->entry == time.entry && known->origin == time.origin) {
            known->self_ns = add_i64(known->self_ns, time.self_ns);
            known->total_ns = add_i64(known->total_ns, time.total_ns);
            return true;
        }
    }
    return vec_push(&frames->times, time) &&
           index_add(&frames->time_index, hash, (uint32_t)frames->times.count - 1);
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
    index_free(&frames->time_index);
    vec_sort(&frames->times, time_compare);
    LineTime *times = frames->times.items;
    size_t kept = 0;
    for (size_t at = 0; at < frames->times.count; at++) {
        LineTime line = times[at];
        if (!kept || times[kept - 1].entry != line.entry)
            times[kept++] = line;
        else if (is_costlier(stacks, &line, &times[kept - 1]))
            times[kept - 1] = line;
    }
    frames->times.count = kept;
}
