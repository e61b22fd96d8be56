/* The catalogue, from NVIDIA's real library. Counts and nameids are those of PAPI with CUDA 13.0.
 */
#include <string.h>

#include "source/cuda/counters/event.h"
#include "support/unit.h"

static sctab_catalogue *h100;

static uint32_t id_of(const char *name) {
    uint32_t id = 0;
    if (sctab_event_id(h100, name, &id) != 0)
        fail_msg("%s", sctab_error());
    return id;
}

static void check_refused(const char *name, const char *reason) {
    uint32_t id = 0;
    assert_int_equal(sctab_event_id(h100, name, &id), -1);
    if (!strstr(sctab_error(), reason))
        fail_msg("'%s' gave '%s'", name, sctab_error());
}

/* The library gives no version. CUDA 12.8 and 13.2 have other numbers of counters. */
static void skip_unless_13_0(void) {
    if (h100->chips[0].groups[METRIC_COUNTER].count != 3389)
        skip();
}

TEST(names_have_the_ids_that_papi_gave) {
    skip_unless_13_0();
    assert_int_equal(id_of("dram__bytes_read"), 0x000C05DD);
    assert_int_equal(id_of("cuda:::dram__bytes_read:stat=sum:device=3"), 0x083C05DD);
    assert_int_equal(id_of("dram__bytes_read.per_second:device=1:stat=max"), 0x181C05EB);
    assert_int_equal(id_of("lts__t_sector_hit_rate:stat=pct"), 0x280CFAC7);
    assert_int_equal(id_of("lts__t_sector_hit_rate.ratio:device=3"), 0x303CFAC7);
}

TEST(papis_names_come_first_and_only_ctc_metrics_follow) {
    static const struct {
        const char *chip;
        uint32_t count;
    } chips[] = {{"A100", 54908}, {"H100", 64550}, {"AD102", 53464}, {"B200", 71925}};
    skip_unless_13_0();
    for (size_t i = 0; i < COUNT_OF(chips); i++) {
        sctab_catalogue *catalogue = sctab_catalogue_open(chips[i].chip);
        require(catalogue && sctab_catalogue_size(catalogue) >= chips[i].count);
        for (uint32_t id = 0; id < sctab_catalogue_size(catalogue); id++)
            assert_int_equal(strstr(sctab_event_name(catalogue, id), "ctc__") != NULL,
                             id >= chips[i].count);
        sctab_catalogue_close(catalogue);
    }
}

TEST(every_name_leads_back_to_its_id_in_both_spellings) {
    for (uint32_t nameid = 0; nameid < sctab_catalogue_size(h100); nameid++) {
        uint32_t id = nameid;
        for (uint32_t steps = 0; steps <= nameid % 3; steps++)
            assert_int_equal(sctab_event_next_qualifier(h100, &id), 1);
        assert_int_equal(id_of(sctab_event_name(h100, id)), id | SCTAB_QLMASK_MASK);
        assert_int_equal(id_of(sctab_event_metric(h100, id)), id | SCTAB_QLMASK_MASK);
    }
}

TEST(nvidias_library_takes_our_spelling_of_every_suffix) {
    for (uint32_t id = 0; id < sctab_catalogue_size(h100); id += 7) {
        Error error;
        char unit[200];
        if (!chip_unit(h100->chips, sctab_event_metric(h100, id), unit, sizeof unit, &error))
            fail_msg("%s", error.message);
    }
}

TEST(the_stat_goes_back_where_nvidia_has_it) {
    uint32_t id = id_of("dram__bytes_read.per_second:stat=max:device=127");
    assert_string_equal(sctab_event_metric(h100, id), "dram__bytes_read.max.per_second");
    assert_string_equal(sctab_event_name(h100, id),
                        "dram__bytes_read.per_second:stat=max:device=127");
    assert_string_equal(sctab_event_name(h100, id & SCTAB_NAMEID_MASK),
                        "dram__bytes_read.per_second");
}

TEST(the_default_stat_is_avg_or_for_a_ratio_max_rate) {
    assert_string_equal(sctab_event_metric(h100, id_of("dram__bytes")), "dram__bytes.avg");
    uint32_t ratio = id_of("lts__t_sector_hit_rate");
    assert_string_equal(sctab_event_metric(h100, ratio), "lts__t_sector_hit_rate.max_rate");
    assert_string_equal(sctab_event_metric(h100, ratio & SCTAB_NAMEID_MASK),
                        "lts__t_sector_hit_rate.max_rate");
}

