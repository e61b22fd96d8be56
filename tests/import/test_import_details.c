/* What traces keep for FLOPs, modules and the critical path. */
#include "support/unit.h"

#include <string.h>

#include "import/reading.h"
#include "model/measure.h"

#define SPAN(category, name, tid, ts, dur, arguments)                                              \
    "{'ph':'X','cat':'" category "','name':'" name "','pid':1,'tid':" #tid ",'ts':" #ts            \
    ",'dur':" #dur ",'args':{" arguments "}},"
#define MODULE(name, tid, ts, dur) SPAN("python_function", "nn.Module: " name, tid, ts, dur, "")
#define FORWARD(tid, ts, sequence)                                                                 \
    SPAN("cpu_op", "aten::mm", tid, ts, 2, "'Sequence number':" #sequence ",'Fwd thread id':0")
#define BACKWARD(name, ts, sequence, thread)                                                       \
    SPAN("cpu_op", name, 9, ts, 2, "'Sequence number':" #sequence ",'Fwd thread id':" #thread)
#define CALL(name, ts, correlation)                                                                \
    SPAN("cuda_runtime", name, 1, ts, 2, "'correlation':" #correlation)

/* The events have single quotes, to be readable here. */
static Profile *events_import(const char *events, ReadOptions options) {
    char text[4000];
    size_t length = (size_t)snprintf(text, sizeof text, "[%s{}]", events);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    options.block_bytes = sizeof text;
    Profile *profile = bytes_import(text, length, options, &(Error){0});
    require(profile);
    assert_int_equal(profile->warnings.count, 0);
    return profile;
}

static NodeKey key_named(const Profile *profile, const char *name) {
    VEC_EACH (node, &profile->nodes)
        if (strcmp(profile_text(profile, node->key.name), name) == 0)
            return node->key;
    fail_msg("no node %s", name);
    return (NodeKey){0};
}

static const char *origin_of(const Profile *profile, const char *name) {
    return profile_text(profile, key_named(profile, name).origin);
}

TEST(operators_keep_their_types_and_only_convolutions_their_values) {
    static const char events[] =
        SPAN("cpu_op", "aten::conv2d", 1, 1, 1,
             "'Input type': ['c10::Half', '', 'ScalarList'], 'Concrete Inputs': ['', '', '[1, 2]']")
            SPAN("cpu_op", "aten::add", 1, 5, 1,
                 "'Concrete Inputs':['','1'],'Input type':['long int','Scalar']");
    Profile *profile = events_import(events, (ReadOptions){0});
    assert_string_equal(profile_text(profile, key_named(profile, "aten::conv2d").arguments),
                        "c10::Half,,ScalarList\n;;[1, 2]");
    assert_string_equal(profile_text(profile, key_named(profile, "aten::add").arguments),
                        "long int,Scalar\n");
    profile_free(profile);
    profile = events_import(events, (ReadOptions){.plain = true});
    assert_int_equal(key_named(profile, "aten::add").arguments, NAME_EMPTY);
    profile_free(profile);
}

TEST(a_backward_function_has_the_module_of_the_last_operator_with_its_number) {
    Profile *profile = events_import(
        BACKWARD("Late", 200, 6, 1) BACKWARD("Early", 210, 5, 1) BACKWARD("Loss", 190, 7, 1)
            FORWARD(1, 12, 5) FORWARD(1, 22, 6) FORWARD(1, 52, 6) FORWARD(1, 150, 7)
                MODULE("Net_0", 1, 1, 100) MODULE("Block_0", 1, 10, 30) MODULE("Linear_0", 1, 11, 9)
                    MODULE("Linear_1", 1, 50, 9),
        (ReadOptions){0});
    assert_string_equal(origin_of(profile, "nn.Module: Linear_0"), "Net_0.Block_0.Linear_0");
    assert_string_equal(origin_of(profile, "Early"), "Net_0.Block_0.Linear_0");
    assert_string_equal(origin_of(profile, "Late"), "Net_0.Linear_1");
    assert_string_equal(origin_of(profile, "Loss"), "");
    assert_string_equal(origin_of(profile, "aten::mm"), "");
    profile_free(profile);
}

TEST(two_forward_threads_may_use_the_same_numbers) {
    Profile *profile = events_import(
        MODULE("A_0", 1, 1, 50) FORWARD(1, 10, 1) FORWARD(1, 20, 2) MODULE("B_0", 2, 1, 50)
            FORWARD(2, 10, 2) FORWARD(2, 20, 3) BACKWARD("OfA", 100, 2, 4) BACKWARD("x", 110, 1, 4)
                BACKWARD("y", 120, 3, 7) BACKWARD("OfB", 130, 2, 7),
        (ReadOptions){0});
    assert_string_equal(origin_of(profile, "OfA"), "A_0");
    assert_string_equal(origin_of(profile, "OfB"), "B_0");
    profile_free(profile);
}

TEST(waits_have_the_times_of_the_calls_that_recorded_and_waited) {
    Profile *profile =
        events_import(SPAN("cpu_op", "op", 1, 1, 99, "") CALL("cudaEventRecord", 10, 3)
                          CALL("cudaStreamWaitEvent", 20, 4) CALL("cudaDeviceSynchronize", 30, 5)
                              SPAN("cuda_sync", "Stream Wait Event", 20, 21, 1,
                                   "'correlation':4,'device':2,'stream':20,'wait_on_stream':7,'"
                                   "wait_on_cuda_event_record_corr_id':3")
                                  SPAN("cuda_sync", "Context Sync", -1, 31, 1,
                                       "'correlation':5,'cuda_sync_kind':'Context Sync'"),
                      (ReadOptions){.events = true});
    require(profile->timeline.waits.count == 2);
    const WaitEvent *waits = profile->timeline.waits.items;
    assert_int_equal(waits[0].kind, WAIT_STREAM_FOR_EVENT);
    assert_int_equal(waits[0].call_ns, 20000);
    assert_int_equal(waits[0].recorded_ns, 10000);
    assert_int_equal(waits[0].device, 2);
    assert_int_equal(waits[0].stream, 20);
    assert_int_equal(waits[0].event_stream, 7);
    assert_int_equal(waits[1].kind, WAIT_HOST_FOR_DEVICE);
    assert_int_equal(waits[1].call_ns, 30000);
    assert_true(waits[1].recorded_ns == LAUNCH_UNKNOWN);
    profile_free(profile);
}

TEST(xla_says_in_its_details_which_copies_are_of_pageable_memory) {
    Profile *profile = events_import(
        "{'ph':'M','name':'process_name','pid':1,'args':{'name':'/device:GPU:0'}}," SPAN(
            "", "MemcpyH2D", 1, 10, 3,
            "'memcpy_details':'kind_src:pageable kind_dst:device size:8'")
            SPAN("", "MemcpyH2D", 1, 20, 4,
                 "'memcpy_details':'kind_src:pinned kind_dst:device size:8'"),
        (ReadOptions){0});
    int64_t pageable_ns = 0;
    assert_true(profile_measure_total(profile, &measure_pageable, &pageable_ns));
    assert_int_equal(pageable_ns, 3000);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_keep_their_types_and_only_convolutions_their_values),
        cmocka_unit_test(a_backward_function_has_the_module_of_the_last_operator_with_its_number),
        cmocka_unit_test(two_forward_threads_may_use_the_same_numbers),
        cmocka_unit_test(waits_have_the_times_of_the_calls_that_recorded_and_waited),
        cmocka_unit_test(xla_says_in_its_details_which_copies_are_of_pageable_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
