/* Each allocation of an import fails in turn. The linker sends the project's calls here. */
#include "support/unit.h"

#include <errno.h>
#include <string.h>

#include "import/import.h"
#include "import/reading.h"

static _Atomic long allocations_left = -1;

static bool allocation_fails(void) {
    if (allocations_left-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size) {
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
    return allocation_fails() ? NULL : __real_realloc(old, size);
}

static void assert_whole_or_out_of_memory(char *path, ImportOptions options) {
    Error error;
    Profile *profile = import_file(path, &options, &error);
    require(profile);
    char *expected = report_text(profile, "--format json");
    profile_free(profile);
    long failures = 0;
    for (long nth = 0, left = -1; left < 0; nth++) {
        allocations_left = nth;
        profile = import_file(path, &options, &error);
        left = allocations_left;
        allocations_left = -1;
        failures += !profile;
        if (!profile && !strstr(error.message, "out of memory") &&
            !strstr(error.message, strerror(ENOMEM)))
            fail_msg("allocation %ld: %s", nth, error.message);
        char *report = profile ? report_text(profile, "--format json") : NULL;
        if (report)
            assert_string_equal(report, expected);
        free(report);
        profile_free(profile);
    }
    assert_true(failures > 20);
    free(expected);
}

TEST(running_out_of_memory_anywhere_is_a_message_and_never_a_wrong_table) {
    char folder[] = SOURCE_DIR "/tests/import/traces";
    assert_whole_or_out_of_memory(folder, (ImportOptions){.events = true});
    assert_whole_or_out_of_memory(folder, (ImportOptions){.events = true, .pytorch_rules = true});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_out_of_memory_anywhere_is_a_message_and_never_a_wrong_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
