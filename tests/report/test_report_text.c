/* The layout of the text table, fitting it to a width, and PyTorch's layout. */
#include "report/fixture.h"

#include <stdio.h>
#include <string.h>

#include "base/os/terminal.h"
#include "write/shorten.h"

static NodeId one_thread(void) {
    fresh_profile(3000000000);
    return add_thread(add_process(1, RANK_NONE), 1, "");
}

TEST(the_table_has_its_headings_rule_rows_and_footer) {
    add_scope(add_scope(one_thread(), "outer", 2000000000), "inner", 12500);
    assert_string_equal(
        report_text("--view tree"),
        "Name                    Self CPU %      Self CPU   CPU total %     CPU total  CPU time avg"
        "    # of Calls\n"
        "--------------------  ------------  ------------  ------------  ------------  ------------"
        "  ------------\n"
        "outer                      100.00%        2.000s       100.00%        2.000s        2.000s"
        "             1\n"
        "  inner                      0.00%      12.500us         0.00%      12.500us      12.500us"
        "             1\n"
        "\nSelf CPU time total: 2.000s\nWall time: 3.000s\n");
}

/* Checks that the rule and the rows are equally wide, and gives that width. */
static size_t common_width(const char *table, size_t rows) {
    char *copy = strdup(strstr(table, "\n--") + 1), *rest = copy;
    require(copy);
    size_t width = text_cells(strsep(&rest, "\n"));
    while (rows--)
        assert_int_equal(text_cells(strsep(&rest, "\n")), width);
    free(copy);
    return width;
}

TEST(a_column_grows_for_a_long_value) {
    NodeId root = one_thread();
    add_scope(root, "long", INT64_MAX);
    add_scope(root, "short", 1);
    const char *text = report_text("--time-unit ns");
    assert_contains(text, " 9223372036854775807.000ns ");
    common_width(text, 2);
}

TEST(widths_count_display_cells) {
    if (terminal_cells(0x4E2D) != 2)
        skip(); /* this system has no UTF-8 locale */
    add_scope(one_thread(), "中文e\u0301", 1);
    assert_contains(report_text(""), "\n中文e\u0301                      100.00%");
}

TEST(control_characters_are_shown_escaped) {
    add_scope(one_thread(), "a\x1b[31m\nb\xC2\x9B", 1);
    assert_contains(report_text(""), "\na\\x1b[31m\\nb\\u009b  ");
}

TEST(the_table_fits_every_width) {
    NodeId node = one_thread();
    for (int level = 0; level < 30; level++)
        node = add_scope(node, "ns::Solver<double, 中文>::a_rather_long_member_function()",
                         900 - level);
    add_call(node, NODE_KERNEL, "k", 5);
    node_at(node)->open_calls = 1;
    for (size_t width = 36; width < 300; width += 7) {
        char options[64];
        snprintf(options, sizeof options, "--view tree --width %zu", width);
        assert_true(common_width(report_text(options), 30) <= width);
    }
    assert_null(strstr(report_text("--width 120"), "did not fit"));
    assert_contains(report_text("--width 80"), "more columns did not fit");
}

TEST(a_shortened_name_is_never_another_valid_name) {
    FittedText names[] = {{"YAML::detail::node::equals(char const*)", 35},
                          {"outer::inner::f(int)", 12}};
    Arena arena = {0};
    require(texts_shorten(names, COUNT_OF(names), &arena));
    assert_string_equal(names[0].text, "YAML::detail::node::equals(char ...");
    assert_string_equal(names[1].text, "...f(int)");
    arena_free(&arena);
}

