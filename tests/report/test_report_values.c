/* Numbers as text, patterns, and option strings. */
#include "support/unit.h"

#include <string.h>

#include "base/pattern.h"
#include "write/cell.h"

#define expect_cell(type, cell, expected)                                                          \
    assert_string_equal(cell_for_people(&(Column){"", "", type, 0}, cell, UNIT_AUTO).text, expected)

TEST(each_time_picks_its_unit) {
    expect_cell(COLUMN_TIME, cell_integer(0), "0.000us");
    expect_cell(COLUMN_TIME, cell_integer(999), "999.000ns");
    expect_cell(COLUMN_TIME, cell_integer(1000), "1.000us");
    expect_cell(COLUMN_TIME, cell_integer(999999), "999.999us");
    expect_cell(COLUMN_TIME, cell_integer(1000000000), "1.000s");
    expect_cell(COLUMN_TIME, cell_integer(-1500), "-1.500us");
    expect_cell(COLUMN_TIME, cell_integer(INT64_MIN), "-9223372036.855s");
}

TEST(halves_round_up_and_only_once) {
    expect_cell(COLUMN_TIME, cell_integer(1002500), "1.003ms");
    expect_cell(COLUMN_TIME, cell_average(2000999, 2), "1.000ms");
    expect_cell(COLUMN_TIME, cell_average(501, 2), "250.500ns");
    expect_cell(COLUMN_PERCENT, cell_percent(1, 800), "0.13%");
    expect_cell(COLUMN_PERCENT, cell_percent(INT64_MAX, 1), "922337203685477580700.00%");
    expect_cell(COLUMN_PERCENT, cell_percent(5, 0), "0.00%");
}

TEST(bytes_reals_and_changes_read_well) {
    expect_cell(COLUMN_BYTES, cell_integer(1023), "1023 B");
    expect_cell(COLUMN_BYTES, cell_integer(-1536), "-1.50 KiB");
    expect_cell(COLUMN_REAL, cell_real(39142369720.0), "39142369720");
    expect_cell(COLUMN_REAL, cell_real(0.000125), "0.000125");
    Column change = {"", "", COLUMN_TIME, COLUMN_SIGNED};
    assert_string_equal(cell_for_people(&change, cell_integer(5), UNIT_US).text, "+0.005us");
    assert_string_equal(cell_for_programs(COLUMN_REAL, cell_real(0.1)).text, "0.1");
    assert_string_equal(cell_for_programs(COLUMN_REAL, cell_real(__builtin_inf())).text, "");
}

TEST(decimals_are_read_exactly_or_refused) {
    int64_t scaled;
    assert_string_equal(decimal_parse("1.25ms", 6, &scaled), "ms");
    assert_int_equal(scaled, 1250000);
    assert_null(decimal_parse("0.001", 2, &scaled));
    assert_null(decimal_parse("9223372036854775808", 0, &scaled));
    assert_null(decimal_parse(".", 2, &scaled));
    assert_null(decimal_parse("-1", 0, &scaled));
}

TEST(patterns_match_anywhere_with_stars_and_alternatives) {
    assert_true(pattern_occurs("CONV", "aten::conv2d"));
    assert_true(pattern_occurs("aten*2d", "aten::conv2d"));
    assert_true(pattern_occurs("x*y|[una", "[unattributed]"));
    assert_true(pattern_occurs("aab", "aaab"));
    assert_false(pattern_occurs("2d*aten", "aten::conv2d"));
    assert_false(pattern_occurs("mm|relu", "aten::conv2d"));
}

TEST(option_strings_split_like_a_shell) {
    Arena words = {0};
    ReportOptions options = {0};
    Error error;
    require(options_parse(&options, " --filter 'a b'\"=c\"\t--limit=3 --thread='' --min-share 0.5%",
                          &words, &error));
    assert_string_equal(options.filter, "a b=c");
    assert_string_equal(options.thread, "");
    assert_int_equal(options.limit, 3);
    assert_int_equal(options.min_share, 5000);
    arena_free(&words);
}

TEST(a_bad_option_is_named_with_what_was_expected) {
    static const char *const cases[][2] = {
        {"--limit -1", "--limit '-1': expected a whole number, 0 or more"},
        {"--limit", "--limit needs a value: N"},
        {"--recursion all", "--recursion 'all': expected outermost|sum"},
        {"--columns p101", "--columns 'p101': expected "
                           "cuda|memory|min|max|mean|stddev|flops|on-cpu|imbalance|stats, or a "
                           "percentile from p0 to p100"},
        {"--group-by python:0",
         "--group-by 'python:0': expected shape, type, or python:N with N from 1 to 100"},
        {"tree", "unknown option 'tree'"},
        {"--filter 'a", "a quote is not closed in the options"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Arena words = {0};
        Error error;
        assert_false(options_parse(&(ReportOptions){0}, cases[at][0], &words, &error));
        assert_string_equal(error.message, cases[at][1]);
        arena_free(&words);
    }
}

TEST(rates_have_units_for_people) {
    static const struct {
        const char *key;
        double value;
        const char *text;
    } cases[] = {{"flops_per_second", 461571915923.847, "461.57 GFLOP/s"},
                 {"tensor_flops", 999999, "1.00 MFLOP"},
                 {"bytes_per_second", 2.772e12, "2.77 TB/s"},
                 {"calls_per_second", 1500, "1.50k"},
                 {"flops", 12, "12"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Column column = {cases[i].key, "", COLUMN_REAL, COLUMN_SI};
        assert_string_equal(cell_for_people(&column, cell_real(cases[i].value), UNIT_AUTO).text,
                            cases[i].text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_have_units_for_people),
        cmocka_unit_test(each_time_picks_its_unit),
        cmocka_unit_test(halves_round_up_and_only_once),
        cmocka_unit_test(bytes_reals_and_changes_read_well),
        cmocka_unit_test(decimals_are_read_exactly_or_refused),
        cmocka_unit_test(patterns_match_anywhere_with_stars_and_alternatives),
        cmocka_unit_test(option_strings_split_like_a_shell),
        cmocka_unit_test(a_bad_option_is_named_with_what_was_expected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
