/* Building and freeing a profile. */
#include "model/profile.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"

Profile *profile_new(void) {
    Profile *profile = calloc(1, sizeof *profile);
    if (profile)
        profile->pool = NODE_NONE;
    return profile;
}

static void profile_free_own(Profile *profile) {
    if (!profile)
        return;
    VEC_EACH (node, &profile->nodes)
        node_free(node);
    VEC_EACH (thread, &profile->threads)
        free(thread->summary);
    names_free(&profile->names);
    vec_free(&profile->sessions);
    vec_free(&profile->processes);
    vec_free(&profile->threads);
    vec_free(&profile->nodes);
    vec_free(&profile->warnings);
    timeline_free(&profile->timeline);
    index_free(&profile->node_index);
    free(profile);
}

void profile_free(Profile *profile) {
    for (int kind = 0; profile && kind < STACKS_KINDS; kind++)
        profile_free_own(profile->stacks[kind]);
    profile_free_own(profile);
}

uint32_t profile_add_process(Profile *profile, Process process) {
    if (process.name == NAME_NONE || process.host == NAME_NONE ||
        !vec_push(&profile->processes, process))
        return UINT32_MAX;
    return (uint32_t)profile->processes.count - 1;
}

NodeId profile_append_node(Profile *profile, NodeKey key, uint32_t thread) {
    if (profile->nodes.count >= NODE_NONE - 1 ||
        !vec_push(&profile->nodes, (Node){.key = key, .thread = thread}))
        return NODE_NONE;
    return (NodeId)profile->nodes.count - 1;
}

uint32_t profile_add_thread(Profile *profile, uint32_t process, int64_t tid, NameId name) {
    uint32_t thread = (uint32_t)profile->threads.count;
    if (name == NAME_NONE || process == UINT32_MAX ||
        !vec_reserve(&profile->threads, profile->threads.count + 1))
        return UINT32_MAX;
    NodeId root = profile_append_node(profile, (NodeKey){.parent = NODE_NONE}, thread);
    if (root == NODE_NONE)
        return UINT32_MAX;
    profile->threads.items[profile->threads.count++] =
        (Thread){.process = process, .name = name, .tid = tid, .root = root};
    return thread;
}

static uint64_t key_hash(NodeKey key) {
    uint64_t hash =
        hash_numbers((uint64_t)key.parent << 32 | key.name,
                     (uint64_t)key.shapes << 32 | (uint64_t)key.kind << 16 | key.device);
    return hash_numbers(hash, (uint64_t)key.origin << 32 | key.arguments);
}

/* A profile that is only loaded and shown never pays for the index. */
static bool index_catch_up(Profile *profile) {
    for (; profile->indexed_nodes < profile->nodes.count; profile->indexed_nodes++) {
        NodeKey key = profile->nodes.items[profile->indexed_nodes].key;
        if (key.parent != NODE_NONE &&
            !index_add(&profile->node_index, key_hash(key), (NodeId)profile->indexed_nodes))
            return false;
    }
    return true;
}

NodeId profile_node(Profile *profile, NodeKey key) {
    if (key.parent == NODE_NONE || key.name == NAME_NONE || key.shapes == NAME_NONE ||
        key.origin == NAME_NONE || key.arguments == NAME_NONE || !index_catch_up(profile))
        return NODE_NONE;
    uint64_t hash = key_hash(key);
    INDEX_EACH (id, &profile->node_index, hash)
        if (memcmp(&profile->nodes.items[id].key, &key, sizeof key) == 0)
            return id;
    return profile_append_node(profile, key, profile->nodes.items[key.parent].thread);
}

bool profile_warn(Profile *profile, const char *code, uint64_t count, const char *format, ...) {
    if (!count)
        return true;
    Warning warning = {.code = names_intern_text(&profile->names, code), .count = count};
    VEC_EACH (known, &profile->warnings) {
        if (known->code == warning.code) {
            known->count += count;
            return true;
        }
    }
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warning.message = names_intern_text(&profile->names, message);
    return warning.code != NAME_NONE && warning.message != NAME_NONE &&
           vec_push(&profile->warnings, warning);
}

static int interval_compare(const void *a, const void *b) {
    return COMPARE(((const Interval *)a)->start_ns, ((const Interval *)b)->start_ns);
}

int64_t profile_wall_ns(const Profile *profile) {
    /* Their order means nothing, so sorting them changes no figure. */
    vec_sort(&profile->sessions, interval_compare);
    uint64_t wall_ns = 0;
    int64_t reached_ns = INT64_MIN;
    VEC_EACH (session, &profile->sessions) {
        int64_t from_ns = max_i64(session->start_ns, reached_ns);
        if (session->end_ns > from_ns) {
            wall_ns += (uint64_t)session->end_ns - (uint64_t)from_ns;
            reached_ns = session->end_ns;
        }
    }
    return (int64_t)min_u64(wall_ns, INT64_MAX);
}

bool profile_has_warning(const Profile *profile, const char *code) {
    VEC_EACH (warning, &profile->warnings)
        if (strcmp(profile_text(profile, warning->code), code) == 0)
            return true;
    return false;
}
