/* Scopes that do not pair, and sessions that change inside one: recording goes on, and says so. */
#include "record/clocked.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

TEST(an_extra_end_closes_nothing) {
    START();
    sctab_end();
    {
        SCTAB_SCOPE("block");
        sctab_end();
        pass(10);
    }
    spend("after", 5);
    assert_row("block", 1, 10, 10);
    assert_row("after", 1, 5, 5);
    assert_warnings("extra_end=2");
}

TEST(a_missing_end_ends_with_the_block_around_it) {
    START();
    {
        SCTAB_SCOPE("block");
        pass(1);
        sctab_begin("forgotten");
        pass(10);
    }
    spend("after", 5);
    assert_row("block", 1, 11, 1);
    assert_row("forgotten", 1, 10, 10);
    assert_int_equal(figure_in("--view tree", "after", "depth"), 0);
    assert_warnings("missing_end=1");
}

static jmp_buf landing;

static NOINLINE void jump_out(void) {
    SCTAB_SCOPE("jumper");
    pass(10);
    longjmp(landing, 1); // NOLINT(cert-err52-cpp)
}

TEST(longjmp_is_mended_by_the_next_end) {
    START();
    sctab_begin("outer");
    if (!setjmp(landing))
        jump_out();
    sctab_end();
    spend("after", 5);
    assert_row("outer", 1, 10, 0);
    assert_row("jumper", 1, 10, 10);
    assert_row("after", 1, 5, 5);
    assert_warnings("missing_end=1");
}

TEST(odd_names_are_recorded) {
    static char long_name[20000];
    memset(long_name, 'x', sizeof long_name - 1);
    START();
    spend(NULL, 1);
    spend("", 2);
    spend("bad \xff", 4);
    spend(long_name, 8);
    long_name[16384] = 0;
    assert_row("[unnamed]", 2, 3, 3);
    assert_row("bad \xEF\xBF\xBD", 1, 4, 4);
    assert_row(long_name, 1, 8, 8);
    assert_warnings("long_name=1 null_name=1");
}

static void *exit_inside(void *unused) {
    sctab_begin("cut short");
    pass(10);
    pthread_exit(unused);
}

TEST(a_thread_that_exits_inside_a_scope_ends_it) {
    START();
    on_another_thread(exit_inside, NULL);
    pass(1000);
    assert_row("cut short", 1, 10, 10);
    assert_int_equal(figure("cut short", "open_calls"), 1);
    assert_warnings("thread_exit=1");
}

TEST(starting_inside_a_scope_leaves_it_out) {
    sctab_begin("early");
    {
        SCTAB_SCOPE("early block");
        START();
        spend("inside", 5);
    }
    sctab_end();
    assert_row("inside", 1, 5, 5);
    assert_row("early", -1, -1, -1);
    assert_warnings("before_start=1");
}

TEST(stopping_inside_a_scope_flags_it_and_freezes_the_figures) {
    START();
    {
        SCTAB_SCOPE("open");
        spend("inside", 5);
        pass(2);
        assert_int_equal(sctab_stop(), 0);
        spend("late", 100);
    }
    assert_row("open", 1, 7, 2);
    assert_int_equal(figure("open", "open_calls"), 1);
    assert_int_equal(figure(NULL, "wall_ns"), 7);
    assert_row("late", -1, -1, -1);
    assert_warnings("open_scope=1");
}

TEST(scopes_pair_across_a_pause) {
    START();
    sctab_begin("outer");
    {
        SCTAB_SCOPE("ends while paused");
        pass(1);
        sctab_pause();
    }
    sctab_begin("begins while paused");
    {
        SCTAB_SCOPE("block while paused");
        sctab_resume();
        spend("resumed", 2);
    }
    sctab_end();
    pass(4);
    sctab_end();
    assert_row("outer", 1, 7, 4);
    assert_row("ends while paused", 1, 1, 1);
    assert_row("resumed", 1, 2, 2);
    assert_row("begins while paused", -1, -1, -1);
    assert_warnings("paused=1");
}