TEST(a_walk_gives_each_stat_and_then_each_device) {
    static const char *const expected[] = {"stat=max_rate", "stat=pct", "stat=ratio", "device=0",
                                           "device=1"};
    uint32_t id = id_of("lts__t_sector_hit_rate") & SCTAB_NAMEID_MASK;
    size_t steps = 0;
    for (; sctab_event_next_qualifier(h100, &id) == 1; steps++)
        if (steps < COUNT_OF(expected))
            assert_string_equal(strchr(sctab_event_name(h100, id), ':') + 1, expected[steps]);
    assert_int_equal(steps, 3 + 128);
    assert_string_equal(sctab_event_name(h100, id), "lts__t_sector_hit_rate:device=127");
}

TEST(a_stat_that_the_metric_lacks_or_contradicts_is_refused) {
    check_refused("dram__bytes_read:stat=pct", "its stats are avg, sum, min, max");
    check_refused("dram__bytes_read.ratio", "its stats are avg, sum, min, max");
    check_refused("lts__t_sector_hit_rate.sum", "its stats are max_rate, pct, ratio");
    check_refused("dram__bytes_read.sum:stat=max", "contradicts");
    check_refused("dram__bytes_read.sum.sum", "no counter");
    check_refused("sm__throughput.avg", ".pct_of_peak_sustained_elapsed");
    assert_int_equal(id_of("dram__bytes_read.sum:stat=sum"), id_of("dram__bytes_read.sum"));
}

TEST(an_id_that_the_catalogue_lacks_has_no_name) {
    assert_null(sctab_event_name(h100, sctab_catalogue_size(h100)));
    assert_non_null(strstr(sctab_error(), "past the catalogue"));
    assert_null(sctab_event_name(h100, id_of("dram__bytes") | SCTAB_STAT_PCT << SCTAB_STAT_SHIFT));
}

TEST(a_misspelt_name_gets_the_nearest_first) {
    check_refused("dram__bytes_raed.sum", "did you mean dram__bytes_read.sum,");
    check_refused("dram_bytes_write", "did you mean dram__bytes_write");
    check_refused("DRAM__BYTES_READ", "did you mean dram__bytes_read,");
    check_refused("bytes_read", "did you mean dram__bytes_read");
    check_refused("dram__bytes_read.smu", "did you mean dram__bytes_read.sum?");
    check_refused("dram__bytes_read.", "no counter");
    check_refused("dram__bytes.per_second.sum", "did you mean dram__bytes.sum.per_second?");
    check_refused("quite__unlike_anything", "counters list PATTERN");
}

TEST(chips_go_by_the_names_that_people_know) {
    static const char *const cases[][2] = {
        {"gh100", "GH100"},          {"NVIDIA H100 80GB HBM3", "GH100"},
        {"A100-SXM4-40GB", "GA100"}, {"a10", "GA102"},
        {"Tesla T4", "TU104"},       {"GeForce RTX 4090", "AD102"},
        {"rtx4090", "AD102"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sctab_catalogue *catalogue = sctab_catalogue_open(cases[i][0]);
        require(catalogue);
        assert_string_equal(catalogue->chips[0].name, cases[i][1]);
        sctab_catalogue_close(catalogue);
    }
    assert_null(sctab_catalogue_open("RTX 4090 Laptop GPU"));
    assert_null(sctab_catalogue_open("NVIDIA"));
    assert_null(sctab_catalogue_open(""));
    assert_non_null(strstr(sctab_error(), "GA100"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_have_the_ids_that_papi_gave),
        cmocka_unit_test(papis_names_come_first_and_only_ctc_metrics_follow),
        cmocka_unit_test(every_name_leads_back_to_its_id_in_both_spellings),
        cmocka_unit_test(nvidias_library_takes_our_spelling_of_every_suffix),
        cmocka_unit_test(the_stat_goes_back_where_nvidia_has_it),
        cmocka_unit_test(the_default_stat_is_avg_or_for_a_ratio_max_rate),
        cmocka_unit_test(a_walk_gives_each_stat_and_then_each_device),
        cmocka_unit_test(a_stat_that_the_metric_lacks_or_contradicts_is_refused),
        cmocka_unit_test(an_id_that_the_catalogue_lacks_has_no_name),
        cmocka_unit_test(a_misspelt_name_gets_the_nearest_first),
        cmocka_unit_test(chips_go_by_the_names_that_people_know),
    };
    Error error;
    if (!chip_names(&(ChipNames){0}, &error)) {
        printf("skipped: %s\n", error.message);
        return 77;
    }
    h100 = sctab_catalogue_open("H100");
    int failed = !h100 || cmocka_run_group_tests(tests, NULL, NULL);
    sctab_catalogue_close(h100);
    return failed;
}
