"""What the tests of unmodified programs share: a run, and its figures."""

import os
import unittest

from harness import PROGRAMS, SANITIZE, Case, by_name, warning_counts

CALLS = PROGRAMS / "calls"
MS = 1_000_000

# The calls of `calls plain`, counted from its source.
PLAIN = {
    "main": 1,
    "plain": 1,
    "middle": 3,
    "sleeper": 1,
    "leaf": 31,
    "library_entry": 1,
    "in_shared": 1,
}

needs_plain_build = unittest.skipIf(SANITIZE, "a sanitized library cannot go into other programs")


class InjectedCase(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "spool").mkdir()
        self.addCleanup(os.environ.pop, "SCOPETAB_SPOOL_DIR")
        os.environ["SCOPETAB_SPOOL_DIR"] = str(self.folder / "spool")

    def record(self, *command, flags=(), **options):
        result = self.scopetab("run", "-o", "out.sctab", *flags, "--", *command, **options)
        self.load()
        return result

    def load(self, path="out.sctab"):
        """Reads a profile's rows, and checks that its self times add up to its total."""
        report = self.report(path)
        self.rows = by_name(report)
        self.calls = {name: row["calls"] for name, row in self.rows.items()}
        self.warnings = warning_counts(report)
        self.totals = report["totals"]
        self.assertEqual(
            sum(row.get("self_cpu_ns", 0) for row in report["rows"]), self.totals["self_cpu_ns"]
        )

    def paths(self, *options, path="out.sctab"):
        """The tree's calls, by paths such as "main/plain"."""
        found, stack = {}, []
        for row in self.report(path, "--view", "tree", *options)["rows"]:
            stack[row["depth"] :] = [row["name"]]
            found["/".join(stack)] = row["calls"]
        return found

    def subtotals(self, view, path="out.sctab"):
        return self.report(path, "--view", view, "--depth", "1")["rows"]

    def assert_all_time_is_under(self, name):
        # Each figure is converted from ticks by itself, and so rounded.
        self.assertAlmostEqual(
            self.rows[name]["cpu_total_ns"], self.totals["self_cpu_ns"], delta=5000
        )
