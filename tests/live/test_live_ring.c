/* --keep-last: which events stay, under a clock that the test moves. */
#include "record/clocked.h"

#include <pthread.h>
#include <stdatomic.h>

#include "model/profile.h"
#include "record/recorder.h"

static void steps_take(int count) {
    for (int i = 0; i < count; i++) {
        spend("task", 600);
        pass(400);
        sctab_step();
    }
}

static uint64_t chunks_made(void) {
    Recording *recording = recorder_acquire();
    uint64_t made = recording->spool->ring->made;
    recording_release(recording);
    return made;
}

TEST(exactly_the_last_time_is_kept_and_the_table_is_whole) {
    START(.keep_last_ns = 10000500);
    sctab_begin("main");
    steps_take(50000);
    uint64_t made = chunks_made();
    steps_take(50000);
    assert_in_range(chunks_made(), made, made + 1);
    sctab_end();
    assert_row("task", 100000, 60000000, 60000000);
    assert_warnings("");
    /* The last 100 ns of one call are in it too. */
    assert_int_equal(figure_in("--from -1h", "task", "cpu_total_ns"), 10000 * 600 + 100);
    assert_int_equal(figure_in("--from -1h", "main", "self_cpu_ns"), 10000 * 400 + 400);
    assert_int_equal(figure_in("--from -1h", NULL, "wall_ns"), 10000500);
    assert_int_equal(figure_in("--from -2ms", "task", "calls"), 2000);
    /* Steps keep their numbers. */
    assert_int_equal(figure_in("--steps 99990-", "task", "calls"), 10);
    assert_int_equal(figure_in("--steps 0-90000", "task", "calls"), 1);
}

TEST(a_short_run_keeps_everything) {
    START(.keep_last_ns = 1000000000);
    steps_take(5000);
    assert_int_equal(figure_in("--steps 0-4999", "task", "calls"), 5000);
    assert_warnings("");
}

TEST(a_hang_does_not_push_out_what_led_up_to_it) {
    START(.keep_last_ns = 10000);
    steps_take(100);
    sctab_begin("stuck");
    pass(5000000000);
    assert_int_equal(figure_in("--from -1h", "task", "calls"), 10);
    assert_int_equal(figure_in("--view open", "stuck", "open_ns"), 5000000000);
    sctab_end();
}

static void *late_thread(void *unused) {
    for (int i = 0; i < 20000; i++)
        spend("late", 10);
    return unused;
}

TEST(a_late_thread_gets_the_room_that_an_early_one_has_filled) {
    START(.keep_last_ns = 1000000000, .max_timeline_bytes = 512 << 10);
    steps_take(100000);
    on_another_thread(late_thread, NULL);
    assert_int_equal(figure_in("--from -1h", "late", "calls"), 20000);
    assert_warnings("timeline_short=1");
}

static atomic_bool ending;

static void *busy_thread(void *unused) {
    while (!ending) {
        sctab_begin("outer");
        spend("inner", 3);
        sctab_end();
    }
    return unused;
}

/* A chunk that was read while it changed would give events of no node, or out of order. */
TEST(threads_go_round_the_ring_while_it_is_read) {
    pthread_t threads[3];
    START(.keep_last_ns = 1000000000, .max_timeline_bytes = 512 << 10);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        require(pthread_create(&threads[i], NULL, busy_thread, NULL) == 0);
    for (int after_a_lap = 0; after_a_lap < 10;) {
        Profile *profile = (Profile *)sctab_snapshot();
        require(profile);
        int64_t *ends_ns = calloc(profile->nodes.count + 1, sizeof *ends_ns);
        require(ends_ns && !profile_has_warning(profile, "spool_damaged"));
        VEC_EACH (span, &profile->timeline.spans) {
            require(span->start_ns >= ends_ns[span->node]);
            ends_ns[span->node] = span->start_ns + span->duration_ns;
        }
        after_a_lap += profile_has_warning(profile, "timeline_short");
        free(ends_ns);
        profile_free(profile);
    }
    ending = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_warnings("timeline_short=1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLOCKED_TEST(exactly_the_last_time_is_kept_and_the_table_is_whole),
        CLOCKED_TEST(a_short_run_keeps_everything),
        CLOCKED_TEST(a_hang_does_not_push_out_what_led_up_to_it),
        CLOCKED_TEST(a_late_thread_gets_the_room_that_an_early_one_has_filled),
        CLOCKED_TEST(threads_go_round_the_ring_while_it_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