TEST(reset_forgets_everything_and_old_ends_close_nothing_new) {
    START();
    spend("old", 5);
    sctab_token old = sctab_scope_begin(NULL, "block");
    sctab_begin("pair");
    assert_int_equal(sctab_reset(), 0);
    sctab_end();
    sctab_token fresh = sctab_scope_begin(NULL, "block");
    sctab_scope_end(old);
    pass(9);
    sctab_scope_end(fresh);
    assert_row("old", -1, -1, -1);
    assert_row("block", 1, 9, 9);
    assert_warnings("before_start=1");
}

static void *token_end(void *token) {
    pass(20);
    sctab_scope_end(*(sctab_token *)token);
    return NULL;
}

TEST(a_scope_that_ends_on_another_thread_keeps_its_time) {
    START();
    for (int64_t call = 1; call <= 2; call++) {
        sctab_token token = sctab_scope_begin(NULL, "coroutine");
        pass(10);
        on_another_thread(token_end, &token);
        pass(1000);
        assert_row("coroutine", call, 30 * call, 30 * call);
    }
    spend("after", 5);
    assert_int_equal(figure_in("--view tree", "after", "depth"), 0);
    assert_warnings("other_thread_end=2");
}

TEST(interleaved_coroutines_on_one_thread_still_add_up) {
    START();
    sctab_token first = sctab_scope_begin(NULL, "first");
    pass(1);
    sctab_token second = sctab_scope_begin(NULL, "second");
    pass(2);
    sctab_scope_end(first);
    sctab_scope_end(second);
    assert_row("first", 1, 3, 1);
    assert_warnings("late_end=1 missing_end=1");
}

TEST(recording_keeps_errno) {
    START(.flags = SCTAB_TIMELINE);
    errno = EDOM;
    for (int i = 0; i < 2000; i++) {
        spend("work", (uint64_t)i);
        sctab_allocated(SCTAB_HOST, 1);
    }
    assert_int_equal(errno, EDOM);
}

static void assert_fails(int result, const char *words) {
    assert_int_equal(result, -1);
    if (!strstr(sctab_error(), words))
        fail_msg("'%s' lacks '%s'", sctab_error(), words);
}

TEST(wrong_calls_fail_with_their_cause) {
    assert_fails(sctab_stop(), "no session");
    assert_fails(sctab_pause(), "no session");
    assert_fails(sctab_start(&(sctab_options){.size = 4}), "SCTAB_OPTIONS_INIT");
    assert_fails(sctab_start(&(sctab_options){.size = sizeof(sctab_options), .flags = 1 << 20}),
                 "flags");
    assert_fails(
        sctab_start(&(sctab_options){.size = sizeof(sctab_options), .output = "/no/such/file"}),
        "cannot write /no/such/file");
    struct {
        sctab_options known;
        uint64_t later;
    } newer = {{.size = sizeof newer}, 1};
    assert_fails(sctab_start(&newer.known), "does not know");
    newer.later = 0;
    assert_int_equal(sctab_start(&newer.known), 0);
    assert_fails(sctab_start(NULL), "already running");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLOCKED_TEST(an_extra_end_closes_nothing),
        CLOCKED_TEST(a_missing_end_ends_with_the_block_around_it),
        CLOCKED_TEST(longjmp_is_mended_by_the_next_end),
        CLOCKED_TEST(odd_names_are_recorded),
        CLOCKED_TEST(a_thread_that_exits_inside_a_scope_ends_it),
        CLOCKED_TEST(starting_inside_a_scope_leaves_it_out),
        CLOCKED_TEST(stopping_inside_a_scope_flags_it_and_freezes_the_figures),
        CLOCKED_TEST(scopes_pair_across_a_pause),
        CLOCKED_TEST(reset_forgets_everything_and_old_ends_close_nothing_new),
        CLOCKED_TEST(a_scope_that_ends_on_another_thread_keeps_its_time),
        CLOCKED_TEST(interleaved_coroutines_on_one_thread_still_add_up),
        CLOCKED_TEST(recording_keeps_errno),
        CLOCKED_TEST(wrong_calls_fail_with_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
