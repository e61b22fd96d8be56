/* sctab_print, sctab_query and the table's readers. */
#include "report/fixture.h"

#include <locale.h>
#include <string.h>
#include <unistd.h>

#include <scopetab/scopetab.h>

static Profile *two_scopes(void) {
    Profile *profile = fresh_profile(5000);
    NodeId outer = add_scope(add_thread(add_process(1, RANK_NONE), 1, ""), "outer part", 4000);
    add_scope(outer, "inner", 1000);
    node_extra(node_at(add_call(outer, NODE_COPY, "copy", 200)))->moved_bytes = 250;
    return profile;
}

static char *printed(const Profile *profile, const char *options) {
    char *text;
    size_t size_bytes;
    FILE *out = open_memstream(&text, &size_bytes);
    require(out);
    assert_int_equal(sctab_print((const sctab_profile *)profile, out, options), 0);
    fclose(out);
    return text;
}

TEST(a_table_outlives_its_profile_and_has_the_json_fields) {
    sctab_table *table = sctab_query((sctab_profile *)two_scopes(), "--sort self_cpu --thread 1");
    fresh_profile(0);
    assert_int_equal(sctab_table_rows(table), 2);
    assert_string_equal(sctab_table_text(table, 0, "name"), "outer part");
    assert_int_equal(sctab_table_integer(table, 0, "self_cpu_ns"), 3000);
    assert_true(sctab_table_real(table, 1, "self_cpu_percent") == 25.0);
    assert_int_equal(sctab_table_integer(table, SCTAB_TOTALS, "wall_ns"), 5000);
    sctab_table_free(table);
}

TEST(a_missing_row_or_field_gives_nothing_and_a_reason) {
    sctab_table *table = sctab_query((sctab_profile *)two_scopes(), NULL);
    assert_null(sctab_table_text(table, 2, "name"));
    assert_string_equal(sctab_error(), "there is no row 2: the table has 2");
    assert_int_equal(sctab_table_integer(table, 0, "p99_ns"), 0);
    assert_string_equal(sctab_error(), "row 0 has no field 'p99_ns'");
    assert_int_equal(sctab_table_integer(table, 0, "name"), 0);
    assert_string_equal(sctab_error(), "the field 'name' is text");
    assert_null(sctab_table_text(table, 0, "calls"));
    assert_null(sctab_table_text(NULL, 0, "name"));
    sctab_table_free(table);
    assert_null(sctab_query((sctab_profile *)two_scopes(), "--view forest"));
    assert_contains(sctab_error(), "unknown view 'forest'");
}

TEST(printing_puts_warnings_in_the_footer) {
    Profile *profile = two_scopes();
    require(profile_warn(profile, "extra_end", 2, "end with no scope"));
    const char *const options[] = {"--filter 'outer part'", "--compat pytorch"};
    for (size_t at = 0; at < COUNT_OF(options); at++) {
        char *text = printed(profile, options[at]);
        assert_contains(text, "\nWarning: 2 x end with no scope\n");
        free(text);
    }
}

TEST(a_closed_pipe_is_an_error_and_no_signal) {
    int ends[2];
    require(pipe(ends) == 0);
    close(ends[0]);
    FILE *out = fdopen(ends[1], "w");
    require(out);
    assert_int_equal(sctab_print((sctab_profile *)two_scopes(), out, NULL), -1);
    assert_contains(sctab_error(), "cannot write the report");
    fclose(out);
}

TEST(the_programs_locale_changes_no_number) {
    if (!setlocale(LC_ALL, "de_DE.UTF-8"))
        skip();
    char *json = printed(two_scopes(), "--view kernels --format json");
    char *pytorch = printed(two_scopes(), "--compat pytorch");
    setlocale(LC_ALL, "C");
    assert_contains(json, "\"gb_per_s\": 1.25");
    assert_contains(pytorch, "75.00%       3.000us");
    free(json);
    free(pytorch);
}

TEST(no_profile_means_the_running_session) {
    require(sctab_start(NULL) == 0);
    for (int i = 0; i < 3; i++) {
        SCTAB_SCOPE("live");
    }
    sctab_table *table = sctab_query(NULL, "");
    require(sctab_stop() == 0);
    assert_int_equal(sctab_table_integer(table, 0, "calls"), 3);
    sctab_table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_outlives_its_profile_and_has_the_json_fields),
        cmocka_unit_test(a_missing_row_or_field_gives_nothing_and_a_reason),
        cmocka_unit_test(printing_puts_warnings_in_the_footer),
        cmocka_unit_test(a_closed_pipe_is_an_error_and_no_signal),
        cmocka_unit_test(the_programs_locale_changes_no_number),
        cmocka_unit_test(no_profile_means_the_running_session),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_free);
}
