/* Event ids and the grammar of names. Nothing here needs NVIDIA's libraries. */
#include <string.h>

#include "source/cuda/counters/counter_set.h"
#include "support/unit.h"

#define EVENT(...) ((sctab_event){sizeof(sctab_event), __VA_ARGS__})
#define UNTOUCHED 0xDEADBEEFU

static void check_id(sctab_event event, uint32_t expected) {
    uint32_t id = UNTOUCHED;
    sctab_event decoded = SCTAB_EVENT_INIT;
    assert_int_equal(sctab_event_encode(&event, &id), 0);
    assert_int_equal(id, expected);
    assert_int_equal(sctab_event_decode(expected, &decoded), 0);
    assert_memory_equal(&decoded, &event, sizeof event);
}

static void check_refused(sctab_event event, const char *reason) {
    uint32_t id = UNTOUCHED;
    assert_int_equal(sctab_event_encode(&event, &id), -1);
    assert_int_equal(id, UNTOUCHED);
    assert_non_null(strstr(sctab_error(), reason));
}

static void check_not_an_id(uint32_t id, const char *reason) {
    sctab_event event = EVENT(1, 2, 3, 4);
    assert_int_equal(sctab_event_decode(id, &event), -1);
    assert_int_equal(event.nameid, 4);
    assert_non_null(strstr(sctab_error(), reason));
}

TEST(the_five_ids_that_papi_gave) {
    check_id(EVENT(SCTAB_STAT_AVG, 0, 3, 1501), 0x000C05DD);
    check_id(EVENT(SCTAB_STAT_SUM, 3, 3, 1501), 0x083C05DD);
    check_id(EVENT(SCTAB_STAT_MAX, 1, 3, 1515), 0x181C05EB);
    check_id(EVENT(SCTAB_STAT_PCT, 0, 3, 64199), 0x280CFAC7);
    check_id(EVENT(SCTAB_STAT_RATIO, 3, 3, 64199), 0x303CFAC7);
}

TEST(each_field_reaches_both_its_edges) {
    check_id(EVENT(0, 0, 0, 0), 0);
    check_id(EVENT(0, 0, 0, 262143), 0x0003FFFF);
    check_id(EVENT(0, 0, SCTAB_DEVICE_FLAG, 0), 0x00040000);
    check_id(EVENT(0, 0, SCTAB_STAT_FLAG, 0), 0x00080000);
    check_id(EVENT(0, 1, 1, 0), 0x00140000);
    check_id(EVENT(0, 127, 1, 0), 0x07F40000);
    check_id(EVENT(6, 127, 3, 262143), 0x37FFFFFF);
}

TEST(a_value_past_its_field_never_spills) {
    check_refused(EVENT(0, 0, 0, 262144), "nameid 262144 does not fit");
    check_refused(EVENT(0, 0, 4, 0), "qlmask 4 does not fit");
    check_refused(EVENT(0, 128, 3, 0), "device 128 does not fit");
    check_refused(EVENT(8, 0, 3, 0), "stat 8 does not fit");
    check_refused(EVENT(0, 1U << 12, 3, 0), "device 4096 does not fit"); /* it would shift to 0 */
}

TEST(unused_bits_stat_7_and_a_device_without_its_flag_are_errors) {
    check_not_an_id(0x40000000, "unused bits");
    check_not_an_id(0x80000000, "unused bits");
    check_not_an_id(0x380C0000, "stat 7");
    check_not_an_id(0x00180000, "device flag");
    check_refused(EVENT(7, 0, 3, 0), "stat 7");
    check_refused(EVENT(0, 1, SCTAB_STAT_FLAG, 0), "device flag");
}

TEST(a_stat_without_its_flag_is_valid) {
    check_id(EVENT(SCTAB_STAT_RATIO, 0, 0, 0), 0x30000000);
}

TEST(random_words_are_refused_or_round_trip) {
    uint64_t seed = 5;
    for (int i = 0; i < 100000; i++) {
        uint32_t id = random_next(&seed) >> (i % 3);
        sctab_event event =
            EVENT(id / 134217728 % 8, id / 1048576 % 128, id / 262144 % 4, id % 262144);
        if (id < 1073741824 && event.stat != 7 && (!event.device || event.qlmask % 2))
            check_id(event, id);
        else
            check_not_an_id(id, "is not an event id");
    }
}

