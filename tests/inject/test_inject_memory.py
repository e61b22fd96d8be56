"""--memory puts the malloc family into the memory columns, to the byte."""

import sys

from harness import PROGRAMS, main
from injected import InjectedCase, needs_plain_build

ALIGNED = 128 + 200 + 30 + 4000 + 4096
MANY = 2 * sum(i % 400 + 1 for i in range(20000))


@needs_plain_build
class Memory(InjectedCase):
    def net(self, name):
        return self.rows[name].get("self_cpu_mem_bytes", 0)

    def test_each_call_counts_the_size_that_was_asked_for(self):
        result = self.record(PROGRAMS / "heap", flags=["--memory"])
        expected = {
            "with_malloc": 1001,
            "with_calloc": 33,
            "with_realloc": (3 << 20) - 1001,
            "with_reallocarray": 126 - 33,
            "with_alignment": ALIGNED,
            "with_strdup": 8,
            "with_refusal": 0,
            "with_a_peak": 0,
            "frees_early_block": 0,
            "frees_inherited": 0,
            "frees_elsewhere": -((3 << 20) + 126 + ALIGNED + 8),
            "fills": MANY,
            "empties": -MANY,
        }
        self.assertEqual({name: self.net(name) for name in expected}, expected)
        peak = self.rows["with_a_peak"]
        self.assertEqual((peak["cpu_allocated_bytes"], peak["cpu_peak_bytes"]), (5000, 500))
        self.assertEqual(self.warnings, {})
        self.assertIn("Self CPU Mem", result.stderr)

    def test_new_and_delete_count(self):
        self.record(PROGRAMS / "classes", flags=["--memory"])
        self.assertEqual((self.net("with_new()"), self.net("with_delete()")), (5000, -5000))

    def test_our_own_allocations_and_blocks_from_before_a_reset_do_not_count(self):
        self.record(PROGRAMS / "heap_linked", flags=["--memory"])
        self.assertEqual((self.totals["cpu_mem_bytes"], self.totals["cpu_peak_bytes"]), (0, 100))
        self.assertEqual((self.rows["outer"]["cpu_allocated_bytes"], self.warnings), (100, {}))

    def test_a_program_without_scopes_gets_its_peak(self):
        script = "b = bytearray(50_000_000); del b"
        result = self.record(sys.executable, "-c", script, flags=["--memory", "--no-sample"])
        self.assertTrue(50_000_000 < self.totals["cpu_peak_bytes"] < 70_000_000, self.totals)
        self.assertNotIn("recorded nothing", result.stderr)

    def test_nothing_is_tracked_unless_asked(self):
        self.record(PROGRAMS / "heap")
        self.assertNotIn("cpu_peak_bytes", self.totals)


main()
