/* Sets of intervals, against sets of bits. */
#include "support/unit.h"

#include "model/intervals.h"

static uint64_t bits_of(const Intervals *set) {
    uint64_t bits = 0;
    VEC_EACH (interval, set)
        for (int64_t bit = interval->start_ns; bit < interval->end_ns; bit++)
            bits |= UINT64_C(1) << bit;
    return bits;
}

static uint64_t fill_random(Intervals *set, uint64_t *seed) {
    for (uint32_t left = random_next(seed) % 9; left--;) {
        int64_t start_ns = random_next(seed) % 54;
        require(vec_push(set, (Interval){start_ns, start_ns + random_next(seed) % 10}));
    }
    uint64_t bits = bits_of(set);
    intervals_unite(set);
    return bits;
}

TEST(union_intersection_and_search_agree_with_sets_of_bits) {
    uint64_t seed = 7;
    for (int round = 0; round < 2000; round++) {
        Intervals a = {0}, b = {0}, both = {0};
        uint64_t a_bits = fill_random(&a, &seed), b_bits = fill_random(&b, &seed);
        require(intervals_intersect(&both, &a, &b));
        assert_int_equal(intervals_ns(&a), __builtin_popcountll(a_bits));
        assert_int_equal(bits_of(&both), a_bits & b_bits);
        assert_int_equal(intervals_ns(&both), __builtin_popcountll(a_bits & b_bits));
        for (int bit = 0; bit < 64; bit++)
            assert_int_equal(intervals_hold(&a, bit), a_bits >> bit & 1);
        vec_free(&a);
        vec_free(&b);
        vec_free(&both);
    }
}

TEST(a_length_beyond_63_bits_saturates) {
    assert_int_equal(interval_ns((Interval){INT64_MIN, INT64_MAX}), INT64_MAX);
    assert_int_equal(interval_ns((Interval){5, -5}), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(union_intersection_and_search_agree_with_sets_of_bits),
        cmocka_unit_test(a_length_beyond_63_bits_saturates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
