/* The reader as it is built where neither ISA-L nor zlib is found. */
#include "support/unit.h"

#include <string.h>

#include "import/reading.h"

#undef SCOPETAB_HAVE_ISAL
#undef SCOPETAB_HAVE_ZLIB
#define SCOPETAB_HAVE_ISAL 0
#define SCOPETAB_HAVE_ZLIB 0
#include "import/io/gzip.c" // NOLINT(bugprone-suspicious-include)

TEST(plain_traces_are_read_and_gzip_is_refused_with_advice) {
    Error error;
    Profile *profile = bytes_import("[]", 2, (ReadOptions){0}, &error);
    assert_non_null(profile);
    profile_free(profile);
    assert_null(bytes_import("\x1F\x8B\x08\0", 4, (ReadOptions){0}, &error));
    assert_non_null(strstr(error.message, "gzip -dc"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_traces_are_read_and_gzip_is_refused_with_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
