"""What the tests of `scopetab run` share."""

import os
import signal
import subprocess
from unittest import mock

from harness import PROGRAMS, Case, by_name, warning_counts

SCENARIO = PROGRAMS / "scenario"


class RecordingCase(Case):
    """Spools go to self.spools, so a test sees what is left there."""

    def setUp(self):
        super().setUp()
        self.spools = self.folder / "spools"
        self.spools.mkdir()
        self.enterContext(mock.patch.dict(os.environ, SCOPETAB_SPOOL_DIR=str(self.spools)))

    def enterContext(self, manager):  # unittest has this only from Python 3.11
        value = manager.__enter__()
        self.addCleanup(manager.__exit__, None, None, None)
        return value

    def record(self, *words, program=SCENARIO, flags=(), **options):
        """Runs a scenario under `run`, and reads the profile into self.rows and self.warnings."""
        result = self.scopetab("run", "-o", "out.sctab", *flags, "--", program, *words, **options)
        self.load()
        self.assert_nothing_left()
        return result

    def load(self, path="out.sctab"):
        report = self.report(path)
        if "samples" in report["totals"]:  # there are no scopes, and a tick happened to land
            report["rows"] = []
            report["totals"]["self_cpu_ns"] = 0
            report["warnings"] = [w for w in report["warnings"] if w["code"] != "stack_cut"]
        self.rows = by_name(report)
        self.calls = {name: row["calls"] for name, row in self.rows.items()}
        self.warnings = warning_counts(report)
        self.totals = report["totals"]

    def assert_nothing_left(self):
        self.assertEqual(list(self.spools.iterdir()), [])

    def start(self, *command, **options):
        """Starts a command in a process group of its own, which is killed at the test's end."""
        process = self.enterContext(
            subprocess.Popen(
                [str(word) for word in command],
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **options,
            )
        )
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process
