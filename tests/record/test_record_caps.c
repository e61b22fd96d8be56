/* Past each cap, time goes to a visible row and the sums hold. */
#include "record/clocked.h"

TEST(scopes_past_the_depth_cap_share_one_row) {
    START(.max_depth = 2);
    for (int i = 0; i < 5; i++) {
        sctab_begin("level");
        pass(10);
    }
    { SCTAB_SCOPE("block"); }
    for (int i = 0; i < 5; i++) {
        pass(1);
        sctab_end();
    }
    assert_row("level", 2, 55, 22);
    assert_row("[overflow]", 4, 33, 33);
    assert_warnings("depth_cap=1");
}

static void spend_on_names(int count) {
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "name %d", i);
        spend(name, 10);
    }
}

TEST(names_past_their_cap_share_one_row) {
    START(.max_names = 3);
    spend_on_names(10);
    spend_on_names(4);
    assert_row("name 2", 2, 20, 20);
    assert_row("[overflow]", 8, 80, 80);
    assert_warnings("name_cap=8");
}

TEST(paths_past_their_cap_overflow_under_their_parent) {
    START(.max_paths = 3);
    sctab_begin("parent");
    spend_on_names(10);
    sctab_mark("mark");
    sctab_end();
    assert_row("parent", 1, 100, 0);
    assert_int_equal(figure_in("--view tree", "[overflow]", "depth"), 1);
    assert_int_equal(figure_in("--view tree", "[overflow]", "cpu_total_ns"), 80);
    assert_warnings("path_cap=9");
}

static void *work(void *unused) {
    spend("work", 10);
    return unused;
}

TEST(threads_past_their_cap_share_a_tree) {
    START(.max_threads = 2);
    for (int i = 0; i < 7; i++)
        on_another_thread(work, NULL);
    assert_row("work", 7, 70, 70);
    assert_int_equal(figure_in("--thread 'other threads'", "work", "calls"), 5);
    assert_warnings("thread_cap=5");
}

TEST(a_full_timeline_leaves_the_table_whole) {
    START(.flags = SCTAB_TIMELINE, .max_timeline_bytes = 1);
    for (int i = 0; i < 1000; i++)
        spend("work", 3);
    assert_row("work", 1000, 3000, 3000);
    assert_warnings("timeline_cap=1000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLOCKED_TEST(scopes_past_the_depth_cap_share_one_row),
        CLOCKED_TEST(names_past_their_cap_share_one_row),
        CLOCKED_TEST(paths_past_their_cap_overflow_under_their_parent),
        CLOCKED_TEST(threads_past_their_cap_share_a_tree),
        CLOCKED_TEST(a_full_timeline_leaves_the_table_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
