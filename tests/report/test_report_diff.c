/* Comparing sampled profiles, and scopes by their time on a CPU. */
#include "fixture.h"

#include <string.h>

#include "model/measure.h"
#include "model/stacks.h"
#include "request/diff.h"

#define MS INT64_C(1000000)
#define PERIOD_NS (4 * MS)

static DiffRequest request;
static Error error;

static void request_begin(const char *name, const char *value) {
    comparison_free(&request.comparison);
    request = (DiffRequest)DIFF_REQUEST_INIT;
    request.gate.armed = true;
    require(!name || option_apply(option_find(diff_options, name), &request, value, &error));
    require(diff_resolve(&request, &error));
}

static Profile *profile_sampled(uint64_t hot_samples, uint64_t rest_samples) {
    Profile *profile = fresh_profile(1), *stacks = profile_stacks(profile, STACKS_CPU);
    uint32_t process = profile_add_process(stacks, (Process){.rank = RANK_NONE});
    uint32_t thread = profile_add_thread(stacks, process, 1, NAME_EMPTY);
    const char *const names[] = {"hot", "rest"};
    const uint64_t counts[] = {hot_samples, rest_samples};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        NodeId leaf = stacks_add_frame(stacks, stacks->threads.items[thread].root,
                                       &(StackFrame){names[i], .kind = NODE_SCOPE});
        require(stacks_add_samples(stacks, leaf, counts[i], (int64_t)counts[i] * PERIOD_NS));
    }
    return profile;
}

static void add_samples(Side side, uint64_t hot_samples, uint64_t rest_samples) {
    require(diff_add_profile(&request, side, profile_sampled(hot_samples, rest_samples), &error));
}

/* One call of the scope "hot". */
static void add_scope_run(Side side, int64_t elapsed_ms, int64_t on_cpu_ms) {
    Profile *profile = profile_sampled(1, 1);
    NodeId hot = add_scope(add_thread(add_process(1, RANK_NONE), 1, ""), "hot", elapsed_ms * MS);
    require(profile_add_measure(profile, hot, &measure_on_cpu, on_cpu_ms * MS));
    require(diff_add_profile(&request, side, profile, &error));
}

/* The first row's status, or the error. */
static const char *first_status(void) {
    Report report;
    const char *status = error.message;
    if (diff_report(&request, &report, &error))
        status = report.table.rows.items[0]->cells[table_find_column(&report.table, "status")].text;
    report_free(&report);
    return status;
}

TEST(a_change_counts_only_beyond_the_error_of_sampling) {
    static const struct {
        uint64_t before, after;
        const char *status;
    } cases[] = {
        {10, 20, "noise"}, {200, 400, "slower"}, {400, 200, "faster"}, {10000, 12000, "noise"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        request_begin(NULL, NULL);
        add_samples(SIDE_BEFORE, cases[i].before, 100);
        add_samples(SIDE_AFTER, cases[i].after, 100);
        assert_string_equal(first_status(), cases[i].status);
    }
}

TEST(reruns_settle_a_small_change_in_many_samples_but_not_in_few) {
    for (uint64_t scale = 1; scale <= 1000; scale *= 1000) {
        request_begin(NULL, NULL);
        for (int run = 0; run < 3; run++) {
            add_samples(SIDE_BEFORE, 10 * scale, 10 * scale);
            add_samples(SIDE_AFTER, 12 * scale, 10 * scale);
        }
        assert_string_equal(first_status(), scale == 1 ? "noise" : "slower");
    }
}

TEST(time_on_a_cpu_tells_load_from_work_and_sleep) {
    static const struct {
        int64_t on_cpu_ms[SIDES];
        const char *elapsed, *on_cpu;
    } cases[] = {{{1000, 1000}, "noise", "same"},
                 {{1000, 2000}, "slower", "slower"},
                 {{0, 0}, "slower", "same"}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        request_begin(i % 2 ? "columns" : NULL, "on-cpu");
        add_scope_run(SIDE_BEFORE, 1000, cases[i / 2].on_cpu_ms[SIDE_BEFORE]);
        add_scope_run(SIDE_AFTER, 3000, cases[i / 2].on_cpu_ms[SIDE_AFTER]);
        assert_string_equal(first_status(), i % 2 ? cases[i / 2].on_cpu : cases[i / 2].elapsed);
    }
}

TEST(scopes_are_not_compared_with_samples) {
    request_begin(NULL, NULL);
    add_scope_run(SIDE_BEFORE, 1, 1);
    add_samples(SIDE_AFTER, 1, 1);
    assert_contains(first_status(), "--samples cpu");
}

static int teardown(void **state) {
    comparison_free(&request.comparison);
    return fixture_free(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_counts_only_beyond_the_error_of_sampling),
        cmocka_unit_test(reruns_settle_a_small_change_in_many_samples_but_not_in_few),
        cmocka_unit_test(time_on_a_cpu_tells_load_from_work_and_sleep),
        cmocka_unit_test(scopes_are_not_compared_with_samples),
    };
    return cmocka_run_group_tests(tests, NULL, teardown);
}
