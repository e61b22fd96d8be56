/* The figures of the ops, tree, kernels, callers and callees views. */
#include "report/fixture.h"

#include <stdio.h>
#include <string.h>

static Profile *profile;

static NodeId one_thread(int64_t wall_ns) {
    profile = fresh_profile(wall_ns);
    return add_thread(add_process(1, RANK_NONE), 1, "");
}

/* main 1000 holds load 300 and solve 600; both call read. */
static NodeId small_program(void) {
    NodeId root = one_thread(4000), top = add_scope(root, "main", 1000);
    NodeId load = add_scope(top, "load", 300), solve = add_scope(top, "solve", 600);
    add_scope(load, "read", 100);
    add_scope(load, "read", 101);
    add_scope(solve, "read", 50);
    return solve;
}

TEST(self_time_is_total_less_children_and_adds_up_to_the_whole) {
    small_program();
    expect("", "name self_cpu_ns self_cpu_percent cpu_total_percent cpu_avg_ns calls",
           "main 100 10.00 100.00 1000 1; solve 550 55.00 60.00 600 1; "
           "load 99 9.90 30.00 300 1; read 251 25.10 25.10 84 3");
}

TEST(percent_of_wall_divides_by_the_session) {
    small_program();
    expect("--percent-of wall --limit 1", "cpu_total_percent", "25.00");
}

TEST(zero_time_gives_zero_percentages) {
    add_scope(one_thread(0), "nothing", 0);
    expect("", "self_cpu_percent cpu_total_percent cpu_avg_ns calls", "0.00 0.00 0 1");
}

TEST(the_tree_sums_a_path_over_threads_and_sorts_each_level) {
    small_program();
    add_scope(add_scope(add_thread(0, 2, ""), "main", 500), "load", 400);
    expect("--view tree", "depth name cpu_total_ns",
           "0 main 1500; 1 load 700; 2 read 201; 1 solve 600; 2 read 50");
    expect("--view tree --thread 2", "name cpu_total_ns", "main 500; load 400");
}

TEST(depth_share_and_filter_prune_the_tree_but_keep_the_way_down) {
    small_program();
    expect("--view tree --depth 2", "name", "main; solve; load");
    expect("--view tree --min-share 20.1%", "name", "main; solve; load; read");
    expect("--view tree --filter LOA", "name", "main; load");
    assert_contains(report_text("--view tree --limit 2"), "3 more rows hidden");
}

TEST(recursion_counts_every_call_but_only_outermost_totals) {
    NodeId inner = add_scope(add_scope(add_scope(one_thread(100), "f", 100), "g", 80), "f", 50);
    add_call(inner, NODE_KERNEL, "k", 7);
    const char *keys = "name calls cpu_total_ns device_total_ns";
    expect("", keys, "f 2 100 7; g 1 80 7");
    expect("--recursion sum", keys, "f 2 150 14; g 1 80 7");
    expect("--view tree", keys, "f 1 100 7; g 1 80 7; f 1 50 7");
}

TEST(a_redispatched_operator_is_called_once) {
    NodeId outer = add_call(one_thread(100), NODE_OPERATOR, "aten::sum", 50);
    node_at(add_call(outer, NODE_OPERATOR, "aten::sum", 40))->redispatched = 1;
    expect("", "calls cpu_total_ns", "1 50");
    expect("--recursion sum", "calls cpu_total_ns", "2 90");
}

static void device_program(void) {
    NodeId root = one_thread(1000), step = add_scope(root, "step", 100);
    add_call(add_scope(step, "mm", 20), NODE_KERNEL, "gemm", 600);
    node_extra(node_at(add_call(step, NODE_COPY, "HtoD", 300)))->moved_bytes = 750;
    add_call(root, NODE_KERNEL, "gemm", 100);
}

TEST(owners_and_kernels_add_up_to_the_same_device_time) {
    device_program();
    const char *keys = "name device self_device_ns self_device_percent device_total_ns calls";
    expect("", keys,
           "step false 300 30.00 900 1; mm false 600 60.00 600 1; "
           "[unattributed] true 100 10.00 100 1");
    expect("--view kernels", keys, "gemm true 700 70.00 700 2; HtoD true 300 30.00 300 1");
    expect("--view kernels", "moved_bytes gb_per_s", "- -; 750 2.5");
}

TEST(folded_stacks_hold_self_time_of_either_kind) {
    device_program();
    assert_string_equal(report_text("--format folded"), "step 80\nstep;mm 20\n");
    assert_string_equal(report_text("--format folded --weight device"),
                        "step;mm;gemm 600\nstep;HtoD 300\n[unattributed];gemm 100\n");
    assert_string_equal(report_text("--format folded --depth 1"), "step 100\n");
    small_program();
    assert_contains(report_text("--format folded --weight device"), "has no device time");
}

