"""What the tests of sampling share."""

import os
from pathlib import Path

from harness import PROGRAMS, SCOPETAB, by_name, warning_counts
from recording import RecordingCase

SOURCES = Path(__file__).resolve().parent / "programs"
SHARES = PROGRAMS / "sampled_shares"
HAZARDS = PROGRAMS / "sampled_hazards"
MS = 1_000_000

os.environ.pop("SCOPETAB_NO_SAMPLE", None)  # so that a build without libdw gives its warning


def line_of(source, text):
    lines = (SOURCES / source).read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class SampledCase(RecordingCase):
    def sample(self, *command, flags=(), **options):
        """Runs a command under `run`, and loads its CPU samples."""
        result = self.scopetab("run", "-o", "out.sctab", *flags, "--", *command, **options)
        self.load_samples("cpu")
        self.assert_nothing_left()
        return result

    def load_samples(self, kind, path="out.sctab"):
        report = self.report(path, "--samples", kind)
        self.kind, self.path = kind, path
        self.rows, self.totals = by_name(report), report["totals"]
        self.warnings = warning_counts(report)

    def total_ms(self, name):
        return self.rows[name]["cpu_total_ns"] / MS

    def stacks(self):
        """Milliseconds for each stack, a tuple of names from the outermost."""
        found, stack = {}, []
        for row in self.report(self.path, "--samples", self.kind, "--view", "tree")["rows"]:
            stack[row["depth"] :] = [row["name"]]
            if row["self_cpu_ns"]:
                found[tuple(stack)] = row["self_cpu_ns"] / MS
        return found

    def assert_called(self, *names):
        """Some stack has these frames, one directly below the other."""
        stacks = self.stacks()
        pieces = {stack[i : i + len(names)] for stack in stacks for i in range(len(stack))}
        self.assertIn(names, pieces, list(stacks)[:5])

    def assert_times(self, expected_ms):
        """Each within 3 points of their sum. On a busy machine a thread misses ticks, and a
        function's two ends are then off by as many periods, so the margin grows with the gaps."""
        gap_ms = self.totals["self_cpu_ns"] / MS / self.totals["samples"]
        margin_ms = 0.03 * sum(expected_ms.values()) + (gap_ms if gap_ms < 4.2 else 8 * gap_ms)
        for name, ms in expected_ms.items():
            self.assertAlmostEqual(self.total_ms(name), ms, delta=margin_ms, msg=name)

    def assert_whole(self):
        self.assertLessEqual(self.warnings.get("stack_cut", 0), 1 + self.totals["samples"] // 100)

    def require(self, topic):
        """Skips the test unless `doctor` finds "waits" or "perf" to work here."""
        lines = self.execute(SCOPETAB, "doctor").stdout.splitlines()
        line = next(line for line in lines if line.startswith(topic))
        if line.split()[1] != "ok":
            self.skipTest(line)

    def build_static(self):
        compiler = os.environ.get("SCOPETAB_TEST_CC", "cc")
        flags = ["-static", "-O1", "-D_GNU_SOURCE", f"-I{SOURCES.parent}", "-pthread"]
        source = SOURCES / "shares.c"
        if self.execute(compiler, *flags, "-o", "static", source, "-ldl", status=None).returncode:
            self.skipTest("cannot link a static program")
        return self.folder / "static"
