/* Differences of snapshots: each interval has its own figures, and together they are the whole. */
#include "record/clocked.h"

#include <string.h>

#include "model/difference/difference.h"
#include "model/file/sctab.h"
#include "model/measure.h"
#include "model/merge.h"
#include "model/sample.h"
#include "model/stacks.h"

/* After a trip through a file, whose reader checks that the figures are possible. */
static Profile *interval_of(Profile *later, const Profile *earlier, bool last) {
    Error error;
    size_t size_bytes;
    Profile *interval = profile_difference(later, earlier, last, &error);
    require(interval);
    uint8_t *bytes = sample_encode(interval, &size_bytes);
    Profile *read = profile_decode(bytes, size_bytes, true, &error);
    require(read);
    free(bytes);
    profile_free(interval);
    return read;
}

static Profile *snapshot(void) {
    Profile *profile = (Profile *)sctab_snapshot();
    require(profile);
    return profile;
}

static const Node *node_named(const Profile *profile, const char *name) {
    VEC_EACH (node, &profile->nodes)
        if (strcmp(profile_text(profile, node->key.name), name) == 0)
            return node;
    return NULL;
}

static void assert_node(const Profile *profile, const char *name, uint64_t calls, int64_t total_ns,
                        int64_t self_ns) {
    const Node *node = node_named(profile, name);
    require(node);
    assert_int_equal(node->calls, calls);
    assert_int_equal(node->total_ns, total_ns);
    assert_int_equal(node->self_ns, self_ns);
}

TEST(time_is_split_and_a_call_counts_where_it_ends) {
    START();
    spend("early", 7);
    sctab_begin("main");
    spend("task", 1000000);
    pass(5);
    Profile *first = snapshot();
    spend("task", 1000);
    spend("task", 2000);
    pass(40);
    Profile *second = snapshot(), *middle = interval_of(second, first, false);
    assert_null(node_named(middle, "early"));
    assert_node(middle, "main", 0, 3040, 40);
    assert_node(middle, "task", 2, 3000, 3000);
    assert_int_equal(middle->warnings.count, 0);
    assert_int_equal(profile_wall_ns(middle), 3040);
    /* The earlier call of a millisecond is in neither the range nor the percentiles. */
    const Timing *timing = &node_named(middle, "task")->timing;
    assert_int_equal(timing->min_ns, 1000);
    assert_in_range(timing->max_ns, 1930, 2070);
    assert_in_range(timing_percentile_ns(timing, 990000), 1930, 2070);
    pass(1);
    Profile *third = snapshot(), *last = interval_of(third, second, true);
    assert_node(last, "main", 1, 1, 1);
    assert_int_equal(node_named(last, "main")->open_calls, 1);
    assert_true(profile_has_warning(last, "open_scope"));
    sctab_end();
    Profile *all[] = {first, second, third, middle, last};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        profile_free(all[i]);
}

static void random_work(uint64_t *seed, unsigned *depth) {
    static const char *const names[] = {"a", "b", "c"};
    for (uint32_t left = random_next(seed) % 60; left; left--) {
        pass(random_next(seed) % (1U << random_next(seed) % 20));
        uint32_t choice = random_next(seed) % 10;
        if (choice < 4 && *depth < 4) {
            sctab_begin(names[random_next(seed) % COUNT_OF(names)]);
            ++*depth;
        } else if (choice < 9 && *depth) {
            sctab_end();
            --*depth;
        } else {
            sctab_step();
        }
    }
}

static void check_random_run(uint64_t seed, uint32_t flags) {
    enum { INTERVALS = 12 };
    Profile *intervals[INTERVALS], *latest = NULL, *sum = profile_new();
    unsigned depth = 0;
    Error error;
    START(.flags = flags);
    for (size_t i = 0; i < INTERVALS; i++) {
        random_work(&seed, &depth);
        Profile *next = snapshot();
        intervals[i] = interval_of(next, latest, i + 1 == INTERVALS);
        profile_free(latest);
        latest = next;
    }
    for (size_t i = 0; i < INTERVALS; i++) {
        Profile *part = intervals[i * 5 % INTERVALS];
        require(sum && profile_merge(sum, part, &error));
        profile_free(part);
    }
    assert_same_report(sum, latest, "--format json --view tree --columns stats,p1,p75");
    /* A snapshot that no subtraction has touched is the independent witness. */
    Profile *untouched = snapshot();
    assert_same_report(sum, untouched, "--format json --view threads --columns min,max,mean");
    assert_int_equal(timeline_events(&sum->timeline), timeline_events(&untouched->timeline));
    profile_free(untouched);
    profile_free(latest);
    profile_free(sum);
    for (; depth; depth--)
        sctab_end();
    sctab_stop();
}

TEST(intervals_merge_to_the_whole_in_any_order) {
    static const uint32_t modes[] = {0, SCTAB_TIMELINE, SCTAB_NO_STATISTICS};
    for (uint64_t seed = 1; seed <= 30; seed++)
        check_random_run(seed, modes[seed % COUNT_OF(modes)]);
}