TEST(pytorch_rows_list_kernels_in_first_seen_order) {
    device_program();
    expect("--compat pytorch", "name self_device_ns", "step 300; mm 600; gemm 700; HtoD 300");
}

TEST(callers_split_a_name_and_callees_list_what_it_called) {
    small_program();
    expect("--view callers --name read", "name calls cpu_total_ns", "load 2 201; solve 1 50");
    expect("--view callers --name main", "name cpu_total_ns", "[top level] 1000");
    expect("--view callees --name mai", "name self_cpu_ns", "solve 550; load 99");
    assert_contains(report_text("--view callers --name ad"), "fits 2 names");
    assert_contains(report_text("--view callers --name zzz"), "nothing in the profile");
    device_program();
    expect("--view callers --name gemm", "name self_device_ns", "mm 600; [unattributed] 100");
    expect("--view callees --name step", "name device_total_ns", "mm 600; HtoD 300");
}

TEST(async_spans_and_marks_have_rows_of_their_own) {
    NodeId root = one_thread(1000);
    add_call(add_scope(root, "io", 100), NODE_MARK, "io", 0);
    add_call(root, NODE_ASYNC, "io", 900);
    expect("", "kind self_cpu_percent cpu_total_ns",
           "async 0.00 900; scope 100.00 100; mark 0.00 0");
    assert_contains(report_text(""), "\nio (async) ");
}

TEST(statistics_are_of_single_calls_on_every_path) {
    NodeId root = one_thread(1000), other = add_scope(root, "other", 30);
    const int64_t durations[] = {2, 4, 4, 4, 5, 5, 7, 9};
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        add_scope(i % 2 ? root : other, "f", durations[i]);
    expect("--filter f --columns stats,p87.5",
           "min_ns max_ns mean_ns stddev_ns p50_ns p99_ns p87_5_ns", "2 9 5 2 4 9 7");
    expect("--sort p87.5", "name p87_5_ns", "other 30; f 7");
    expect("--sort min", "name min_ns", "other 30; f 2");
}

TEST(memory_totals_include_children_and_peaks_take_the_highest) {
    NodeId outer = add_scope(one_thread(100), "f", 100), inner = add_scope(outer, "f", 10);
    NodeId leaf = add_scope(inner, "g", 5);
    profile->has_memory = true;
    node_extra(node_at(outer))->memory[MEMORY_HOST] = (NodeMemory){-400, 0, 1500};
    node_extra(node_at(inner))->memory[MEMORY_HOST] = (NodeMemory){100, 600, 1500};
    node_extra(node_at(leaf))->memory[MEMORY_HOST] = (NodeMemory){900, 900, 900};
    node_extra(node_at(leaf))->memory[MEMORY_DEVICE] = (NodeMemory){64, 64, 64};
    profile->processes.items[0].memory[MEMORY_HOST] = (MemoryLevel){600, 1536};
    const char *keys =
        "self_cpu_mem_bytes cpu_mem_bytes cpu_allocated_bytes cpu_peak_bytes device_mem_bytes";
    expect("", keys, "-300 600 1500 1500 64; 900 900 900 900 64");
    expect("--view threads --depth 1", keys, "600 600 1500 1500 64");
    assert_contains(report_text(""), "CPU memory in use: 600 B\nCPU memory peak: 1.50 KiB\n");
    assert_contains(report_text("--sort self_cpu_memory_usage"), "Self CUDA Mem");
}

TEST(rows_split_by_shape_or_by_the_nearest_python_frames) {
    NodeId top = add_call(one_thread(100), NODE_PYTHON, "train", 100);
    add_call(add_call(top, NODE_PYTHON, "a", 40), NODE_OPERATOR, "mm", 30);
    NodeId shaped = add_call(add_call(top, NODE_PYTHON, "b", 40), NODE_OPERATOR, "mm", 20);
    node_at(shaped)->key.shapes = names_intern_text(&profile->names, "[[2, 3]]");
    expect("--filter mm", "cpu_total_ns shapes", "50 -");
    expect("--filter mm --group-by shape", "cpu_total_ns shapes", "30 []; 20 [[2, 3]]");
    expect("--filter mm --group-by python:1", "python_stack", "a; b");
    expect("--filter mm --group-by shape,python:5", "python_stack", "a < train; b < train");
}

