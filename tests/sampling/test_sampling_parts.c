/* The parts of sampling that need no program: names, line tables, rules, the tree and the ring. */
#include "support/unit.h"

#include <string.h>
#include <unistd.h>

#include "base/os/folder.h"
#include "collect/sampling/state.h"
#include "collect/unwind/file.h"

TEST(symbols_read_as_their_source_names_them) {
    static const char *const cases[][2] = {
        {"parse.cold", "parse"},
        {"parse.constprop.0.isra.0", "parse"},
        {"_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example"},
        {"_RNvMs_Cs4Cv8Wi1oAIB_7mycrateNtB4_7Example3foo", "<mycrate::Example>::foo"},
        {"_RNvXCs15kBYyAo9fc_7mycrateNtB2_7ExampleNtB2_5Trait3foo",
         "<mycrate::Example as mycrate::Trait>::foo"},
        {"_RNCNvCsgStHSCytQ6I_7mycrate4mains_0B3_", "mycrate::main::{closure#1}"},
        {"_RINvCsgStHSCytQ6I_7mycrate7examplelKj1_EB2_", "mycrate::example::<i32, 1>"},
        {"_RINvC1a1fTQShEAtKj8_E", "_RINvC1a1fTQShEAtKj8_E"}, /* malformed */
        {"_RINvC1a1fTQShEAtj8_E", "a::f::<(&mut [u8],), [u16; 8]>"},
        {"_RB_", "_RB_"}, /* a reference to itself */
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(symbol_readable(cases[i][0], &arena), cases[i][1]);
    arena_free(&arena);
}

TEST(a_damaged_rust_symbol_stays_within_its_buffer) {
    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char symbol[] =
            "_RINvXCs15kBYyAo9fc_7mycrateNtB3_7ExampleNtB3_5Trait3fooFG_RL0_hEuDB3_EL_E";
        char out[96];
        symbol[2 + random_next(&seed) % (sizeof symbol - 3)] = (char)random_next(&seed);
        accepted += rust_demangle(symbol, out, sizeof out);
        assert_non_null(memchr(out, 0, sizeof out));
    }
    assert_in_range(accepted, 1, 19999);
}

TEST(python_3_10_names_are_qualified_from_the_source) {
    static const char source[] = "class A:\n"
                                 "    text = '''\n"
                                 "def decoy():\n"
                                 "'''\n"
                                 "# a comment\n"
                                 "    @wrap(1,\n"
                                 "2)\n"
                                 "    async def f(self):\n"
                                 "        def g(): pass\n"
                                 "def h(): pass";
    static const struct {
        uint32_t line;
        const char *name, *qualified;
    } cases[] = {{1, "A", "A"}, {6, "f", "A.f"}, {9, "g", "A.f.<locals>.g"}, {10, "h", "h"}};
    char out[32];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require(python_qualify(source, cases[i].line, cases[i].name, out, sizeof out));
        assert_string_equal(out, cases[i].qualified);
    }
    assert_false(python_qualify(source, 9, "g", out, 8));
}

TEST(python_line_tables_of_both_formats) {
    /* Two instructions a line further on, and one three lines back from there. */
    static const uint8_t pairs[] = {4, 1, 2, 253}, locations[] = {0xD9, 4, 8, 0xE8, 7};
    const KnownName names[] = {
        {.first_line = 10, .python_minor = 10, .lines = pairs, .lines_bytes = sizeof pairs},
        {.first_line = 10,
         .python_minor = 12,
         .lines = locations,
         .lines_bytes = sizeof locations}};
    static const uint32_t lines[] = {10, 11, 11, 8, 10};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (int instruction = -1; instruction < 4; instruction++)
            assert_int_equal(python_line(&names[i], instruction), lines[instruction + 1]);
}

