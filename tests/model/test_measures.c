/* Measures, origins, waits and stacks: they merge by their rules, and come back from a file. */
#include "support/unit.h"

#include <string.h>

#include "model/file/sctab.h"
#include "model/measure.h"
#include "model/merge.h"
#include "model/sample.h"
#include "model/stacks.h"

static const Measure held = {"held_bytes", MEASURE_BYTES, MEASURE_MAX};
static const Measure first = {"first_ns", MEASURE_NS, MEASURE_MIN};

static NodeId root_add(Profile *profile) {
    uint32_t process = profile_add_process(profile, (Process){.pid = 7, .rank = RANK_NONE});
    uint32_t thread = profile_add_thread(profile, process, 7, NAME_EMPTY);
    require(thread != UINT32_MAX);
    return profile->threads.items[thread].root;
}

/* `padding` is a name that shifts the ids of the others. */
static Profile *profile_make(const char *padding, int64_t value) {
    Profile *profile = profile_new();
    require(profile);
    names_intern_text(&profile->names, padding);
    NodeKey key = {.parent = root_add(profile), .kind = NODE_OPERATOR};
    key.name = names_intern_text(&profile->names, "MmBackward0");
    key.origin = names_intern_text(&profile->names, "encoder.0");
    key.arguments = names_intern_text(&profile->names, "float\n");
    NodeId id = profile_node(profile, key);
    require(profile_add_measure(profile, id, &measure_on_cpu, value));
    require(profile_add_measure(profile, id, &held, value));
    require(profile_add_measure(profile, id, &first, value));
    profile->timeline.kept = true;
    require(vec_push(&profile->timeline.waits,
                     (WaitEvent){90, LAUNCH_UNKNOWN, id, 7, 9, 1, WAIT_HOST_FOR_STREAM}));

    Profile *stacks = profile_stacks(profile, STACKS_CPU);
    require(stacks);
    NodeId outer = stacks_add_frame(stacks, root_add(stacks),
                                    &(StackFrame){"main", "app", "a\tb.c", 12, NODE_SCOPE});
    NodeId inner = stacks_add_frame(stacks, outer, &(StackFrame){"work", .kind = NODE_SCOPE});
    require(stacks_add_samples(stacks, inner, 2, value) && stacks_add_samples(stacks, outer, 1, 5));
    return profile;
}

static Profile *round_trip(Profile *profile) {
    size_t size_bytes;
    Error error;
    uint8_t *bytes = sample_encode(profile, &size_bytes);
    Profile *read = profile_decode(bytes, size_bytes, true, &error);
    require(read);
    free(bytes);
    profile_free(profile);
    return read;
}

static int64_t total_of(const Profile *profile, const Measure *measure) {
    int64_t total;
    assert_true(profile_measure_total(profile, measure, &total));
    return total;
}

TEST(each_measure_merges_by_its_rule_after_a_round_trip) {
    Profile *sum = round_trip(profile_make("", 30)), *later = round_trip(profile_make("x", 12));
    Error error;
    require(profile_continue(sum, later, &error));
    assert_int_equal(sum->nodes.count, 2);
    assert_int_equal(total_of(sum, &measure_on_cpu), 42);
    assert_int_equal(total_of(sum, &held), 30);
    assert_int_equal(total_of(sum, &first), 12);
    assert_string_equal(profile_text(sum, sum->nodes.items[1].key.origin), "encoder.0");
    assert_string_equal(profile_text(sum, sum->nodes.items[1].key.arguments), "float\n");
    assert_int_equal(sum->timeline.waits.count, 2);
    WaitEvent expected = {90, LAUNCH_UNKNOWN, 1, 7, 9, 1, WAIT_HOST_FOR_STREAM};
    assert_memory_equal(&sum->timeline.waits.items[1], &expected, sizeof expected);
    profile_free(sum);
    profile_free(later);
}

TEST(stacks_merge_and_keep_their_places) {
    Profile *sum = profile_make("", 30), *later = profile_make("x", 12);
    Error error;
    require(profile_continue(sum, later, &error));
    sum = round_trip(sum);
    const Profile *stacks = sum->stacks[STACKS_CPU];
    require(stacks && stacks->is_stacks && !sum->stacks[STACKS_WAIT]);
    assert_int_equal(total_of(stacks, &measure_samples), 6);
    const Node *outer = &stacks->nodes.items[1];
    assert_int_equal(outer->self_ns, 10);
    assert_int_equal(outer->total_ns, 52);
    Arena arena = {0};
    StackFrame frame = stacks_frame_of(stacks, outer->key, &arena);
    assert_string_equal(frame.library, "app");
    assert_string_equal(frame.file, "a b.c");
    assert_int_equal(frame.line, 12);
    assert_string_equal(stacks_frame_of(stacks, stacks->nodes.items[2].key, &arena).library, "");
    arena_free(&arena);
    profile_free(sum);
    profile_free(later);
}

TEST(stacks_inside_stacks_are_refused) {
    Profile *profile = profile_make("", 1);
    Profile *stacks = profile->stacks[STACKS_CPU];
    require(profile_stacks(stacks, STACKS_WAIT));
    size_t size_bytes;
    Error error;
    uint8_t *bytes = sample_encode(profile, &size_bytes);
    assert_null(profile_decode(bytes, size_bytes, true, &error));
    assert_non_null(strstr(error.message, "STAK"));
    free(bytes);
    profile_free(stacks->stacks[STACKS_WAIT]);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_measure_merges_by_its_rule_after_a_round_trip),
        cmocka_unit_test(stacks_merge_and_keep_their_places),
        cmocka_unit_test(stacks_inside_stacks_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