TEST(a_struct_of_another_release_is_taken_only_if_its_new_fields_are_zero) {
    struct {
        sctab_event event;
        uint32_t newer;
    } grown = {{sizeof grown, 1, 3, 3, 1501}, 0};
    uint32_t id = 0;
    assert_int_equal(sctab_event_encode(&grown.event, &id), 0);
    assert_int_equal(sctab_event_decode(id, &grown.event), 0);
    assert_int_equal(grown.event.size, sizeof grown);
    grown.newer = 1;
    assert_int_equal(sctab_event_encode(&grown.event, &id), -1);
    check_refused((sctab_event){0}, "SCTAB_EVENT_INIT");
}

TEST(null_arguments_are_errors) {
    uint32_t id = 0;
    assert_int_equal(sctab_event_encode(NULL, &id), -1);
    assert_int_equal(sctab_event_decode(0, NULL), -1);
    assert_int_equal(sctab_event_id(NULL, "x", &id), -1);
    assert_int_equal(sctab_event_next_qualifier(NULL, &id), -1);
    assert_null(sctab_event_name(NULL, 0));
    assert_int_equal(sctab_catalogue_size(NULL), 0);
}

TEST(qualifiers_come_in_either_order_after_an_optional_prefix) {
    static const char *const texts[] = {"cuda:::a__b.c:stat=max_rate:device=127",
                                        "a__b.c:device=127:stat=max_rate"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        EventName name;
        Error error;
        require(event_name_parse(texts[i], &name, &error));
        assert_string_equal(name.metric, "a__b.c");
        assert_int_equal(name.stat, SCTAB_STAT_MAX_RATE);
        assert_int_equal(name.device, 127);
    }
}

TEST(a_bad_list_is_refused_with_the_choices) {
    char lengthy[400];
    snprintf(lengthy, sizeof lengthy, "a__%0300d", 0);
    const char *const cases[][2] = {
        {"a__b:stat=sum:stat=sum", "twice; give it once, as avg, sum"},
        {"a__b:device=0:stat=sum:device=1", "twice"},
        {"a__b:stat=", "empty; it takes avg, sum"},
        {"a__b:stat", "empty"},
        {"a__b:device=:stat=sum", "empty; it takes a number from 0 to 127"},
        {"a__b:", ":stat= and :device="},
        {"a__b::stat=sum", "empty"},
        {"a__b:statistic=sum", ":stat= and :device="},
        {"a__b:stat=summ", "max_rate, pct or ratio"},
        {"a__b:device=128", "0 to 127"},
        {"a__b:device=4294967296", "0 to 127"},
        {"a__b:device=-1", "0 to 127"},
        {"a__b:device=1x", "0 to 127"},
        {"cuda:::", "empty"},
        {"rocm:::a__b", "the only prefix is cuda:::"},
        {"", "empty name"},
        {"flops,,memory", "empty name"},
        {"flops:stat=sum", "no stat"},
        {"rooflin", "flops, memory, occupancy, roofline"},
        {lengthy, "at most 255"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {""};
        if (counter_set_add(&(CounterSet){0}, NULL, cases[i][0], &error) ||
            !strstr(error.message, cases[i][1]))
            fail_msg("'%s' gave '%s'", cases[i][0], error.message);
    }
}

TEST(a_session_does_not_start_with_a_bad_list) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.counters = "flops,dram__bytes:device=128";
    assert_int_equal(sctab_start(&options), -1);
    assert_non_null(strstr(sctab_error(), "0 to 127"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_five_ids_that_papi_gave),
        cmocka_unit_test(each_field_reaches_both_its_edges),
        cmocka_unit_test(a_value_past_its_field_never_spills),
        cmocka_unit_test(unused_bits_stat_7_and_a_device_without_its_flag_are_errors),
        cmocka_unit_test(a_stat_without_its_flag_is_valid),
        cmocka_unit_test(random_words_are_refused_or_round_trip),
        cmocka_unit_test(a_struct_of_another_release_is_taken_only_if_its_new_fields_are_zero),
        cmocka_unit_test(null_arguments_are_errors),
        cmocka_unit_test(qualifiers_come_in_either_order_after_an_optional_prefix),
        cmocka_unit_test(a_bad_list_is_refused_with_the_choices),
        cmocka_unit_test(a_session_does_not_start_with_a_bad_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
