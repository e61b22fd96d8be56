/* Where a trace is cut into blocks, or cut off, and how many threads read it. */
#include "support/unit.h"

#include <string.h>

#include "base/os/file.h"
#include "import/reading.h"

#define FIXTURE(name) SOURCE_DIR "/tests/import/traces/" name ".json"

static char *outcome_of(const char *bytes, size_t size_bytes, ReadOptions options) {
    Error error;
    Profile *profile = bytes_import(bytes, size_bytes, options, &error);
    char *text =
        profile ? report_text(profile, "--view tree --format json") : strdup(error.message);
    profile_free(profile);
    return text;
}

static void assert_blocks_change_nothing(const char *bytes, size_t size_bytes) {
    char *whole = outcome_of(bytes, size_bytes, (ReadOptions){0});
    for (size_t block = SOURCE_READ_MIN; block < size_bytes; block += 1 + block / 100) {
        ReadOptions options = {.threads = block % 16 ? 1 : 3, .block_bytes = block};
        char *split = outcome_of(bytes, size_bytes, options);
        assert_string_equal(split, whole);
        free(split);
    }
    free(whole);
}

TEST(blocks_and_threads_change_no_figure_warning_or_place) {
    static const char *const paths[] = {FIXTURE("training"), FIXTURE("halves"), FIXTURE("counters"),
                                        FIXTURE("damaged")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        size_t size_bytes;
        char *bytes = file_read(paths[i], &size_bytes, &(Error){0});
        require(bytes);
        assert_blocks_change_nothing(bytes, size_bytes);
        free(bytes);
    }
}

#define SPAN "{\"ph\":\"X\",\"name\":\"a\",\"ts\":1,\"dur\":1}"

TEST(what_only_looks_like_an_event_is_never_taken_for_one) {
    static const char *const texts[] = {
        "{\"before\":[" SPAN "," SPAN "," SPAN "],\"traceEvents\":[" SPAN "],\"after\":[" SPAN
        "," SPAN "," SPAN "]}",
        "[" SPAN ",{\"ph\":\"X\",\"ts\":5,\"dur\":1,\"args\":{\"list\":[" SPAN "," SPAN "," SPAN
        "]}}," SPAN "]",
        "[" SPAN
        ",{\"ph\":\"X\",\"name\":\"{\"a\": {\"b\": \"c\"}, \"d\": 1}\",\"ts\":5,\"dur\":1}]",
        "[" SPAN ",{\"ph\":\"X\",\"name\":\"x\"}, y\",\"ts\":5,\"dur\":1}," SPAN "]",
        "{\"path\":\"C:\\d\\\",\"note\":\"\\d \\\"q\\\" e\",\"n\":-12.5e3,\"traceEvents\":[" SPAN
        "]}",
        "[{\"ts\":0,\"ph\":\"B\",\"name\":\"a\"b\"},{\"name\":\"c\"},{]\",\"ts\":1,\"ph\":\"B\"}]",
        "[" SPAN "," SPAN ",\n" SPAN ",{\"ph\":?}," SPAN "]",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_blocks_change_nothing(texts[i], strlen(texts[i]));
}

TEST(half_an_object_at_the_edge_of_a_block_does_not_make_a_trace) {
    static const char *const texts[] = {
        "[{\"ph\":1,\"tid\":\"a thread with a long name\",\"ts\":40}]",
        "[{\"ph\":1,\"tid\":\"a thread with a long name\",\"ts\":40},{+}]",
        "[{\"ph\":\"\",\"tid\":\"a thread with a long name\",\"ts\":40}]",
        "[{\"ph\":\"X\",\"tid\":\"a thread with a long name\",\"ph\":null}]",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char *outcome = outcome_of(texts[i], strlen(texts[i]), (ReadOptions){0});
        assert_non_null(strstr(outcome, "not a Chrome trace"));
        free(outcome);
        assert_blocks_change_nothing(texts[i], strlen(texts[i]));
    }
}

#define NAMED(name) ",{\"ph\":\"X\",\"name\":\"" name "\",\"ts\":5,\"dur\":1}"
#define NAMED_LAST(name) ",{\"ph\":\"X\",\"ts\":5,\"dur\":1,\"name\":\"" name "\"}"
#define NAMED_BOTH_WAYS(name) "{\"traceEvents\":[" SPAN NAMED(name) NAMED_LAST(name) "," SPAN "]}"

static const char *const odd_names[] = {
    NAMED_BOTH_WAYS("x[\"k\"]"),
    NAMED_BOTH_WAYS("x\"}, {\"y"),
    NAMED_BOTH_WAYS("[{\"a\":1},{\"name\":2}]"),
    NAMED_BOTH_WAYS("x {\"a\":\"b\"},{\"a\":\"b\"},{\"a\":\"b\"},"),
    NAMED_BOTH_WAYS("x\"}]y"),
    NAMED_BOTH_WAYS("C:\\temp\\"),
    NAMED_BOTH_WAYS("join(\\\", 3 \\\"]: x)"),
};

static Profile *read_until(const char *text, size_t cut) {
    Error error = {""};
    Profile *profile = bytes_import(text, cut, (ReadOptions){.block_bytes = 700}, &error);
    assert_string_equal(error.message, "");
    require(profile);
    return profile;
}

static bool warns(const Profile *profile, const char *code) {
    VEC_EACH (warning, &profile->warnings)
        if (strcmp(profile_text(profile, warning->code), code) == 0)
            return true;
    return false;
}

/* The fixture has one event a line, so the lines tell which events are whole. */
static size_t whole_spans(const char *text, size_t size_bytes) {
    size_t count = 0;
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        size_t length = (size_t)(end - line) - (end[-1] == ',');
        count += line + length <= text + size_bytes && memmem(line, length, "\"ph\":\"X\"", 8) &&
                 !memmem(line, length, "\"Trace\"", 7) && !memmem(line, length, "gpu_user", 8);
    }
    return count;
}

