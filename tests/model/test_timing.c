/* Statistics of durations, against values worked out from the samples themselves. */
#include "support/unit.h"

#include "model/timing.h"

static int by_value(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

TEST(buckets_tile_all_durations) {
    assert_int_equal(timing_bucket_low_ns(0), 0);
    assert_int_equal(timing_bucket_high_ns(TIMING_BUCKETS - 1), INT64_MAX);
    for (uint32_t bucket = 0; bucket < TIMING_BUCKETS; bucket++) {
        assert_int_equal(timing_bucket(timing_bucket_low_ns(bucket)), bucket);
        assert_int_equal(timing_bucket(timing_bucket_high_ns(bucket)), bucket);
        if (bucket)
            assert_int_equal(timing_bucket_low_ns(bucket), timing_bucket_high_ns(bucket - 1) + 1);
    }
}

TEST(mean_and_deviation_of_a_textbook_sample) {
    static const int64_t samples[] = {200, 400, 400, 400, 500, 500, 700, 900};
    Timing timing = {0};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        require(timing_add(&timing, samples[i]));
    assert_int_equal(timing_mean_ns(&timing), 500);
    assert_int_equal(timing_deviation_ns(&timing), 200);
    assert_int_equal(timing_percentile_ns(&timing, 0), 200);
    assert_int_equal(timing_percentile_ns(&timing, 1000000), 900);
    timing_free(&timing);
}

TEST(a_small_spread_of_long_calls_is_not_cancelled) {
    Timing timing = {0};
    for (int i = 0; i < 1000; i++)
        require(timing_add(&timing, 3600000000000 + (i % 2 ? 3 : -3)));
    assert_int_equal(timing_deviation_ns(&timing), 3);
    timing_free(&timing);
}

TEST(equal_calls_need_no_histogram) {
    Timing timing = {0};
    for (int i = 0; i < 3; i++)
        require(timing_add(&timing, 123456789));
    assert_null(timing.histogram);
    assert_int_equal(timing_percentile_ns(&timing, 500000), 123456789);
    assert_int_equal(timing_deviation_ns(&timing), 0);
}

TEST(percentiles_of_merged_halves_are_within_a_64th) {
    enum { COUNT = 1000 };
    for (uint64_t seed = 1; seed <= 20; seed++) {
        uint64_t random = seed;
        int64_t samples[COUNT];
        Timing halves[2] = {{0}};
        for (int i = 0; i < COUNT; i++) {
            samples[i] = random_next(&random);
            samples[i] >>= random_next(&random) % 30;
            require(timing_add(&halves[i % 2], samples[i]));
        }
        require(timing_merge(&halves[0], &halves[1]));
        qsort(samples, COUNT, sizeof *samples, by_value);
        for (uint32_t rank = 1; rank <= COUNT; rank++) {
            int64_t exact = samples[rank - 1];
            assert_in_range(timing_percentile_ns(&halves[0], rank * 1000), exact - exact / 64,
                            exact + exact / 64);
        }
        timing_free(&halves[0]);
        timing_free(&halves[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_tile_all_durations),
        cmocka_unit_test(mean_and_deviation_of_a_textbook_sample),
        cmocka_unit_test(a_small_spread_of_long_calls_is_not_cancelled),
        cmocka_unit_test(equal_calls_need_no_histogram),
        cmocka_unit_test(percentiles_of_merged_halves_are_within_a_64th),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
