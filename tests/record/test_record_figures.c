/* The figures of well-behaved scopes. */
#include "record/clocked.h"

#include <string.h>

#include "session/session.h"

static char *printed(const char *options) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    assert_int_equal(sctab_print(NULL, out, options), 0);
    fclose(out);
    return text;
}

TEST(nested_scopes_print_the_table) {
    START();
    {
        SCTAB_SCOPE("outer");
        pass(10000);
        for (int i = 0; i < 3; i++) {
            SCTAB_SCOPE("inner");
            pass(i == 2 ? 10001 : 10000);
        }
        spend("instant", 0);
    }
    pass(59999);
    char *text = printed("--view tree");
    // clang-format off
    assert_string_equal(text,
        "Name                    Self CPU %      Self CPU   CPU total %     CPU total  CPU time avg    # of Calls\n"
        "--------------------  ------------  ------------  ------------  ------------  ------------  ------------\n"
        "outer                       25.00%      10.000us       100.00%      40.001us      40.001us             1\n"
        "  inner                     75.00%      30.001us        75.00%      30.001us      10.000us             3\n"
        "  instant                    0.00%       0.000us         0.00%       0.000us       0.000us             1\n"
        "\n"
        "Self CPU time total: 40.001us\n"
        "Wall time: 100.000us\n");
    // clang-format on
    free(text);
}

TEST(the_footer_warns_when_the_clock_distorts_a_parent) {
    clock_cost_ns = 200;
    for (uint64_t own_ns = 200000; own_ns <= 200000000; own_ns *= 1000) {
        START();
        sctab_begin("parent");
        for (int i = 0; i < 999; i++)
            spend("child", 10000);
        pass(own_ns);
        sctab_end();
        sctab_stop();
        assert_int_equal(figure("parent", "self_cpu_ns"), own_ns + 200000);
        char *text = printed(NULL);
        assert_int_equal(strstr(text, "50% of the Self CPU of 'parent'") != NULL, own_ns == 200000);
        free(text);
    }
}

