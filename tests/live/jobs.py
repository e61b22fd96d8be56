"""Running tests/live/service.c as a job that a test gives orders to."""

import os
import subprocess

from harness import PROGRAMS, SANITIZE, SCOPETAB
from recording import RecordingCase

SERVICE = PROGRAMS / "service"


class Job:
    def __init__(self, process):
        self.process = process
        self.run_pid = process.pid
        self.pid = self.order("hello")

    def order(self, line):
        """Returns, once it has been carried out, the id of the process that answered."""
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()
        return int(self.process.stdout.readline())

    def end(self):
        """Returns the number of requests that it served, and its standard error."""
        output, errors = self.process.communicate("", timeout=120)
        return int(output), errors


class JobCase(RecordingCase):
    def job(self, *flags, env=None, under_run=True):
        prefix = [SCOPETAB, "run", *flags, "--"] if under_run else []
        env = {**os.environ, **(env or {})}
        return Job(self.start(*prefix, SERVICE, stdin=subprocess.PIPE, env=env))

    def require_samples(self):
        is_off = SANITIZE or os.environ.get("SCOPETAB_NO_SAMPLE") == "1"
        if is_off or "sampling_unavailable" in self.scopetab("run", SERVICE, input="").stderr:
            self.skipTest("this build, or this machine, takes no samples")

    def snapshot(self, pid, **options):
        self.scopetab("snapshot", pid, "-o", "now.sctab", **options)
        self.load("now.sctab")
        return self.calls
