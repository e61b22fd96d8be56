/* Reading a spool that a dying program has overwritten. */
#include "record/clocked.h"

#include <scopetab/device.h>

#include "collect/collect.h"
#include "model/file/sctab.h"
#include "record/hooks.h"
#include "record/recorder.h"

static void record_everything(void) {
    for (uint64_t i = 0; i < 6; i++) {
        SCTAB_SCOPE("outer");
        spend(i % 2 ? "odd" : "even", 100 * i);
        sctab_allocated(SCTAB_HOST, 64);
        sctab_work work = {sizeof work, SCTAB_KERNEL, "kernel", 0, 0, 5, 50 + i, 0};
        sctab_device_complete(sctab_device_launch(), &work);
        record_counter(sctab_device_launch(), &work, "metric.sum", 1.5);
        record_warn("sample", 1, "thing");
        sctab_async_end(sctab_async_begin("async"));
        sctab_step();
    }
}

/* What is collected must also make a file that opens. */
static bool collect_checked(const void *bytes, size_t size_bytes) {
    Error error;
    Profile *profile =
        spool_collect(&(SpoolSource){.bytes = bytes, .size_bytes = size_bytes}, &error);
    if (!profile)
        return false;
    char *file;
    size_t file_bytes;
    FILE *out = open_memstream(&file, &file_bytes);
    require(out && profile_encode(profile, out, &error) && fclose(out) == 0);
    Profile *read = profile_decode((const uint8_t *)file, file_bytes, true, &error);
    if (!read)
        fail_msg("%s", error.message);
    profile_free(read);
    profile_free(profile);
    free(file);
    return true;
}

TEST(any_overwritten_word_gives_a_profile_or_an_error) {
    START(.flags = SCTAB_TIMELINE, .max_names = 64);
    SCTAB_SCOPE("open");
    record_everything();
    const Spool *spool = thread_state.tree->recording->spool;
    size_t size_bytes = spool->used_bytes, words = size_bytes / 8, collected = 0, tried = 0;
    uint64_t random = 5, *copy = aligned_alloc(64, size_bytes);
    require(copy);
    memcpy(copy, spool, size_bytes);
    for (size_t at = 0; at < words; at++) {
        uint64_t before = copy[at];
        uint64_t values[] = {0,
                             UINT64_MAX,
                             INT64_MAX,
                             before + 8,
                             before - 64,
                             random_next(&random),
                             (uintptr_t)spool->trees};
        for (size_t i = random_next(&random) % 2; before && i < COUNT_OF(values); i += 2, tried++) {
            copy[at] = values[i];
            collected += collect_checked(copy, size_bytes);
        }
        copy[at] = before;
    }
    assert_true(tried > 500 && collected > tried - 50);
    free(copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLOCKED_TEST(any_overwritten_word_gives_a_profile_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