TEST(a_rule_restores_the_caller_and_never_reads_outside_the_copy) {
    /* As after `push frame`, with the CFA given as an expression: DW_OP_bregx, DW_OP_plus_uconst.
     */
    const Operation expression[] = {{REGISTER_STACK, 8, 0x92}, {8, 0, 0x23}};
    UnwindRule *rule = calloc(1, sizeof *rule + 2 * sizeof(Place));
    require(rule);
    rule->cfa =
        (Place){.kind = PLACE_VALUE_EXPRESSION, .operations = expression, .operation_count = 2};
    rule->count = 2;
    rule->restored[0] = (Place){.kind = PLACE_SAVED, .offset = -16, .number = REGISTER_FRAME};
    rule->restored[1] = (Place){.kind = PLACE_SAVED, .offset = -8, .number = REGISTER_RETURN};
    const uint64_t words[] = {0x7777, 0x4242};
    Registers registers = {.known = REGISTER_BIT(REGISTER_STACK)};
    registers.values[REGISTER_STACK] = 0x1000;
    assert_false(rule_apply(rule, &(StackCopy){0x1000, (const char *)words, 15}, &registers));
    assert_true(rule_apply(rule, &(StackCopy){0x1000, (const char *)words, 16}, &registers));
    assert_int_equal(registers.pc, 0x4242);
    assert_int_equal(registers.values[REGISTER_FRAME], 0x7777);
    assert_int_equal(registers.values[REGISTER_STACK], 0x1010);
    free(rule);
}

TEST(past_the_cap_the_tree_stops_growing_and_keeps_self_times) {
    enum { FRAMES = 16, DEPTH = 40, SAMPLES = 12000 };
    SampleTree tree = {0};
    uint32_t frames[FRAMES], path[DEPTH];
    NameId name = names_intern_text(&tree.names, "f");
    for (uint32_t i = 0; i < FRAMES; i++)
        frames[i] = tree_named_frame(&tree, name, name, i + 1, NODE_PYTHON);
    uint32_t root = tree_thread_root(&tree, tree_process(&tree, 7, name, 0), 7);
    uint64_t seed = 1;
    for (int sample = 0; sample < SAMPLES; sample++) {
        for (int depth = 0; depth < DEPTH; depth++)
            path[depth] = frames[random_next(&seed) % FRAMES];
        tree_charge(&tree, tree_stack(&tree, root, path, DEPTH, STACKS_CPU), STACKS_CPU, 1, 1000);
    }
    assert_in_range(tree.nodes.count, 262144, 262144 + DEPTH + FRAMES);
    assert_in_range(tree.overflowed[STACKS_CPU], 1, SAMPLES - 1);
    uint64_t self_ns = 0;
    VEC_EACH (node, &tree.nodes)
        if (node->parent != TREE_NONE && tree.frames.items[node->frame].name == name)
            self_ns += node->self_ns[STACKS_CPU];
    assert_int_equal(self_ns, SAMPLES * 1000);
    tree_free(&tree);
}

TEST(a_record_whose_writer_died_holds_up_the_ring_only_for_a_while) {
    char folder[] = "/tmp/scopetab-test-XXXXXX";
    RingReader reader;
    RingEntry entry;
    Error error;
    require(mkdtemp(folder) && ring_create(&reader, folder, 1, &error));
    RingRecord *second = (RingRecord *)(reader.ring->bytes + 640);
    *second = (RingRecord){640 ^ reader.ring->seal_key, 100, RING_NAME, 42};
    reader.ring->head = 768;
    assert_false(ring_peek(&reader, false, &entry));
    reader.stalled_since_ns = 1;
    require(ring_peek(&reader, false, &entry));
    assert_int_equal(entry.header.process, 42);
    ring_release(&reader, &entry);
    assert_int_equal(reader.ring->tail, 768);
    assert_int_equal(reader.abandoned, 1);
    assert_false(ring_peek(&reader, true, &entry));
    ring_close(&reader);
    folder_remove(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_read_as_their_source_names_them),
        cmocka_unit_test(a_damaged_rust_symbol_stays_within_its_buffer),
        cmocka_unit_test(python_3_10_names_are_qualified_from_the_source),
        cmocka_unit_test(python_line_tables_of_both_formats),
        cmocka_unit_test(a_rule_restores_the_caller_and_never_reads_outside_the_copy),
        cmocka_unit_test(past_the_cap_the_tree_stops_growing_and_keeps_self_times),
        cmocka_unit_test(a_record_whose_writer_died_holds_up_the_ring_only_for_a_while),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
