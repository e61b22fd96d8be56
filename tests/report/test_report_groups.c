/* The threads, processes and ranks views, before and after a merge pools the trees. */
#include "report/fixture.h"

#include <stdio.h>
#include <string.h>

#include "model/merge.h"

/* Rank 0 has two threads; only rank 2 saves. */
static Profile *three_ranks(void) {
    Profile *profile = fresh_profile(1000);
    uint32_t two = add_process(12, 2), zero = add_process(10, 0), one = add_process(11, 1);
    add_scope(add_thread(zero, 1, "main"), "step", 60);
    NodeId root = add_thread(two, 4, "main");
    add_call(add_scope(root, "step", 400), NODE_KERNEL, "k", 5);
    add_scope(root, "save", 30);
    add_scope(add_thread(zero, 2, "helper"), "step", 40);
    add_call(add_scope(add_thread(one, 3, "main"), "step", 100), NODE_KERNEL, "k", 25);
    return profile;
}

TEST(threads_have_subtotals_with_their_names_under_them) {
    three_ranks();
    expect("--view threads --thread 'rank 2|helper'", "depth name tid self_cpu_ns self_device_ns",
           "0 main (tid 4, rank 2) 4 430 5; 1 step 4 400 5; 1 save 4 30 0; "
           "0 helper (tid 2, rank 0) 2 40 0; 1 step 2 40 0");
    assert_contains(report_text("--thread 99"), "error: --thread '99': there is no such thread");
}

TEST(a_limit_is_shared_so_that_every_thread_shows) {
    three_ranks();
    expect("--view threads --limit 8", "tid depth", "4 0; 4 1; 3 0; 3 1; 1 0; 1 1; 2 0; 2 1");
    expect("--view threads --limit 3", "tid depth", "4 0; 3 0; 1 0");
}

TEST(processes_add_their_threads) {
    three_ranks();
    expect("--view processes --depth 1", "rank pid cpu_total_ns calls",
           "2 12 430 2; 0 10 100 2; 1 11 100 1");
}

static const char *const rank_keys =
    "name min_ns mean_ns max_ns imbalance_percent slowest_rank ranks";

TEST(ranks_count_a_missing_name_as_zero) {
    three_ranks();
    expect("--view ranks", rank_keys, "step 100 200 400 100.00 2 3; save 0 10 30 200.00 2 1");
    expect("--view ranks --weight device", rank_keys, "step 0 10 25 150.00 1 3");
    expect("--view ranks --sort imbalance_percent --limit 1", "name", "save");
    assert_contains(report_text("--view ranks --limit 1"), "1 more row hidden");
}

TEST(without_ranks_each_process_is_one_and_ties_go_to_the_lowest) {
    fresh_profile(10);
    add_scope(add_thread(add_process(8, RANK_NONE), 8, ""), "f", 10);
    add_scope(add_thread(add_process(7, RANK_NONE), 7, ""), "f", 10);
    expect("--view ranks", "imbalance_percent slowest_pid", "0.00 7");
}

TEST(a_pooled_merge_keeps_these_views) {
    Profile *parts = profile_new();
    Error error;
    require(parts && profile_merge(parts, three_ranks(), &error));
    Profile *merged = fresh_profile(1000);
    NodeId root = add_thread(add_process(99, RANK_NONE), 99, "wide");
    for (int i = 0; i <= MERGE_POOL_NODES; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%d", i);
        add_scope(root, name, 0);
    }
    require(profile_merge(merged, parts, &error) && merged->pool != NODE_NONE);
    profile_free(parts);
    expect("--view ranks", rank_keys, "step 100 200 400 100.00 2 3; save 0 10 30 200.00 2 1");
    expect("--view processes --filter step", "rank depth self_cpu_ns device_total_ns",
           "2 0 430 5; 2 1 400 5; 0 0 100 0; 0 1 100 0; 1 0 100 25; 1 1 100 25");
    assert_contains(report_text("--view threads --limit 5"), "65542 more rows hidden");
    assert_contains(report_text("--view threads --limit 10"), "65537 more rows hidden");
    assert_contains(report_text("--thread main"), "error: --thread: a merge this large");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_have_subtotals_with_their_names_under_them),
        cmocka_unit_test(a_limit_is_shared_so_that_every_thread_shows),
        cmocka_unit_test(processes_add_their_threads),
        cmocka_unit_test(ranks_count_a_missing_name_as_zero),
        cmocka_unit_test(without_ranks_each_process_is_one_and_ties_go_to_the_lowest),
        cmocka_unit_test(a_pooled_merge_keeps_these_views),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_free);
}
