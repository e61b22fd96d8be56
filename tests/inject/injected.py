"""What the tests of unmodified programs share: a run, and its figures."""

import unittest

from harness import PROGRAMS, SANITIZE
from recording import RecordingCase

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


class InjectedCase(RecordingCase):
    def record(self, program, *words, **options):
        return super().record(*words, program=program, **options)

    def load(self, path="out.sctab"):
        """Also checks that the self times add up to the total."""
        super().load(path)
        self.assertEqual(
            sum(row.get("self_cpu_ns", 0) for row in self.rows.values()), self.totals["self_cpu_ns"]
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
