/* The parts of the CUDA back end that need none of NVIDIA's headers. */
#include "support/unit.h"

#include <stdio.h>
#include <string.h>

#include "base/demangle.h"
#include "source/cuda/call_names.h"
#include "source/cuda/work_names.h"
#include "source/device/graph_launches.h"
#include "source/device/graph_nodes.h"
#include "source/device/launches.h"

static LaunchWindow window;

static void ring_open(void) {
    window = (LaunchWindow){0};
    require(launches_open());
}

static void note(uint32_t id) {
    launches_note(id, (sctab_launch){{id, ~id}});
}

static bool is_found(uint32_t id) {
    const LaunchEntry *entry = launches_find(&window, id);
    if (!entry)
        return false;
    assert_int_equal(entry->launch.opaque[0], id);
    assert_int_equal(entry->launch.opaque[1], ~id);
    return true;
}

TEST(exactly_the_latest_launches_are_kept_whatever_their_stride) {
    static const uint32_t strides[] = {1, 7, 1024};
    for (size_t s = 0; s < COUNT_OF(strides); s++) {
        ring_open();
        uint32_t first = UINT32_MAX - 100000, count = LAUNCHES_KEPT + 1000;
        for (uint32_t i = 0; i < count; i++)
            note(first + i * strides[s]);
        for (uint32_t i = 0; i < count; i++)
            assert_int_equal(is_found(first + i * strides[s]), i >= 1000);
        launches_close();
    }
}

TEST(launches_are_found_in_any_order_and_gaps_are_not) {
    enum { COUNT = 5000 };
    uint32_t ids[COUNT] = {0};
    uint64_t seed = 4;
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t other = i - random_next(&seed) % (uint32_t)min_u64(i + 1, 40);
        ids[i] = ids[other];
        ids[other] = 2 * i - COUNT;
    }
    ring_open();
    for (size_t i = 0; i < COUNT; i++)
        note(ids[i]);
    for (size_t i = 0; i < 4 * COUNT; i++) {
        uint32_t id = ids[random_next(&seed) % COUNT];
        assert_true(is_found(id));
        assert_true(is_found(id));
        assert_false(is_found(id + 1));
    }
    launches_close();
}

TEST(an_id_that_comes_round_again_is_the_new_launch) {
    ring_open();
    launches_note(5, (sctab_launch){{99, 99}});
    for (uint32_t i = 1; i <= 64; i++) {
        note(5 + (i << 26));
        assert_true(is_found(5 + (i << 26)));
        assert_true(i == 1 || is_found(5 + ((i - 1) << 26)));
    }
    launches_close();
}

TEST(nothing_is_noted_while_closed) {
    window = (LaunchWindow){0};
    note(1);
    assert_false(is_found(1));
}

TEST(work_with_no_id_belongs_to_the_last_launch_of_its_own_graph) {
    enum { COUNT = GRAPH_LAUNCHES_KEPT + 10, APART_NS = 1000000 };
    sctab_launch found = {{0, 0}};
    for (uint64_t i = 1; i <= COUNT; i++)
        graph_launches_note(1 + i % 2, i * APART_NS, (sctab_launch){{i, 0}});
    for (uint64_t i = 12; i < COUNT; i += 101) {
        assert_true(graph_launches_find(1 + i % 2, (i + 1) * APART_NS + 5, &found));
        assert_int_equal(found.opaque[0], i);
    }
    assert_false(graph_launches_find(1, UINT64_C(4) * APART_NS, &found));
    assert_false(graph_launches_find(3, UINT64_C(20) * APART_NS, &found));
    graph_launches_forget();
}

TEST(a_graph_outlasts_its_destruction_until_many_more_are_destroyed) {
    const uint64_t kept = UINT64_C(1) << 32, first = UINT64_C(2) << 32 | 5;
    graph_nodes_captured(kept, (CapturedScopes){7, 1});
    for (uint32_t graph = 2; graph < 3 + GRAPHS_KEPT_DESTROYED; graph++) {
        assert_int_equal(graph_nodes_find(first, 0).innermost, graph == 2 ? 0 : 7);
        graph_nodes_cloned((uint64_t)graph << 32 | 5, kept);
        graph_nodes_destroyed(graph);
    }
    assert_int_equal(graph_nodes_find(first, 0).innermost, 0);
    assert_int_equal(graph_nodes_find(kept, 0).innermost, 7);
    graph_nodes_forget();
}