TEST(pytorch_layout_gives_each_python_frame_a_line_and_keeps_its_end) {
    const char *far =
        "a/very/long/path/to/the/packages/of/some/environment/torch/nn/conv.py(546): forward";
    NodeId top = add_call(one_thread(100), NODE_PYTHON, "train.py(9): train", 100);
    add_call(add_call(top, NODE_PYTHON, far, 40), NODE_OPERATOR, "mm", 30);
    const char *text = report_text("--compat pytorch --filter ^mm --group-by python:2");
    assert_contains(text, "# of Calls  Source Location  ");
    assert_contains(text, "1  ...");
    assert_contains(text, "/torch/nn/conv.py(546): forward  \n   ");
    assert_contains(text, "        train.py(9): train    ");
    assert_null(strstr(text, "a/very"));
}

TEST(sort_takes_fields_and_pytorch_names) {
    small_program();
    expect("--sort self_cpu_time_total", "name", "solve; read; main; load");
    expect("--sort count", "name", "read; load; main; solve");
    expect("--sort name", "name", "load; main; read; solve");
    assert_contains(report_text("--sort speed"),
                    "error: --sort 'speed': this table sorts by name,");
    device_program();
    expect("--sort self_cuda_time_total", "name", "mm; step; [unattributed]");
}

TEST(a_limit_shows_the_start_of_the_whole_table) {
    uint64_t seed = 7;
    NodeId root = one_thread(1);
    for (int i = 0; i < 3000; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%u", random_next(&seed) % 2000);
        add_scope(root, name, random_next(&seed) % 5);
    }
    char *whole = strdup(report_fields("--limit 0", "name"));
    require(whole);
    for (int limit = 1; limit < 2500; limit = limit * 3 + 1) {
        char options[32];
        snprintf(options, sizeof options, "--limit %d", limit);
        const char *start = report_fields(options, "name");
        assert_memory_equal(start, whole, strlen(start));
        assert_true(strlen(start) >= 2 * (size_t)limit);
    }
    free(whole);
}

TEST(a_very_deep_tree_needs_no_stack) {
    enum { LEVELS = 200000 };
    NodeId node = one_thread(LEVELS);
    for (int level = 0; level < LEVELS; level++)
        node = add_scope(node, "f", LEVELS - level);
    expect("", "calls cpu_total_ns self_cpu_ns", "200000 200000 200000");
    assert_contains(report_text("--view tree"), "199950 more rows hidden");
    assert_contains(report_text("--view tree --limit 100"), "  99: f ");
}

TEST(the_footer_explains_open_distorted_and_missing_figures) {
    NodeId solve = small_program();
    assert_null(strstr(report_text(""), "Recording cost"));
    node_at(solve)->open_calls = 1;
    node_at(solve)->overhead_ns = 275;
    const char *text = report_text("--columns cuda");
    assert_contains(text, "\nsolve (open) ");
    assert_contains(text, "Recording cost is about 50% of the Self CPU of 'solve'");
    assert_contains(text, "CUDA time avg");
    assert_contains(text, "There is no CUDA time");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(self_time_is_total_less_children_and_adds_up_to_the_whole),
        cmocka_unit_test(percent_of_wall_divides_by_the_session),
        cmocka_unit_test(zero_time_gives_zero_percentages),
        cmocka_unit_test(the_tree_sums_a_path_over_threads_and_sorts_each_level),
        cmocka_unit_test(depth_share_and_filter_prune_the_tree_but_keep_the_way_down),
        cmocka_unit_test(recursion_counts_every_call_but_only_outermost_totals),
        cmocka_unit_test(a_redispatched_operator_is_called_once),
        cmocka_unit_test(owners_and_kernels_add_up_to_the_same_device_time),
        cmocka_unit_test(folded_stacks_hold_self_time_of_either_kind),
        cmocka_unit_test(pytorch_rows_list_kernels_in_first_seen_order),
        cmocka_unit_test(callers_split_a_name_and_callees_list_what_it_called),
        cmocka_unit_test(async_spans_and_marks_have_rows_of_their_own),
        cmocka_unit_test(statistics_are_of_single_calls_on_every_path),
        cmocka_unit_test(memory_totals_include_children_and_peaks_take_the_highest),
        cmocka_unit_test(rows_split_by_shape_or_by_the_nearest_python_frames),
        cmocka_unit_test(pytorch_layout_gives_each_python_frame_a_line_and_keeps_its_end),
        cmocka_unit_test(sort_takes_fields_and_pytorch_names),
        cmocka_unit_test(a_limit_shows_the_start_of_the_whole_table),
        cmocka_unit_test(a_very_deep_tree_needs_no_stack),
        cmocka_unit_test(the_footer_explains_open_distorted_and_missing_figures),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_free);
}
