"""What the command-line tests share: paths, a scratch folder and ways to run scopetab."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SCOPETAB_TEST_BUILD", SOURCE / "build"))
SANITIZE = os.environ.get("SCOPETAB_TEST_SANITIZE", "")
SCOPETAB = BUILD / "scopetab"
PROGRAMS = BUILD / "programs"
SHARED = SOURCE.parent / "shared"

# CMake sets the variable in a build without libdw.
CAN_SAMPLE = not os.environ.get("SCOPETAB_NO_SAMPLE")
needs_sampling = unittest.skipUnless(CAN_SAMPLE, "this build has no libdw, so it cannot sample")
needs_shared = unittest.skipUnless(SHARED.is_dir(), "the folder ../shared is absent")


def by_name(report):
    return {row["name"]: row for row in report["rows"]}


def warning_counts(report):
    return {warning["code"]: warning["count"] for warning in report["warnings"]}


class Case(unittest.TestCase):
    """Each test runs its commands in a scratch folder of its own, self.folder."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def execute(self, *command, status=0, env=None, **options):
        """Runs a command, checks its exit status unless that is None, and returns the result."""
        options.setdefault("timeout", 300)
        result = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
            **options,
        )
        if status is not None:
            self.assertEqual(result.returncode, status, result.stderr)
        return result

    def scopetab(self, *arguments, **options):
        return self.execute(SCOPETAB, *arguments, **options)

    def report(self, *arguments):
        return json.loads(self.scopetab("report", "--format", "json", *arguments).stdout)

    def write_trace(self, events, name="trace.json"):
        path = self.folder / name
        path.write_text(json.dumps({"traceEvents": events}), encoding="utf-8")
        return path


def main():
    """Runs the calling file's tests. Exits 77, which CTest shows as skipped, if all skipped."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(77 if len(result.skipped) >= result.testsRun else 0)
