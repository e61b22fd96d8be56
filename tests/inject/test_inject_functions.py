"""Every function of a program built with -finstrument-functions is a scope."""

from harness import PROGRAMS, main
from injected import CALLS, MS, PLAIN, InjectedCase

BOTH = [CALLS, PROGRAMS / "calls_unoptimised"]


class Functions(InjectedCase):
    def test_static_and_library_functions_are_counted_and_named(self):
        for program in [*BOTH, PROGRAMS / "calls_fixed", PROGRAMS / "calls_linked"]:
            with self.subTest(program.name):
                self.record(program, "plain")
                self.assertEqual((self.calls, self.warnings), (PLAIN, {}))
                self.assertEqual(self.paths()["main/plain/middle/leaf"], 30)
                self.assertGreater(self.rows["sleeper"]["self_cpu_ns"], 20 * MS)
                self.assert_all_time_is_under("main")

    def test_threads_count_exactly(self):
        self.record(CALLS, "threads")
        self.assertEqual((self.paths()["worker/middle/leaf"], self.warnings), (40000, {}))

    def test_a_library_loaded_where_another_was_has_its_own_names(self):
        names = ["first", "other", "first", "other", "first"]
        result = self.record(CALLS, "reload", *[PROGRAMS / f"libcalls_{n}.so" for n in names])
        self.assertEqual((self.calls["in_first"], self.calls["in_other"]), (3, 2))
        self.assertEqual((self.calls["library_entry"], self.warnings), (5, {}))
        if len(set(result.stdout.split()[::2]) & set(result.stdout.split()[1::2])) == 0:
            self.skipTest("the loader used no address twice")

    def test_cpp_names_are_demangled_and_exceptions_leave_no_frame_behind(self):
        self.record(PROGRAMS / "classes")
        paths = self.paths()
        self.assertEqual(paths["main/shapes::Box<int>::twice() const"], 1)
        self.assertEqual(paths["main/takes_a_point(shapes::Point)/shapes::area(shapes::Point)"], 1)
        self.assertEqual((paths["main/passer()/thrower()"], paths["main/handler()"]), (50, 50))

    def test_functions_left_by_longjmp_end_at_the_next_call(self):
        expected = {
            "main": 1,
            "main/jumps": 1,
            "main/jumps/toward_jump": 2000,
            "main/jumps/toward_jump/jumper": 2000,
            "main/jumps/after_jump": 1000,
        }
        for program in BOTH:
            with self.subTest(program.name):
                self.record(program, "jumps")
                self.assertEqual((self.paths(), self.warnings), (expected, {"missing_end": 4000}))

    def test_a_handler_on_its_own_stack_ends_nothing(self):
        self.record(CALLS, "interrupted")
        self.assertEqual((self.paths()["main/interrupted/middle"], self.warnings), (1, {}))

    def test_scopes_outlive_the_functions_that_begin_them(self):
        for program, flags in [("wrappers", ()), ("wrappers_static", ("--timeline",))]:
            with self.subTest(program):
                self.record(PROGRAMS / program, flags=flags)
                self.assertEqual((set(self.calls.values()), self.warnings), ({1, 5}, {}))
                self.assertEqual(self.paths()["main/phase/guarded/with_macro/block/work"], 5)
                self.assertGreater(self.rows["phase"]["cpu_total_ns"], 10 * MS)
                self.assertEqual(len(self.subtotals("processes")), 1)
                self.assert_all_time_is_under("main")


class Caps(InjectedCase):
    def flat_calls(self):
        return {name: n for name, n in self.calls.items() if name not in ("[flat]", "[overflow]")}

    def test_recursion_past_the_depth_cap_keeps_its_names_and_figures(self):
        self.record(CALLS, "deep", "20000")
        expected = {"main": 1, "deep": 1, "descend": 20000, "leaf": 20001, "sleeper": 1}
        self.assertEqual((self.flat_calls(), list(self.warnings)), (expected, ["flat_call"]))
        self.assertGreater(self.rows["sleeper"]["self_cpu_ns"], 20 * MS)
        self.assertLess(self.rows["descend"]["cpu_total_ns"], self.rows["deep"]["cpu_total_ns"])
        self.assertLess(self.rows["[overflow]"]["self_cpu_ns"], 1000)
        self.assert_all_time_is_under("main")

    def test_calls_past_the_path_cap_keep_their_names_and_figures(self):
        for flags in [(), ("--timeline",)]:
            with self.subTest(flags=flags):
                self.record(CALLS, "bushy", flags=["--max-paths", "50", *flags])
                expected = {"left": 4096, "right": 4095, "sleeper": 1, "leaf": 1}
                self.assertEqual(self.flat_calls(), {"main": 1, "bushy": 1} | expected)
                self.assertGreater(self.rows["sleeper"]["cpu_total_ns"], 20 * MS)
                left, right = (self.rows[name]["cpu_total_ns"] for name in ["left", "right"])
                self.assertLess(right, left)
                self.assertLess(left, self.rows["bushy"]["cpu_total_ns"] - 20 * MS)
                self.assert_all_time_is_under("main")

    def test_longjmp_past_a_cap_loses_no_call(self):
        for depth in "123":
            with self.subTest(depth):
                self.record(CALLS, "jumps", flags=["--max-depth", depth])
                expected = {"toward_jump": 2000, "jumper": 2000, "after_jump": 1000}
                self.assertEqual(self.flat_calls(), {"main": 1, "jumps": 1} | expected)
                self.assertEqual(self.warnings["missing_end"], 4000)
                self.assertNotIn("open_scope", self.warnings)

    def test_wrappers_past_a_cap_stay_balanced(self):
        for depth in "1234":
            with self.subTest(depth):
                self.record(PROGRAMS / "wrappers", flags=["--max-depth", depth])
                self.assertFalse({"extra_end", "open_scope", "missing_end"} & set(self.warnings))
                self.assert_all_time_is_under("main")


class Patterns(InjectedCase):
    def test_an_excluded_function_gives_its_time_and_callees_to_its_caller(self):
        self.record(CALLS, "plain", flags=["--exclude", "sleeper|middle", "--exclude", "^in_"])
        expected = {
            "main": 1,
            "main/plain": 1,
            "main/plain/leaf": 31,
            "main/plain/library_entry": 1,
        }
        self.assertEqual((self.paths(), self.warnings), (expected, {}))
        self.assertGreater(self.rows["plain"]["self_cpu_ns"], 20 * MS)
        self.assert_all_time_is_under("main")

    def test_exclude_wins_over_include(self):
        self.record(CALLS, "plain", flags=["--include", "^m|leaf", "--exclude", "^main$"])
        self.assertEqual(self.paths(), {"middle": 3, "middle/leaf": 30, "leaf": 1})

    def test_a_namespace_does_not_pick_functions_by_their_parameters(self):
        self.record(PROGRAMS / "classes", flags=["--include", "shapes::"])
        expected = {"shapes::Box<int>::twice() const", "shapes::area(shapes::Point)"}
        self.assertEqual(set(self.calls), expected)
        self.record(PROGRAMS / "classes", flags=["--include", "point(shapes::Point)"])
        self.assertEqual(set(self.calls), {"takes_a_point(shapes::Point)"})

    def test_patterns_that_leave_nothing_are_named_as_the_cause(self):
        result = self.record(CALLS, "plain", flags=["--include", "no such name"])
        self.assertIn("--include and --exclude left none", result.stderr)
        self.assertIn("empty", self.scopetab("run", "--exclude", "", "true", status=2).stderr)


main()
