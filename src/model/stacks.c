/* Building profiles of stacks. A frame's origin is "LIBRARY\tFILE\tLINE", or empty. */
#include "model/stacks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model/measure.h"

Profile *profile_stacks(Profile *profile, StacksKind kind) {
    if (!profile->stacks[kind] && (profile->stacks[kind] = profile_new())) {
        profile->stacks[kind]->is_stacks = true;
        profile->stacks[kind]->stacks_kind = kind;
    }
    return profile->stacks[kind];
}

static void tabs_to_spaces(char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\t')
            text[i] = ' ';
}

static NameId origin_intern(Profile *stacks, const StackFrame *frame) {
    const char *library = frame->library ? frame->library : "";
    const char *file = frame->file ? frame->file : "";
    if (!*library && !*file && !frame->line)
        return NAME_EMPTY;
    char *origin;
    if (asprintf(&origin, "%s\t%s\t%" PRIu32, library, file, frame->line) < 0)
        return NAME_NONE;
    tabs_to_spaces(origin, strlen(library));
    tabs_to_spaces(origin + strlen(library) + 1, strlen(file));
    NameId name = names_intern_text(&stacks->names, origin);
    free(origin);
    return name;
}

NodeKey stacks_frame_key(Profile *stacks, const StackFrame *frame) {
    NodeKey key = {.parent = NODE_NONE, .kind = (uint16_t)frame->kind};
    key.name = names_intern_text(&stacks->names, frame->name);
    key.origin = origin_intern(stacks, frame);
    return key;
}

NodeId stacks_add_frame(Profile *stacks, NodeId parent, const StackFrame *frame) {
    NodeKey key = stacks_frame_key(stacks, frame);
    key.parent = parent;
    return profile_node(stacks, key);
}

bool stacks_add_samples(Profile *stacks, NodeId leaf, uint64_t count, int64_t time_ns) {
    Node *nodes = stacks->nodes.items;
    nodes[leaf].self_ns = add_i64(nodes[leaf].self_ns, time_ns);
    for (NodeId id = leaf; nodes[id].key.parent != NODE_NONE; id = nodes[id].key.parent)
        nodes[id].total_ns = add_i64(nodes[id].total_ns, time_ns);
    return profile_add_measure(stacks, leaf, &measure_samples, (int64_t)min_u64(count, INT64_MAX));
}

/* Takes the text up to the next tab. */
static const char *origin_next(const char **origin, Arena *arena) {
    const char *field = *origin;
    size_t length = strcspn(field, "\t");
    *origin += length + (field[length] != 0);
    return length ? arena_printf(arena, "%.*s", (int)length, field) : "";
}

StackFrame stacks_frame_of(const Profile *stacks, NodeKey key, Arena *arena) {
    const char *origin = profile_text(stacks, key.origin);
    StackFrame frame = {.name = profile_text(stacks, key.name), .kind = key.kind};
    frame.library = origin_next(&origin, arena);
    frame.file = origin_next(&origin, arena);
    frame.line = (uint32_t)strtoul(origin, NULL, 10);
    return frame;
}