TEST(shortened_names_show_where_they_part) {
    FittedText labels[] = {{"void at::native::elementwise_kernel<128, 4, Binary<int, "
                            "at::native::AddFunctor<float>>>(int)",
                            36},
                           {"void at::native::elementwise_kernel<128, 4, Binary<int, "
                            "at::native::MulFunctor<float>>>(int)",
                            36},
                           {"a_name_that_is_like_no_other_name_in_this_table", 20},
                           {"short", 20}};
    Arena arena = {0};
    require(texts_shorten(labels, COUNT_OF(labels), &arena));
    assert_contains(labels[0].text, "AddFunctor");
    assert_contains(labels[1].text, "MulFunctor");
    assert_contains(labels[1].text, "elementwise");
    assert_string_equal(labels[2].text, "a_name_that_is_li...");
    assert_string_equal(labels[3].text, "short");
    arena_free(&arena);
}

TEST(different_names_stay_different_and_equal_ones_equal) {
    static const char *const pieces[] = {"void ", "at::", "kernel<", "float",
                                         "中",    ">(",   "...",     "#1"};
    enum { COUNT = 300 };
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round;
        char names[COUNT][128];
        FittedText labels[COUNT];
        for (size_t at = 0; at < COUNT; at++) {
            char *end = stpcpy(names[at], at % 2 ? "a_long_start_that_many_share" : "");
            for (uint32_t left = random_next(&seed) % 12; left; left--)
                end = stpcpy(end, pieces[random_next(&seed) % (2 + round % 7)]);
            labels[at] = (FittedText){names[at], 8 + 2 * round};
        }
        Arena arena = {0};
        require(texts_shorten(labels, COUNT, &arena));
        for (size_t a = 0; a < COUNT; a++) {
            assert_true(text_cells(labels[a].text) <= labels[a].room_cells);
            for (size_t b = 0; b < a; b++)
                assert_int_equal(strcmp(names[a], names[b]) == 0,
                                 strcmp(labels[a].text, labels[b].text) == 0);
        }
        arena_free(&arena);
    }
}

TEST(pytorch_layout_cuts_names_and_lets_a_heading_overhang) {
    NodeId scope = add_scope(one_thread(), "op", 500);
    add_call(scope, NODE_KERNEL, "0123456789012345678901234567890123456789012345678901", 1500000);
    const char *text = report_text("--compat pytorch");
    assert_contains(text, "    CUDA total  CUDA time avg    # of Calls  \n");
    assert_contains(text, "     op       100.00%       0.500us       100.00%       0.500us");
    assert_contains(text,
                    "\n0123456789012345678901234567890123456789012345678901...         0.00%");
    assert_contains(text, "--  \nSelf CPU time total: 0.500us\nSelf CUDA time total: 1.500ms\n");
    assert_int_equal(strspn(report_text("--compat pytorch --limit 1"), "-"), 55);
}

TEST(markdown_indents_and_lists_the_footer) {
    add_scope(add_scope(one_thread(), "a|b", 2000), "<i>_c_", 500);
    assert_string_equal(
        report_text("--format markdown --view tree"),
        "| Name | Self CPU % | Self CPU | CPU total % | CPU total | CPU time avg | # of Calls |\n"
        "| :-- | --: | --: | --: | --: | --: | --: |\n"
        "| a\\|b | 75.00% | 1.500us | 100.00% | 2.000us | 2.000us | 1 |\n"
        "| &nbsp;&nbsp;&lt;i&gt;\\_c\\_ | 25.00% | 500.000ns | 25.00% | 500.000ns | 500.000ns | 1 "
        "|\n"
        "\n- Self CPU time total: 2.000us\n- Wall time: 3.000s\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_has_its_headings_rule_rows_and_footer),
        cmocka_unit_test(a_column_grows_for_a_long_value),
        cmocka_unit_test(widths_count_display_cells),
        cmocka_unit_test(control_characters_are_shown_escaped),
        cmocka_unit_test(the_table_fits_every_width),
        cmocka_unit_test(shortened_names_show_where_they_part),
        cmocka_unit_test(a_shortened_name_is_never_another_valid_name),
        cmocka_unit_test(different_names_stay_different_and_equal_ones_equal),
        cmocka_unit_test(pytorch_layout_cuts_names_and_lets_a_heading_overhang),
        cmocka_unit_test(markdown_indents_and_lists_the_footer),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_free);
}