/* As when a parent is read a moment before its child. */
TEST(a_self_time_that_has_fallen_is_made_up_for_later) {
    START();
    sctab_begin("parent");
    pass(100);
    Profile *first = snapshot();
    spend("child", 50);
    Profile *second = snapshot();
    Node *parent = (Node *)node_named(second, "parent");
    parent->self_ns -= 30;
    parent->total_ns -= 30;
    Profile *middle = interval_of(second, first, false);
    assert_node(middle, "parent", 0, 50, 0);
    pass(10);
    sctab_end();
    Profile *third = snapshot(), *last = interval_of(third, second, true);
    assert_node(last, "parent", 1, 10, 10);
    Profile *all[] = {first, second, third, middle, last};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        profile_free(all[i]);
}

static const Measure measure_held = {"held_bytes", MEASURE_BYTES, MEASURE_SUM};

static Profile *sampled(uint64_t samples, int64_t held_bytes, uint32_t line) {
    Profile *profile = profile_new(),
            *stacks = profile ? profile_stacks(profile, STACKS_CPU) : NULL;
    require(stacks && profile_add_process(stacks, (Process){.pid = 1, .life = {1, 9}}) == 0 &&
            profile_add_thread(stacks, 0, 1, NAME_EMPTY) == 0);
    NodeId busy = stacks_add_frame(stacks, 0,
                                   &(StackFrame){.name = "busy", .line = line, .kind = NODE_SCOPE});
    NodeId done = stacks_add_frame(stacks, 0, &(StackFrame){.name = "done", .kind = NODE_SCOPE});
    require(stacks_add_samples(stacks, busy, samples, (int64_t)samples * 4) &&
            stacks_add_samples(stacks, done, 3, 12) &&
            profile_add_measure(stacks, busy, &measure_held, held_bytes));
    return profile;
}

TEST(stacks_and_measures_are_subtracted) {
    Profile *earlier = sampled(10, 500, 0), *later = sampled(25, 200, 0);
    Profile *interval = interval_of(later, earlier, false);
    const Profile *stacks = interval->stacks[STACKS_CPU];
    int64_t total;
    assert_null(node_named(stacks, "done"));
    assert_node(stacks, "busy", 0, 60, 60);
    assert_true(profile_measure_total(stacks, &measure_samples, &total) && total == 15);
    assert_true(profile_measure_total(stacks, &measure_held, &total) && total == -300);
    profile_free(earlier);
    profile_free(later);
    profile_free(interval);
}

TEST(samples_are_not_new_because_their_line_has_been_found) {
    Profile *snapshots[] = {sampled(10, 0, 0), sampled(25, 0, 7), sampled(27, 0, 7)};
    static const int64_t expected[] = {15, 2};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        Profile *interval = interval_of(snapshots[i + 1], snapshots[i], false);
        int64_t total;
        assert_node(interval->stacks[STACKS_CPU], "busy", 0, 4 * expected[i], 4 * expected[i]);
        assert_true(profile_measure_total(interval->stacks[STACKS_CPU], &measure_samples, &total));
        assert_int_equal(total, expected[i]);
        profile_free(interval);
    }
    for (size_t i = 0; i < COUNT_OF(snapshots); i++)
        profile_free(snapshots[i]);
}

/* Two ranks, each in two intervals with the same figures: memory, copies and counters too. */
TEST(intervals_become_one_process_again_in_a_merge_that_pools) {
    Error error;
    Profile *sum = profile_new(), *expected = profile_new(), *seconds[2];
    for (uint64_t rank = 0; rank < 2; rank++) {
        Profile *once = sample_profile(rank, MERGE_POOL_NODES / 2 + 9, false);
        Profile *twice = sample_profile(rank, MERGE_POOL_NODES / 2 + 9, false);
        VEC_EACH (node, &twice->nodes)
            require(node_merge(node, &once->nodes.items[node - twice->nodes.items], NULL));
        Profile *first = interval_of(once, NULL, false);
        seconds[rank] = interval_of(twice, once, true);
        require(sum && expected && profile_merge(sum, first, &error) &&
                profile_merge(expected, twice, &error));
        profile_free(first);
        profile_free(once);
        profile_free(twice);
    }
    for (size_t rank = 0; rank < 2; rank++) {
        require(sum->pool != NODE_NONE && profile_merge(sum, seconds[rank], &error));
        profile_free(seconds[rank]);
    }
    assert_int_equal(sum->threads.count, 4);
    assert_same_report(sum, expected, "--format json --view threads");
    assert_same_report(sum, expected, "--format json --columns memory,stats");
    assert_same_report(sum, expected, "--format json --view kernels");
    profile_free(sum);
    profile_free(expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLOCKED_TEST(time_is_split_and_a_call_counts_where_it_ends),
        CLOCKED_TEST(intervals_merge_to_the_whole_in_any_order),
        CLOCKED_TEST(a_self_time_that_has_fallen_is_made_up_for_later),
        cmocka_unit_test(stacks_and_measures_are_subtracted),
        cmocka_unit_test(samples_are_not_new_because_their_line_has_been_found),
        cmocka_unit_test(intervals_become_one_process_again_in_a_merge_that_pools),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