TEST(a_trace_cut_at_any_byte_keeps_every_whole_event) {
    size_t size_bytes;
    char *text = file_read(FIXTURE("training"), &size_bytes, &(Error){0});
    require(text);
    for (size_t cut = 1; cut <= size_bytes; cut++) {
        Profile *profile = read_until(text, cut);
        uint64_t calls = 0;
        VEC_EACH (node, &profile->nodes)
            calls += node->calls;
        assert_int_equal(calls, whole_spans(text, cut));
        assert_int_equal(warns(profile, "truncated"), cut < size_bytes - 1);
        assert_int_equal(profile->warnings.count, (cut < size_bytes - 1) + !calls);
        profile_free(profile);
    }
    assert_int_equal(whole_spans(text, size_bytes), 12);
    free(text);
}

TEST(a_damaged_trace_cut_at_any_byte_is_still_read) {
    size_t size_bytes;
    char *text = file_read(FIXTURE("damaged"), &size_bytes, &(Error){0});
    require(text);
    for (size_t cut = 1; cut <= size_bytes; cut++) {
        Profile *profile = read_until(text, cut);
        assert_true(warns(profile, "truncated"));
        profile_free(profile);
    }
    free(text);
}

TEST(odd_names_are_read_alike_in_any_blocks_and_wherever_the_text_is_cut) {
    for (size_t i = 0; i < COUNT_OF(odd_names); i++) {
        size_t size_bytes = strlen(odd_names[i]);
        assert_blocks_change_nothing(odd_names[i], size_bytes);
        for (size_t cut = 1; cut <= size_bytes; cut++) {
            Profile *profile = read_until(odd_names[i], cut);
            assert_int_equal(warns(profile, "truncated"), cut < size_bytes);
            profile_free(profile);
        }
    }
}

#define OPERATOR(name)                                                                             \
    "{\"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"" name "\", \"tid\": \"" name "\", "         \
    "\"ts\": 10.5, \"dur\": 2, \"args\": {\"Input Dims\": [[1, 2], []], \"note\": \"a b\", "       \
    "\"n\": 7}}"

static bool has_row(const Profile *profile, const char *name) {
    VEC_EACH (node, &profile->nodes)
        if (strcmp(profile_text(profile, node->key.name), name) == 0)
            return node->calls == 1 && node->total_ns == 2000;
    return false;
}

TEST(any_byte_lost_or_added_in_an_event_costs_no_other_event) {
    static const char *const forms[][2] = {
        {"[" OPERATOR("first") ",\n", ",\n" OPERATOR("last") "]"},
        {"{\"traceEvents\": [", "," OPERATOR("first") "," OPERATOR("last") "]}"},
        {"{\"traceEvents\": [" OPERATOR("first") "," OPERATOR("last") ",", "], \"more\": [{}]}"},
    };
    static const char event[] = OPERATOR("damaged");
    static const char *const additions[] = {"", "\"", ",", ":", "x", "{", "}", "[", "]", "\\"};
    for (size_t i = 0; i < COUNT_OF(forms) * COUNT_OF(additions); i++) {
        const char *const *form = forms[i % COUNT_OF(forms)],
                          *added = additions[i / COUNT_OF(forms)];
        for (int at = 1; event[at]; at++) {
            char text[1000];
            size_t length = (size_t)snprintf(text, sizeof text, "%s%.*s%s%s%s", form[0], at, event,
                                             added, event + at + !*added, form[1]);
            Error error;
            Profile *profile =
                bytes_import(text, length, (ReadOptions){.block_bytes = 1000}, &error);
            if (!profile || !has_row(profile, "first") || !has_row(profile, "last"))
                fail_msg("%s: %s", profile ? "an event is lost" : error.message, text);
            profile_free(profile);
            char *whole = outcome_of(text, length, (ReadOptions){.block_bytes = 1000});
            char *split = outcome_of(text, length, (ReadOptions){.block_bytes = 20 + (size_t)at});
            assert_string_equal(split, whole);
            free(whole);
            free(split);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_and_threads_change_no_figure_warning_or_place),
        cmocka_unit_test(what_only_looks_like_an_event_is_never_taken_for_one),
        cmocka_unit_test(half_an_object_at_the_edge_of_a_block_does_not_make_a_trace),
        cmocka_unit_test(a_trace_cut_at_any_byte_keeps_every_whole_event),
        cmocka_unit_test(a_damaged_trace_cut_at_any_byte_is_still_read),
        cmocka_unit_test(any_byte_lost_or_added_in_an_event_costs_no_other_event),
        cmocka_unit_test(odd_names_are_read_alike_in_any_blocks_and_wherever_the_text_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