TEST(calls_are_named_as_programs_spell_them_and_given_their_role) {
    static const struct {
        const char *cupti_name, *name;
        CallRole role;
    } cases[] = {
        {"cudaLaunchKernel_ptsz_v7000", "cudaLaunchKernel", CALL_WORK},
        {"__cudaLaunchKernel_v13000", "cudaLaunchKernel", CALL_WORK},
        {"cuLaunchKernelEx_ptsz", "cuLaunchKernelEx", CALL_KERNEL},
        {"cuLaunchCooperativeKernel", "cuLaunchCooperativeKernel", CALL_KERNEL},
        {"cuLaunchHostFunc", "cuLaunchHostFunc", CALL_WORK},
        {"cuGraphLaunch_ptsz", "cuGraphLaunch", CALL_GRAPH},
        {"cuMemcpyHtoDAsync_v2_ptsz", "cuMemcpyHtoDAsync", CALL_WORK},
        {"cudaGraphAddMemcpyNode_v10000", "cudaGraphAddMemcpyNode", CALL_PLAIN},
        {"cuStreamBeginCaptureToGraph", "cuStreamBeginCaptureToGraph", CALL_BEGINS_CAPTURE},
        {"cuMemAllocFromPoolAsync_ptsz", "cuMemAllocFromPoolAsync", CALL_MEMORY},
        {"cuStreamBeginCaptureToCig_ptsz", "cuStreamBeginCaptureToCig", CALL_BEGINS_CAPTURE},
        {"cuStreamEndCaptureToCig_ptsz", "cuStreamEndCaptureToCig", CALL_ENDS_CAPTURE},
        {"cuStreamBeginRecaptureToGraph", "cuStreamBeginRecaptureToGraph", CALL_BEGINS_CAPTURE},
        {"cuStreamCreateForCaptureToCig", "cuStreamCreateForCaptureToCig", CALL_PLAIN},
        {"cuStreamDestroy_v2", "cuStreamDestroy", CALL_ENDS_STREAM},
        {"cudaMemcpyBatchAsync_v13000", "cudaMemcpyBatchAsync", CALL_WORK},
        {"cudaEventRecordWithFlags_v11010", "cudaEventRecordWithFlags", CALL_WAIT},
        {"cuGraphAddEventRecordNode", "cuGraphAddEventRecordNode", CALL_PLAIN},
        {"cudaEventQuery_v3020", "cudaEventQuery", CALL_PLAIN},
        {"cudaGetLastError_v3020", "cudaGetLastError", CALL_IGNORED},
        {"__cudaPushCallConfiguration_v9020", "cudaPushCallConfiguration", CALL_IGNORED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char name[CALL_NAME_BYTES];
        assert_int_equal(call_classify(cases[i].cupti_name, name), cases[i].role);
        assert_string_equal(name, cases[i].name);
    }
}

TEST(only_mangled_symbols_are_demangled) {
    assert_null(demangle("f"));
    assert_null(demangle("_Z"));
    char *name = demangle("_Z5scaleIfEvPT_i");
    if (!name)
        skip(); /* there is no C++ runtime */
    assert_string_equal(name, "void scale<float>(float*, int)");
    free(name);
}

TEST(a_new_symbol_in_an_old_place_gets_its_own_name) {
    WorkNames names = {0};
    char symbol[32];
    for (int i = 0; i < 40000; i++) {
        snprintf(symbol, sizeof symbol, "kernel%d", i % 20000);
        names.batch++;
        WorkName *name = work_names_get(&names, symbol);
        require(name);
        assert_string_equal(name->symbol, symbol);
        assert_true(names.names.count < 20000);
    }
    work_names_free(&names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exactly_the_latest_launches_are_kept_whatever_their_stride),
        cmocka_unit_test(launches_are_found_in_any_order_and_gaps_are_not),
        cmocka_unit_test(an_id_that_comes_round_again_is_the_new_launch),
        cmocka_unit_test(nothing_is_noted_while_closed),
        cmocka_unit_test(work_with_no_id_belongs_to_the_last_launch_of_its_own_graph),
        cmocka_unit_test(a_graph_outlasts_its_destruction_until_many_more_are_destroyed),
        cmocka_unit_test(calls_are_named_as_programs_spell_them_and_given_their_role),
        cmocka_unit_test(only_mangled_symbols_are_demangled),
        cmocka_unit_test(a_new_symbol_in_an_old_place_gets_its_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
