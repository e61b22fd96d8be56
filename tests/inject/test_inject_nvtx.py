"""NVTX ranges become scopes, in C and in Python."""

import importlib.util
import sys
import unittest

from harness import BUILD, PROGRAMS, main
from injected import MS, InjectedCase, needs_plain_build

RANGES = PROGRAMS / "ranges"
NESTED = {"outer": 1, "inner 0": 2, "inner 1": 2, "mark": 4}


@unittest.skipUnless(RANGES.exists(), "NVTX's headers are absent")
class FromC(InjectedCase):
    def test_ranges_nest_and_push_and_pop_give_the_level(self):
        self.assertEqual(self.record(RANGES, "nested").stdout, "0" + " 1 1" * 4 + " 0\n")
        self.assertEqual((self.calls, self.warnings), (NESTED, {}))
        self.assertEqual(self.paths()["outer/inner 1/mark"], 2)
        self.assertGreater(self.rows["inner 0"]["self_cpu_ns"], 20 * MS)
        self.assert_all_time_is_under("outer")

    def test_an_extra_pop_is_an_error_and_a_missing_one_is_flagged(self):
        self.assertEqual(self.record(RANGES, "unbalanced").stdout, "-1\n")
        self.assertEqual(self.calls, {"never popped": 1})
        self.assertEqual(self.warnings, {"extra_end": 1, "open_scope": 1})

    def test_narrow_wide_and_registered_messages_share_a_row(self):
        self.record(RANGES, "spellings")
        plain = {"café 🚀": 4, "[unnamed]": 1, "x" * 999: 1, "wide": 1, "mark": 2}
        in_domain = {"dé:café 🚀": 4, "dé:": 1, "dé:" + "x" * 999: 1, "dé:mark": 1}
        self.assertEqual((self.calls, self.warnings), (plain | in_domain, {}))

    def test_each_domain_has_its_own_stack(self):
        for flags in [(), ("--timeline",)]:
            with self.subTest(flags=flags):
                self.assertEqual(self.record(RANGES, "overlapping", flags=flags).stdout, "0 " * 8)
                self.assertEqual((self.calls, self.warnings), ({"compute": 2, "io:read": 2}, {}))
                read, compute = self.rows["io:read"], self.rows["compute"]
                self.assertGreater(read["self_cpu_ns"], 60 * MS)
                self.assertGreater(compute["cpu_total_ns"] - compute["self_cpu_ns"], 20 * MS)
                self.assertLessEqual(self.totals["self_cpu_ns"], self.totals["wall_ns"])
        rows = self.report("out.sctab", "--columns", "stats", "--filter", "read")["rows"]
        self.assertGreater(rows[0]["min_ns"], 30 * MS)
        window = self.report("out.sctab", "--from", "0ms", "--filter", "read")["rows"]
        self.assertEqual(window[0]["calls"], 2)

    def test_start_and_end_are_async_spans(self):
        self.record(RANGES, "spans")
        self.assertEqual(self.calls, {"request": 2, "io:many": 70000})
        self.assertEqual(self.warnings, {"nvtx_unknown_id": 1, "open_async": 1})
        self.assertGreater(self.rows["request"]["cpu_total_ns"], 20 * MS)
        self.assertEqual(self.totals["self_cpu_ns"], 0)

    def test_a_thread_is_named_by_itself_or_by_another(self):
        self.record(RANGES, "names")
        labels = " ".join(row["name"] for row in self.subtotals("threads"))
        for name in ["by itself", "by another", "as resource"]:
            self.assertIn(name, labels)

    def test_what_emit_nvtx_appends_splits_no_row_and_uses_no_path(self):
        self.record(RANGES, "operators", flags=["--max-paths", "2"])
        self.assertEqual(self.calls, {"aten::mm": 500, "load, sizes unknown": 100})

    def test_a_linked_program_has_one_recorder_and_one_tree(self):
        for program in ["ranges_linked", "ranges_static"]:
            with self.subTest(program):
                self.record(PROGRAMS / program, "mixed")
                self.assertEqual(
                    list(self.paths()), ["linked", "linked/range", "linked/range/pair"]
                )
                self.assertEqual(len(self.subtotals("processes")), 1)

    def test_ranges_outlive_the_instrumented_functions_that_push_them(self):
        self.record(PROGRAMS / "ranges_instrumented", "nested")
        self.assertEqual(self.warnings, {})
        self.assertEqual({name: self.calls[name] for name in NESTED}, NESTED)
        self.assertEqual(self.calls["nvtxRangePop"], 5)
        self.assertEqual(self.paths()["main/nested/outer/inner 0/nap"], 2)
        self.assert_all_time_is_under("main")

    def test_the_library_can_be_named_to_nvtx_without_run(self):
        library = str(BUILD / "libscopetab.so")
        env = {"NVTX_INJECTION64_PATH": library, "SCOPETAB_OUTPUT": "out.sctab"}
        self.execute(RANGES, "nested", env=env)
        self.load()
        self.assertEqual(self.calls, NESTED)

    def test_another_tool_keeps_nvtx(self):
        result = self.record(RANGES, "nested", env={"NVTX_INJECTION64_PATH": "/absent/tool.so"})
        self.assertIn("/absent/tool.so, so NVTX ranges are not recorded", result.stderr)
        self.assertEqual(self.calls, {})


SCRIPT = """
import nvtx

@nvtx.annotate("step")
def step():
    with nvtx.annotate("load", domain="data"):
        nvtx.mark("tick")

span = nvtx.start_range("epoch")
for _ in range(3):
    step()
nvtx.end_range(span)
"""


@needs_plain_build
@unittest.skipUnless(importlib.util.find_spec("nvtx"), "Python's nvtx package is absent")
class FromPython(InjectedCase):
    def test_decorators_contexts_marks_and_spans(self):
        self.record(sys.executable, "-c", SCRIPT)
        expected = {"step": 3, "step/data:load": 3, "step/data:load/tick": 3, "epoch": 1}
        self.assertEqual((self.paths(), self.warnings), (expected, {}))


main()
