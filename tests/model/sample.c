/* Seeded profiles. */
#include "support/unit.h"

#include "model/sample.h"

#include <scopetab/scopetab.h>

#include "model/file/sctab.h"

static NameId name_pick(Profile *profile, uint64_t *random, const char *stem) {
    char text[32];
    snprintf(text, sizeof text, "%s %u", stem, random_next(random) % 40);
    return names_intern_text(&profile->names, text);
}

static void work_add(Profile *profile, NodeId owner, uint64_t *random, int64_t now_ns) {
    NodeKey key = {owner, name_pick(profile, random, "kernel"), .kind = NODE_COPY, .device = 3};
    NodeId id = profile_node(profile, key);
    require(id != NODE_NONE);
    Node *node = &profile->nodes.items[id];
    NameId metric = names_intern_text(&profile->names, "dram__bytes_read.sum");
    require(node_add_call(node, 700, 0) &&
            node_add_counter(node, counter_reading(metric, 0.1, 700)));
    node->extra->moved_bytes += 4096;
    require(!profile->timeline.kept ||
            vec_push(&profile->timeline.work, (WorkEvent){now_ns + 9, 700, now_ns, 4096, id, 7}));
}

static NodeId call_add(Profile *profile, NodeId parent, uint64_t *random, int64_t now_ns) {
    NodeKey key = {
        .parent = parent, .name = name_pick(profile, random, "scope"), .kind = NODE_OPERATOR};
    if (random_next(random) % 8 == 0)
        key.shapes = name_pick(profile, random, "shape");
    NodeId id = profile_node(profile, key);
    require(id != NODE_NONE);
    Node *node = &profile->nodes.items[id];
    for (int call = 0; call < 3; call++) {
        int64_t self_ns = random_next(random) % 10000;
        require(node_add_call(node, self_ns + 50, self_ns));
        require(
            !profile->timeline.kept ||
            vec_push(&profile->timeline.spans, (SpanEvent){now_ns, self_ns + 50, self_ns, id, 0}));
    }
    if (random_next(random) % 8 == 0) {
        require(node_extra(node));
        node->extra->memory[MEMORY_DEVICE] = (NodeMemory){-64, 128, random_next(random) % 128};
        node->open_calls = node->redispatched = 1;
        require(!profile->timeline.kept ||
                vec_push(&profile->timeline.memory, (MemoryEvent){now_ns, -64, id, MEMORY_DEVICE}));
        work_add(profile, id, random, now_ns);
    }
    return id;
}

Profile *sample_profile(uint64_t seed, size_t nodes, bool timeline) {
    Profile *profile = profile_new();
    require(profile);
    uint64_t random = seed;
    int64_t start_ns = 1700000000000000000 + (int64_t)seed * 1000;
    Process process = {.name = names_intern_text(&profile->names, "app"),
                       .pid = 100 + (int64_t)seed,
                       .rank = (int32_t)seed,
                       .life = {start_ns, start_ns + 900000000},
                       .memory = {{-5, 10}, {20, 30}}};
    require(profile_add_process(profile, process) == 0 &&
            vec_push(&profile->sessions, process.life));
    profile->timeline.kept = timeline;
    profile->has_memory = true;
    for (uint32_t thread = 0; thread < 2; thread++) {
        require(profile_add_thread(profile, 0, process.pid + thread * 1000, NAME_EMPTY) == thread);
        NodeId root = profile->threads.items[thread].root, at = root;
        while (profile->nodes.count < nodes * (thread + 1) / 2)
            at =
                call_add(profile, random_next(&random) % 4 ? at : root, &random, start_ns += 20000);
    }
    require(!timeline ||
            vec_push(&profile->timeline.steps, (StepEvent){process.life.start_ns, 500000, 4, 0}));
    require(profile_warn(profile, "sample", seed + 1, "thing from seed %d", (int)seed));
    return profile;
}

char *sample_report(const Profile *profile, const char *options) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    require(out);
    if (sctab_print((const sctab_profile *)profile, out, options) != 0)
        fail_msg("%s", sctab_error());
    require(fclose(out) == 0);
    return text;
}

uint8_t *sample_encode(const Profile *profile, size_t *size_bytes) {
    char *bytes;
    Error error;
    FILE *out = open_memstream(&bytes, size_bytes);
    require(out && profile_encode(profile, out, &error) && fclose(out) == 0);
    return (uint8_t *)bytes;
}

void assert_same_report(const Profile *a, const Profile *b, const char *options) {
    char *first = sample_report(a, options), *second = sample_report(b, options);
    assert_string_equal(first, second);
    free(first);
    free(second);
}
