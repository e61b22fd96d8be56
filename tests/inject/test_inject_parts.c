/* The parts of injection that need no second process. */
#include "support/unit.h"

#include <stdio.h>
#include <string.h>

#include <scopetab/scopetab.h>

#include "base/demangle.h"
#include "base/os/elf.h"
#include "base/pattern.h"
#include "session/session.h"
#include "source/functions/filter.h"
#include "source/heap/blocks.h"
#include "source/nvtx/names.h"
#include "source/nvtx/spans.h"

TEST(a_bare_name_has_no_types) {
    static const char *const cases[][2] = {
        {"ns::f(std::string const&)", "ns::f"},
        {"std::vector<int, std::allocator<int> >::size() const", "std::vector::size"},
        {"unsigned long std::min<unsigned long>(unsigned long, unsigned long)", "std::min"},
        {"std::pair<int, int> mine<int>(int)", "mine"},
        {"(anonymous namespace)::helper(int (*)(char))", "::helper"},
        {"Box<int>::operator<(Box<int> const&) const", "Box::operator<"},
        {"bool operator< <int>(A<int>, A<int>)", "operator<"},
        {"bool ns::operator!=<char const*, int>(A<char const*>)", "ns::operator!="},
        {"bool ns::operator<=<char const*>(A<char const*>)", "ns::operator<="},
        {"Ptr<A>::operator->() const", "Ptr::operator->"},
        {"A::run() const::{lambda(int)#1}::operator()(int) const",
         "A::run::{lambda#1}::operator()"},
        {"operator new(unsigned long)", "operator new"},
        {"my_operator(int)", "my_operator"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char bare[64];
        function_bare_name(cases[i][0], bare, sizeof bare);
        assert_string_equal(bare, cases[i][1]);
    }
}

TEST(anchors_tie_an_alternative_to_the_ends) {
    assert_true(pattern_occurs("^add$", "add"));
    assert_false(pattern_occurs("^add$", "add_all"));
    assert_false(pattern_occurs("^add", "to_add"));
    assert_true(pattern_occurs("add$", "add_add"));
    assert_true(pattern_occurs("^x|^lua*get$", "luaH_getget"));
    assert_false(pattern_occurs("^x|^lua*get$", "luaH_gets"));
    assert_true(pattern_occurs("a$b", "a$b"));
}

TEST(only_pytorchs_annotations_are_cut_from_a_message) {
    assert_int_equal(message_length("f(a, b), seq = 12, op_id = 3"), strlen("f(a, b)"));
    assert_int_equal(message_length("mul, stashed seq=5"), strlen("mul"));
    static const char *const whole[] = {"a,", "a, ", "a, seq", "a, seq = x", "a, sequel = 1", ""};
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        assert_int_equal(message_length(whole[i]), strlen(whole[i]));
}

static int64_t level_bytes(void) {
    sctab_table *table = sctab_query(NULL, NULL);
    int64_t bytes = sctab_table_integer(table, SCTAB_TOTALS, "cpu_mem_bytes");
    sctab_table_free(table);
    return bytes;
}

/* The blocks are never touched, so any address will do. They are packed as tightly as an allocator
 * could, across a border of the map. */
TEST(packed_blocks_of_any_size_are_freed_as_they_were_allocated) {
    enum { COUNT = 3000 };
    static char *blocks[COUNT];
    static size_t sizes[COUNT];
    uint64_t seed = 6;
    uintptr_t at = (UINT64_C(5) << 28) - 8;
    int64_t expected = 0;
    assert_int_equal(sctab_start(NULL), 0);
    for (int i = 0; i < COUNT; i++) {
        sizes[i] = i == COUNT - 1 ? UINT64_C(1) << 40 : i ? random_next(&seed) % 300 : 126;
        blocks[i] = (char *)at; // NOLINT(performance-no-int-to-ptr)
        block_allocated(blocks[i], sizes[i]);
        at += max_u64((sizes[i] + 7) / 8 * 8, 8);
        expected += (int64_t)sizes[i];
    }
    assert_int_equal(level_bytes(), expected);
    for (int i = 0; i < COUNT; i += 2) {
        block_freeing(blocks[i]);
        block_freeing(blocks[i]);
        if (sizes[i] > 8)
            block_freeing(blocks[i] + 8);
        expected -= (int64_t)sizes[i];
    }
    assert_int_equal(level_bytes(), expected);
    for (int i = 1; i < COUNT; i += 2)
        block_freeing(blocks[i]);
    assert_int_equal(level_bytes(), 0);
    assert_int_equal(sctab_stop(), 0);
}

TEST(spans_past_the_cap_are_counted_and_their_ends_ignored) {
    enum { CAP = 65536, COUNT = CAP + 3 };
    static uint64_t ids[COUNT];
    assert_int_equal(sctab_start(NULL), 0);
    for (int i = 0; i < COUNT; i++)
        ids[i] = span_start("open");
    for (int i = 0; i < COUNT; i++)
        span_end(ids[i]);
    sctab_profile *snapshot = sctab_snapshot();
    const Profile *profile = profile_of(snapshot);
    require(profile && profile->warnings.count == 1);
    assert_true(profile_has_warning(profile, "nvtx_span_cap"));
    assert_int_equal(profile->warnings.items[0].count, COUNT - CAP);
    assert_int_equal(profile->nodes.items[1].calls, CAP);
    sctab_profile_free(snapshot);
    assert_int_equal(sctab_stop(), 0);
}

static void count_main(void *count, uint64_t offset, const char *symbol, bool global) {
    *(int *)count += offset && global && strcmp(symbol, "main") == 0;
}

TEST(a_damaged_elf_file_is_read_within_its_bounds) {
    ElfFile own;
    char *path = realpath("/proc/self/exe", NULL);
    require(path && elf_open(&own, path));
    int mains = 0;
    elf_each_function(&own, path, count_main, &mains);
    assert_true(mains >= 1);
    char *copy = malloc(own.size_bytes);
    require(copy);
    memcpy(copy, own.bytes, own.size_bytes);
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        /* The headers lie at the two ends. */
        size_t offset = random_next(&seed) % (round % 2 ? 1024 : 3000);
        offset = round % 2 ? offset : own.size_bytes - 1 - offset;
        copy[offset] = (char)random_next(&seed);
        ElfFile damaged = {copy, own.size_bytes - (round % 7 ? 0 : offset % 2000)};
        elf_each_function(&damaged, path, count_main, &mains);
        elf_interpreter(&damaged);
        copy[offset] = own.bytes[offset];
    }
    free(copy);
    free(path);
    elf_close(&own);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bare_name_has_no_types),
        cmocka_unit_test(anchors_tie_an_alternative_to_the_ends),
        cmocka_unit_test(only_pytorchs_annotations_are_cut_from_a_message),
        cmocka_unit_test(packed_blocks_of_any_size_are_freed_as_they_were_allocated),
        cmocka_unit_test(spans_past_the_cap_are_counted_and_their_ends_ignored),
        cmocka_unit_test(a_damaged_elf_file_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