TEST(a_single_call_is_its_own_statistics) {
    START();
    spend("once", 1234567);
    assert_row("once", 1, 1234567, 1234567);
    static const char *const fields[] = {"min_ns", "max_ns", "mean_ns", "p50_ns", "cpu_avg_ns"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        assert_int_equal(figure("once", fields[i]), 1234567);
    assert_int_equal(figure("once", "stddev_ns"), 0);
    assert_warnings("");
}

TEST(statistics_include_the_latest_call) {
    static const uint64_t samples[] = {400, 400, 200, 400, 500, 500, 700, 900};
    START();
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        spend("work", samples[i]);
    assert_int_equal(figure("work", "min_ns"), 200);
    assert_int_equal(figure("work", "max_ns"), 900);
    assert_int_equal(figure("work", "mean_ns"), 500);
    assert_int_equal(figure("work", "stddev_ns"), 200);
}

static int by_value(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(percentiles_are_within_five_percent) {
    enum { COUNT = 500 };
    uint64_t random = 11, samples[COUNT];
    START();
    for (int i = 0; i < COUNT; i++) {
        samples[i] = random_next(&random);
        samples[i] >>= random_next(&random) % 28;
        spend("work", samples[i]);
    }
    qsort(samples, COUNT, sizeof *samples, by_value);
    for (int percent = 1; percent < 100; percent++) {
        char options[32], field[16];
        snprintf(options, sizeof options, "--columns p%d", percent);
        snprintf(field, sizeof field, "p%d_ns", percent);
        uint64_t exact = samples[percent * COUNT / 100 - 1];
        assert_in_range(figure_in(options, "work", field), exact - exact / 20, exact + exact / 20);
    }
}

TEST(statistics_can_be_off) {
    START(.flags = SCTAB_NO_STATISTICS);
    spend("work", 10);
    spend("work", 30);
    assert_row("work", 2, 40, 40);
    assert_int_equal(figure("work", "max_ns"), 0);
}

static void descend(int levels) {
    SCTAB_FUNCTION();
    pass(10);
    if (levels > 1)
        descend(levels - 1);
}

TEST(recursion_counts_every_call_and_the_outermost_total) {
    START();
    descend(4);
    assert_row("descend", 4, 40, 40);
    assert_int_equal(figure_in("--recursion sum", "descend", "cpu_total_ns"), 100);
}

static inline __attribute__((always_inline)) void scope_named(const char *name) {
    SCTAB_SCOPE(name);
    pass(1);
}

TEST(a_macro_takes_a_name_that_changes) {
    char buffer[8];
    START();
    for (int i = 0; i < 3; i++) {
        snprintf(buffer, sizeof buffer, "n%d", i % 2);
        SCTAB_SCOPE(buffer);
        buffer[0] = '?';
    }
    scope_named("left");
    scope_named("right");
    spend("left", 1);
    assert_row("n0", 2, 0, 0);
    assert_row("n1", 1, 0, 0);
    assert_row("left", 2, 2, 2);
    assert_row("right", 1, 1, 1);
}

static void *span_end(void *span) {
    pass(70);
    sctab_async_end(*(sctab_async *)span);
    return NULL;
}

TEST(an_async_span_ends_anywhere_and_takes_no_time_from_scopes) {
    START();
    sctab_begin("request");
    sctab_async span = sctab_async_begin("download");
    sctab_async_begin("forgotten");
    pass(30);
    sctab_end();
    on_another_thread(span_end, &span);
    assert_row("request", 1, 30, 30);
    assert_row("download", 1, 100, 0);
    assert_int_equal(figure(NULL, "self_cpu_ns"), 30);
    assert_warnings("open_async=1");
}

static void *named_work(void *name) {
    sctab_thread_name(name);
    spend("work", 25);
    return NULL;
}

TEST(threads_are_named_and_summed) {
    START();
    spend("work", 5);
    on_another_thread(named_work, "loader");
    assert_row("work", 2, 30, 30);
    assert_int_equal(figure_in("--thread loader", "work", "cpu_total_ns"), 25);
}

TEST(memory_has_net_allocated_and_peak) {
    START();
    sctab_allocated(SCTAB_HOST, 7);
    for (size_t call = 1; call <= 2; call++) {
        SCTAB_SCOPE("outer");
        sctab_allocated(SCTAB_HOST, 100);
        {
            SCTAB_SCOPE("inner");
            sctab_allocated(SCTAB_HOST, 1000 / call);
            sctab_allocated(SCTAB_DEVICE, 64);
            sctab_freed(SCTAB_HOST, 400);
        }
        sctab_freed(SCTAB_HOST, 150);
    }
    assert_int_equal(figure("inner", "cpu_mem_bytes"), 700);
    assert_int_equal(figure("inner", "cpu_peak_bytes"), 1000);
    assert_int_equal(figure("outer", "self_cpu_mem_bytes"), -100);
    assert_int_equal(figure("outer", "cpu_mem_bytes"), 600);
    assert_int_equal(figure("outer", "cpu_allocated_bytes"), 1700);
    assert_int_equal(figure("outer", "cpu_peak_bytes"), 1100);
    assert_int_equal(figure("outer", "device_mem_bytes"), 128);
    assert_int_equal(figure("outer", "device_peak_bytes"), 64);
    assert_int_equal(figure(NULL, "cpu_mem_bytes"), 607);
    assert_int_equal(figure(NULL, "cpu_peak_bytes"), 1157);
}

TEST(memory_can_be_off) {
    START(.flags = SCTAB_NO_MEMORY);
    SCTAB_SCOPE("scope");
    sctab_allocated(SCTAB_HOST, 100);
    assert_int_equal(figure("scope", "cpu_mem_bytes"), 0);
}

TEST(the_timeline_keeps_short_and_long_spans_marks_and_steps) {
    static const int64_t durations_ns[] = {5, 1048575, 1048576, 0, 300000000000, 7};
    START(.flags = SCTAB_TIMELINE);
    for (size_t i = 0; i < COUNT_OF(durations_ns); i++) {
        pass(i % 2 ? 3000000 : 1);
        spend("work", (uint64_t)durations_ns[i]);
        sctab_step();
    }
    sctab_mark("done");
    sctab_profile *snapshot = sctab_snapshot();
    const Profile *profile = profile_of(snapshot);
    require(profile && profile->timeline.spans.count == 13);
    int64_t at_ns = profile->sessions.items[0].start_ns;
    for (size_t i = 0; i < COUNT_OF(durations_ns); i++) {
        int64_t gap_ns = i % 2 ? 3000000 : 1;
        assert_int_equal(profile->timeline.steps.items[i].start_ns, at_ns);
        assert_int_equal(profile->timeline.steps.items[i].duration_ns, gap_ns + durations_ns[i]);
        assert_int_equal(profile->timeline.spans.items[2 * i].start_ns, at_ns + gap_ns);
        assert_int_equal(profile->timeline.spans.items[2 * i].duration_ns, durations_ns[i]);
        at_ns += gap_ns + durations_ns[i];
    }
    sctab_profile_free(snapshot);
    assert_row("done", 1, 0, 0);
    assert_row("[step]", 6, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLOCKED_TEST(nested_scopes_print_the_table),
        CLOCKED_TEST(the_footer_warns_when_the_clock_distorts_a_parent),
        CLOCKED_TEST(a_single_call_is_its_own_statistics),
        CLOCKED_TEST(statistics_include_the_latest_call),
        CLOCKED_TEST(percentiles_are_within_five_percent),
        CLOCKED_TEST(statistics_can_be_off),
        CLOCKED_TEST(recursion_counts_every_call_and_the_outermost_total),
        CLOCKED_TEST(a_macro_takes_a_name_that_changes),
        CLOCKED_TEST(an_async_span_ends_anywhere_and_takes_no_time_from_scopes),
        CLOCKED_TEST(threads_are_named_and_summed),
        CLOCKED_TEST(memory_has_net_allocated_and_peak),
        CLOCKED_TEST(memory_can_be_off),
        CLOCKED_TEST(the_timeline_keeps_short_and_long_spans_marks_and_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
