/* The .sctab file: what is written comes back, and damage is refused. */
#include "support/unit.h"

#include "base/bytes.h"
#include "base/checksum.h"
#include "model/file/sctab.h"
#include "model/sample.h"

typedef struct File {
    uint8_t *bytes;
    size_t size_bytes;
} File;

static File file_make(size_t nodes) {
    File file;
    Profile *profile = sample_profile(1, nodes, true);
    file.bytes = sample_encode(profile, &file.size_bytes);
    profile_free(profile);
    return file;
}

static void assert_refused(File file, const char *words) {
    Error error;
    assert_null(profile_decode(file.bytes, file.size_bytes, true, &error));
    if (!strstr(error.message, words))
        fail_msg("'%s' lacks '%s'", error.message, words);
}

static void section_seal(uint8_t *section) {
    size_t size_bytes = 16 + fixed_load(section + 8, 8);
    fixed_store(section + size_bytes, checksum_add(0, section, size_bytes), 4);
}

TEST(the_checksum_is_crc32) {
    assert_int_equal(checksum_add(0, (const uint8_t *)"123456789", 9), 0xCBF43926);
}

TEST(every_figure_and_event_comes_back) {
    /* Large enough for its records to continue in further sections. */
    Profile *written = sample_profile(3, 45000, true);
    File file;
    Error error;
    file.bytes = sample_encode(written, &file.size_bytes);
    Profile *read = profile_decode(file.bytes, file.size_bytes, true, &error);
    require(read && read->timeline.spans.count == written->timeline.spans.count);
    assert_same_report(written, read, "--format json --group-by shape --columns stats");
    assert_same_report(written, read, "--format json --view kernels");
    assert_same_report(written, read, "--format json --view threads");
    assert_memory_equal(read->timeline.spans.items, written->timeline.spans.items,
                        read->timeline.spans.count * sizeof(SpanEvent));
    assert_memory_equal(read->timeline.work.items, written->timeline.work.items,
                        written->timeline.work.count * sizeof(WorkEvent));
    assert_memory_equal(read->timeline.memory.items, written->timeline.memory.items,
                        written->timeline.memory.count * sizeof(MemoryEvent));
    assert_int_equal(read->timeline.steps.items[0].number, 4);
    profile_free(read);
    profile_free(written);
    free(file.bytes);
}

TEST(every_cut_is_refused) {
    File file = file_make(20);
    for (size_t size_bytes = 1; size_bytes < file.size_bytes; size_bytes++)
        assert_refused((File){file.bytes, size_bytes}, "cut off");
    assert_refused((File){file.bytes, 0}, "empty");
    free(file.bytes);
}

TEST(every_changed_byte_is_refused) {
    File file = file_make(20);
    for (size_t at = 0; at < file.size_bytes; at++) {
        file.bytes[at] ^= 0x10;
        assert_refused(file, at < SCTAB_MAGIC_BYTES ? "not a .sctab file" : "damaged");
        file.bytes[at] ^= 0x10;
    }
    free(file.bytes);
}

TEST(a_newer_version_asks_for_a_newer_release) {
    File file = file_make(4);
    fixed_store(file.bytes + 8, 2, 4);
    fixed_store(file.bytes + 12, checksum_add(0, file.bytes, 12), 4);
    assert_refused(file, "format version 2");
    free(file.bytes);
}

TEST(an_unknown_section_is_skipped_unless_required) {
    File file = file_make(20);
    uint8_t *section = memmem(file.bytes, file.size_bytes, "WARN", 4);
    require(section);
    section[0] = 'X';
    section_seal(section);
    assert_refused(file, "needs a newer scopetab");
    section[4] = 0;
    section_seal(section);
    Error error;
    Profile *profile = profile_decode(file.bytes, file.size_bytes, true, &error);
    require(profile);
    assert_int_equal(profile->warnings.count, 0);
    assert_true(profile->nodes.count >= 20);
    profile_free(profile);
    free(file.bytes);
}

TEST(wrong_records_under_a_right_checksum_are_refused_or_harmless) {
    File file = file_make(30);
    uint64_t random = 7;
    size_t refused = 0;
    for (uint8_t *section = file.bytes + 16; section < file.bytes + file.size_bytes;
         section += 20 + fixed_load(section + 8, 8)) {
        for (int trial = 0; trial < 60; trial++) {
            uint8_t *byte = section + 16 + random_next(&random) % fixed_load(section + 8, 8),
                    before = *byte;
            *byte = (uint8_t)random_next(&random);
            section_seal(section);
            Error error;
            Profile *profile = profile_decode(file.bytes, file.size_bytes, true, &error);
            refused += !profile;
            if (profile)
                free(sample_report(profile, "--view tree --columns stats,memory"));
            profile_free(profile);
            *byte = before;
            section_seal(section);
        }
    }
    assert_true(refused > 100);
    free(file.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_crc32),
        cmocka_unit_test(every_figure_and_event_comes_back),
        cmocka_unit_test(every_cut_is_refused),
        cmocka_unit_test(every_changed_byte_is_refused),
        cmocka_unit_test(a_newer_version_asks_for_a_newer_release),
        cmocka_unit_test(an_unknown_section_is_skipped_unless_required),
        cmocka_unit_test(wrong_records_under_a_right_checksum_are_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
