/* Reports on sampled stacks, and the columns of measures. */
#include "fixture.h"

#include <string.h>

#include "model/measure.h"
#include "model/stacks.h"

enum { PERIOD_NS = 1000 };

static Profile *whole, *stacks;

static NodeId stacks_begin(StacksKind kind) {
    stacks = profile_stacks(whole, kind);
    assert_true(vec_push(&stacks->sessions, (Interval){0, 1000000}));
    uint32_t process = profile_add_process(stacks, (Process){.pid = 7, .rank = RANK_NONE});
    uint32_t thread = profile_add_thread(stacks, process, 7, NAME_EMPTY);
    return stacks->threads.items[thread].root;
}

static NodeId frame(NodeId parent, StackFrame code, uint64_t samples) {
    NodeId node = stacks_add_frame(stacks, parent, &code);
    if (samples)
        assert_true(stacks_add_samples(stacks, node, samples, (int64_t)samples * PERIOD_NS));
    return node;
}

static NodeId native(NodeId parent, const char *name, uint32_t line, uint64_t samples) {
    return frame(parent, (StackFrame){name, "/bin/app", "/src/app.c", line, NODE_SCOPE}, samples);
}

/* main calls parse from line 5 and sort from line 6; sort calls itself from line 21. */
static void program_sampled(void) {
    whole = fresh_profile(1000000);
    NodeId root = stacks_begin(STACKS_CPU);
    NodeId parsing = native(root, "main", 5, 0), sorting = native(root, "main", 6, 0);
    native(parsing, "parse", 11, 10);
    native(parsing, "parse", 12, 20);
    native(sorting, "sort", 20, 25);
    native(native(sorting, "sort", 21, 0), "sort", 20, 45);
}

TEST(samples_are_the_default_without_scopes_and_have_no_calls) {
    program_sampled();
    expect("", "name self_cpu_ns cpu_total_ns samples calls library file line",
           "sort 70000 70000 70 - /bin/app /src/app.c 20; "
           "parse 30000 30000 30 - /bin/app /src/app.c 12; "
           "main 0 100000 0 - /bin/app /src/app.c 6");
    assert_null(strstr(report_text(""), "Calls"));
    assert_null(strstr(report_text(""), "/bin/"));
    assert_contains(report_text(""), "100 samples of running threads");
    assert_contains(report_text("--format json"), "\"margin_of_error_percent\": 9.80");
}

TEST(each_view_shows_samples) {
    program_sampled();
    expect("--view tree", "depth name cpu_total_ns samples",
           "0 main 100000 0; 1 sort 70000 25; 2 sort 45000 45; 1 parse 30000 30");
    expect("--view callers --name sort", "name samples line", "main 25 6; sort 45 21");
    expect("--view callees --name main", "name cpu_total_ns", "sort 70000; parse 30000");
    expect("--view threads --limit 2", "name samples", "tid 7 100; sort 70");
    expect("--view lines --limit 4", "name line self_cpu_ns cpu_total_ns",
           "sort 20 70000 70000; parse 12 20000 20000; parse 11 10000 10000; main 5 0 30000");
    expect("--thread 7 --sort file --limit 1", "name", "main");
    assert_string_equal(report_text("--format folded"),
                        "main;sort 25000\nmain;sort;sort 45000\nmain;parse 30000\n");
}

TEST(debug_information_is_advised_only_if_much_time_lacks_it) {
    whole = fresh_profile(1000000);
    NodeId caller = native(stacks_begin(STACKS_CPU), "main", 5, 95);
    native(caller, "memcpy", 0, 5);
    assert_null(strstr(report_text("--view lines"), "with -g"));
    native(caller, "inflate", 0, 20);
    assert_contains(report_text("--view lines"), "with -g");
}

TEST(python_functions_of_one_name_in_two_files_are_two_rows) {
    whole = fresh_profile(1000000);
    NodeId outer =
        frame(stacks_begin(STACKS_CPU), (StackFrame){"<module>", "", "a.py", 1, NODE_PYTHON}, 1);
    frame(outer, (StackFrame){"<module>", "", "b.py", 9, NODE_PYTHON}, 3);
    expect("", "file library cpu_total_ns", "b.py - 3000; a.py - 4000");
}

TEST(scopes_come_first_and_samples_keep_the_warnings) {
    program_sampled();
    add_scope(add_thread(add_process(7, RANK_NONE), 7, ""), "step", 50);
    assert_true(profile_warn(whole, "killed", 1, "program ended"));
    expect("", "name calls", "step 1");
    assert_contains(report_text(""), "--samples cpu shows");
    expect("--samples cpu --limit 1", "name", "sort");
    assert_contains(report_text("--samples cpu --format json"), "\"killed\"");
    assert_contains(report_text("--samples wait"), "no samples of waiting threads");
    native(stacks_begin(STACKS_WAIT), "read", 0, 4);
    expect("--samples wait", "name self_cpu_ns line", "read 4000 -");
    assert_contains(report_text("--samples wait"), "Self wait");
    assert_contains(report_text("--samples cpu --view kernels"), "cannot show samples");
    assert_contains(report_text("--view lines --from 1ms"), "cannot be cut");
}

TEST(time_on_a_cpu_includes_children_once) {
    whole = fresh_profile(1000);
    NodeId outer = add_scope(add_thread(add_process(7, RANK_NONE), 7, ""), "f", 1000);
    NodeId inner = add_scope(outer, "f", 500);
    add_scope(inner, "sleep", 300);
    assert_contains(report_text("--columns on-cpu"), "There is no time on a CPU");
    assert_true(profile_add_measure(whole, outer, &measure_on_cpu, 40));
    assert_true(profile_add_measure(whole, inner, &measure_on_cpu, 100));
    expect("--columns on-cpu", "name self_on_cpu_ns on_cpu_ns", "f 140 140; sleep 0 0");
    expect("--view tree --columns on-cpu", "self_on_cpu_ns on_cpu_ns", "40 140; 100 100; 0 0");
    expect("--view threads --depth 1 --columns on-cpu", "on_cpu_ns", "140");
    assert_null(strstr(report_text(""), "On CPU"));
    assert_contains(report_text("--sort on_cpu"), "On CPU");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_the_default_without_scopes_and_have_no_calls),
        cmocka_unit_test(each_view_shows_samples),
        cmocka_unit_test(debug_information_is_advised_only_if_much_time_lacks_it),
        cmocka_unit_test(python_functions_of_one_name_in_two_files_are_two_rows),
        cmocka_unit_test(scopes_come_first_and_samples_keep_the_warnings),
        cmocka_unit_test(time_on_a_cpu_includes_children_once),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_free);
}
