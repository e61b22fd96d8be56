/* Functions, two NVTX domains and the program's own scopes, begun and ended in random turns under a
 * clock that the test moves, against figures that the test adds up itself. */
#include "record/clocked.h"

#include <stdio.h>
#include <string.h>

#include "record/function.h"
#include "record/scope.h"

enum { FUNCTIONS, PAIRS, RANGES, OTHER_RANGES, KINDS };
enum { NAMES = 3, DEPTH = 40, STEPS = 400 };

typedef struct Call {
    int kind, name;
} Call;

typedef struct Expected {
    Call open[DEPTH]; /* in the order of their beginnings */
    int count;
    int64_t calls[KINDS][NAMES], self_ns[KINDS][NAMES], total_ns[KINDS][NAMES], covered_ns;
} Expected;

/* A function in a file that does not exist is named for its place. */
static const char *name_of(Call call) {
    static char text[32];
    snprintf(text, sizeof text, call.kind == FUNCTIONS ? "f%d+0x%d" : "kind %d name %d", call.kind,
             call.name);
    return text;
}

static void describe(uint64_t identity, char place[FUNCTION_PLACE_BYTES]) {
    snprintf(place, FUNCTION_PLACE_BYTES, "%d 0 f0", (int)identity);
}

static void perform(Call call, bool begin, int depth) {
    const char *name = name_of(call);
    uint64_t hash = label_hash(name, strlen(name)), domain = call.kind == OTHER_RANGES;
    if (call.kind == FUNCTIONS) {
        uintptr_t epoch;
        RecorderEntry entry = thread_enter(true, &epoch);
        /* Frames as inlined calls have them, so that none looks replaced. */
        SpoolFrame frame = {.stack = 16, .caller = 1, .origin = (uintptr_t)depth};
        if (begin)
            function_begin(&(FunctionCall){hash, frame, describe, (uint64_t)call.name}, entry);
        else
            function_end(hash);
        thread_leave(epoch);
    } else if (call.kind == PAIRS) {
        begin ? sctab_begin(name) : sctab_end();
    } else if (begin) {
        scope_begin_slow(&(uint64_t){range_hash(hash, domain)}, name, STYLE_RANGE);
    } else {
        scope_end_slow(range_closer(domain));
    }
}

static void time_pass(Expected *expected, int64_t duration_ns) {
    bool seen[KINDS][NAMES] = {0};
    pass((uint64_t)duration_ns);
    for (int i = 0; i < expected->count; i++) {
        Call call = expected->open[i];
        expected->total_ns[call.kind][call.name] += seen[call.kind][call.name] ? 0 : duration_ns;
        seen[call.kind][call.name] = true;
        if (i == expected->count - 1) {
            expected->self_ns[call.kind][call.name] += duration_ns;
            expected->covered_ns += duration_ns;
        }
    }
}

/* Ends the innermost call of this kind, if there is one. */
static void kind_end(Expected *expected, int kind) {
    int at = expected->count - 1;
    while (at >= 0 && expected->open[at].kind != kind)
        at--;
    if (at < 0)
        return;
    perform(expected->open[at], false, 0);
    memmove(&expected->open[at], &expected->open[at + 1],
            (size_t)(--expected->count - at) * sizeof(Call));
}

static Expected play(uint64_t seed, int kinds) {
    Expected expected = {0};
    for (int step = 0; step < STEPS; step++) {
        Call call = {(int)(random_next(&seed) % (unsigned)kinds),
                     (int)(random_next(&seed) % NAMES)};
        if (random_next(&seed) % 2 && expected.count < DEPTH) {
            perform(call, true, step + 1);
            expected.open[expected.count++] = call;
            expected.calls[call.kind][call.name]++;
        } else {
            kind_end(&expected, call.kind);
        }
        time_pass(&expected, 1 + random_next(&seed) % 100);
    }
    for (int kind = 0; expected.count; kind++)
        kind_end(&expected, kind % KINDS);
    return expected;
}

static void assert_figures(const Expected *expected, int kinds) {
    for (int kind = 0; kind < kinds; kind++)
        for (int name = 0; name < NAMES; name++)
            assert_row(name_of((Call){kind, name}), expected->calls[kind][name],
                       expected->total_ns[kind][name], expected->self_ns[kind][name]);
    assert_int_equal(figure(NULL, "self_cpu_ns"), expected->covered_ns);
}

TEST(overlapping_scopes_keep_their_calls_and_times) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        START(.flags = seed % 2 ? SCTAB_TIMELINE : 0);
        Expected expected = play(seed, KINDS);
        assert_figures(&expected, KINDS);
        assert_warnings("function_unnamed=3");
        if (seed % 2)
            assert_int_equal(figure_in("--from 0ns", "kind 2 name 0", "calls"),
                             expected.calls[RANGES][0]);
        sctab_stop();
    }
}

TEST(functions_past_a_cap_keep_their_calls_and_times) {
    for (uint32_t cap = 1; cap <= 12; cap++) {
        START(.max_paths = cap % 2 ? cap * 3 : 0, .max_depth = cap % 2 ? 0 : cap / 2);
        Expected expected = play(cap, 1);
        assert_figures(&expected, 1);
        assert_true(figure("[flat]", "cpu_total_ns") > 0);
        sctab_stop();
    }
}

TEST(overlapping_scopes_past_a_cap_all_end) {
    for (uint32_t cap = 1; cap <= 24; cap++) {
        START(.max_paths = cap % 2 ? cap * 3 : 0, .max_depth = cap % 2 ? 0 : cap / 2);
        Expected expected = play(cap, 2);
        spend("afterwards", 7);
        pass(1000);
        assert_in_range(figure(NULL, "self_cpu_ns"), 8, expected.covered_ns + 7);
        assert_ptr_equal(thread_state.current, &thread_state.tree->root);
        assert_int_equal(thread_state.current->skipped, 0);
        sctab_stop();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLOCKED_TEST(overlapping_scopes_keep_their_calls_and_times),
        CLOCKED_TEST(functions_past_a_cap_keep_their_calls_and_times),
        CLOCKED_TEST(overlapping_scopes_past_a_cap_all_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
