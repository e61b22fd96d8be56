/* Hashing call paths, and finding the node that each hash stands for. */
#include "model/cause.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"

const Measure measure_own_share = {"own_share_ns", MEASURE_NS, MEASURE_SUM};

/* 64-bit FNV-1a, since base/hash.h is free to change between releases. */
static uint64_t hash_add(uint64_t hash, uint8_t byte) {
    return (hash ^ byte) * UINT64_C(0x100000001B3);
}

static uint64_t text_hash(const char *text) {
    uint64_t hash = PATH_HASH_ROOT;
    for (; *text; text++)
        hash = hash_add(hash, (uint8_t)*text);
    return hash;
}

uint64_t path_extend(uint64_t path, uint64_t step) {
    for (int shift = 0; shift < 64; shift += 8)
        path = hash_add(path, (uint8_t)(step >> shift));
    return path;
}

uint64_t path_step(const Profile *profile, NameId name, NameId shapes) {
    uint64_t step = text_hash(profile_text(profile, name));
    return shapes ? path_extend(step, text_hash(profile_text(profile, shapes))) : step;
}

static bool cause_read(const Profile *profile, NodeKey key, uint64_t *path) {
    const char *mark = key.arguments && kind_is_cpu_span(key.kind)
                           ? strchr(profile_text(profile, key.arguments), CAUSE_MARK)
                           : NULL;
    if (mark)
        *path = strtoull(mark + 1, NULL, 16);
    return mark != NULL;
}

bool node_path(const Profile *profile, NodeId id, uint64_t *path) {
    VEC(uint64_t) steps = {0};
    bool ok = true;
    *path = PATH_HASH_ROOT;
    for (NodeKey key; ok && (key = profile->nodes.items[id].key).parent != NODE_NONE;
         id = key.parent) {
        ok = vec_push(&steps, path_step(profile, key.name, key.shapes));
        if (cause_read(profile, key, path))
            break;
    }
    while (steps.count)
        *path = path_extend(*path, steps.items[--steps.count]);
    vec_free(&steps);
    return ok;
}

NameId arguments_with_cause(Profile *profile, NameId arguments, uint64_t path) {
    char *text;
    if (asprintf(&text, "%s%c%016" PRIx64, profile_text(profile, arguments), CAUSE_MARK, path) < 0)
        return NAME_NONE;
    NameId name = names_intern_text(&profile->names, text);
    free(text);
    return name;
}

/* The scope with one path in one process. Where several threads have it, the first stands for all.
 */
typedef struct Wanted {
    uint64_t path;
    uint32_t process;
    NodeId node;
} Wanted;

typedef struct Search {
    const Profile *profile;
    VEC(Wanted) wanted;
    Index index;
} Search;

static uint32_t process_of(const Profile *profile, const Node *node) {
    return node->thread == THREAD_POOL ? 0 : profile->threads.items[node->thread].process;
}

static Wanted *wanted_find(const Search *search, const Node *node, uint64_t path) {
    uint32_t process = process_of(search->profile, node);
    INDEX_EACH (at, &search->index, hash_numbers(path, process)) {
        Wanted *wanted = search->wanted.items + at;
        if (at < search->wanted.count && wanted->path == path && wanted->process == process)
            return wanted;
    }
    return NULL;
}

static bool wanted_list(Search *search) {
    VEC_EACH (node, &search->profile->nodes) {
        uint64_t path;
        if (!cause_read(search->profile, node->key, &path) || wanted_find(search, node, path))
            continue;
        uint32_t process = process_of(search->profile, node);
        if (!index_add(&search->index, hash_numbers(path, process),
                       (uint32_t)search->wanted.count) ||
            !vec_push(&search->wanted, (Wanted){path, process, NODE_NONE}))
            return false;
    }
    return true;
}

static bool wanted_look_up(Search *search) {
    const Profile *profile = search->profile;
    uint64_t *paths = calloc(profile->nodes.count, sizeof *paths);
    if (!paths)
        return false;
    for (NodeId id = 0; id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        uint64_t path;
        paths[id] = PATH_HASH_ROOT;
        if (!kind_is_cpu_span(node->key.kind))
            continue;
        if (!cause_read(profile, node->key, &path))
            path = paths[node->key.parent];
        paths[id] = path_extend(path, path_step(profile, node->key.name, node->key.shapes));
        Wanted *wanted = wanted_find(search, node, paths[id]);
        if (wanted && wanted->node == NODE_NONE)
            wanted->node = id;
    }
    free(paths);
    return true;
}

bool profile_causes(const Profile *profile, NodeId **causes) {
    Search search = {.profile = profile};
    bool ok = wanted_list(&search);
    *causes = NULL;
    if (ok && search.wanted.count) {
        *causes = wanted_look_up(&search) ? calloc(profile->nodes.count, sizeof **causes) : NULL;
        ok = *causes != NULL;
    }
    for (NodeId id = 0; *causes && id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        uint64_t path;
        const Wanted *wanted =
            cause_read(profile, node->key, &path) ? wanted_find(&search, node, path) : NULL;
        (*causes)[id] = wanted ? wanted->node : NODE_NONE;
    }
    vec_free(&search.wanted);
    index_free(&search.index);
    return ok;
}
