/* Merging: the order and the stages change no figure, and pooling loses none. */
#include "support/unit.h"

#include "model/file/sctab.h"
#include "model/merge.h"
#include "model/sample.h"

/* The sum of both, after a trip through a file, as between stages. It frees them. */
static Profile *merged(Profile *a, Profile *b) {
    Error error;
    size_t size_bytes;
    require(profile_merge(a, b, &error));
    uint8_t *bytes = sample_encode(a, &size_bytes);
    Profile *read = profile_decode(bytes, size_bytes, true, &error);
    require(read);
    free(bytes);
    profile_free(a);
    profile_free(b);
    return read;
}

static void assert_same_figures(const Profile *a, const Profile *b) {
    assert_same_report(a, b, "--format json --columns stats,p10 --group-by shape");
    assert_same_report(a, b, "--format csv --view tree --depth 2 --columns stats");
    assert_same_report(a, b, "--format json --view kernels");
    assert_same_report(a, b, "--format json --view ranks");
}

static void check_orders(size_t nodes, bool pooled) {
#define PART(seed) sample_profile(seed, nodes, false)
    Profile *in_line = merged(merged(merged(PART(0), PART(1)), PART(2)), PART(3));
    Profile *in_stages = merged(merged(PART(3), PART(1)), merged(PART(2), PART(0)));
    Profile *from_the_right = merged(PART(2), merged(PART(1), merged(PART(0), PART(3))));
    assert_int_equal(in_line->pool != NODE_NONE, pooled);
    assert_same_figures(in_line, in_stages);
    assert_same_figures(in_line, from_the_right);
    assert_same_report(in_line, in_stages, "--format json --view processes");
    assert_int_equal(in_line->warnings.items[0].count, 1 + 2 + 3 + 4);
    assert_int_equal(profile_wall_ns(in_line), 900003000);
    profile_free(in_line);
    profile_free(in_stages);
    profile_free(from_the_right);
}

TEST(small_profiles_merge_alike_in_any_order) {
    check_orders(300, false);
}

TEST(pooled_profiles_merge_alike_in_any_order) {
    check_orders(MERGE_POOL_NODES / 3 + 10, true);
}

TEST(pooling_changes_no_figure) {
    size_t nodes = MERGE_POOL_NODES / 2 + 10;
    Profile *pooled = merged(sample_profile(0, nodes, false), sample_profile(1, nodes, false));
    Profile *whole = merged(sample_profile(0, nodes, true), sample_profile(1, nodes, true));
    assert_true(pooled->pool != NODE_NONE && whole->pool == NODE_NONE);
    assert_same_report(pooled, whole, "--format csv --columns stats,memory");
    assert_same_report(pooled, whole, "--format csv --view ranks");
    profile_free(pooled);
    profile_free(whole);
}

TEST(events_follow_their_nodes) {
    Profile *second = sample_profile(1, 50, true);
    size_t second_spans = second->timeline.spans.count;
    Profile *both = merged(sample_profile(0, 50, true), second);
    size_t of_second = 0;
    VEC_EACH (span, &both->timeline.spans)
        of_second += both->threads.items[both->nodes.items[span->node].thread].process == 1;
    assert_int_equal(of_second, second_spans);
    assert_int_equal(both->timeline.steps.items[1].process, 1);
    profile_free(both);
}

TEST(part_of_a_timeline_is_dropped_and_counted) {
    Profile *with = sample_profile(0, 50, true);
    size_t events = timeline_events(&with->timeline);
    Profile *both = merged(with, sample_profile(1, 50, false));
    assert_false(both->timeline.kept);
    assert_string_equal(profile_text(both, both->warnings.items[1].code), "timeline_mixed");
    assert_int_equal(both->warnings.items[1].count, events);
    profile_free(both);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_profiles_merge_alike_in_any_order),
        cmocka_unit_test(pooled_profiles_merge_alike_in_any_order),
        cmocka_unit_test(pooling_changes_no_figure),
        cmocka_unit_test(events_follow_their_nodes),
        cmocka_unit_test(part_of_a_timeline_is_dropped_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
