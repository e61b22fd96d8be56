"""Running programs against the test double of the driver and CUPTI."""

import os
import unittest

from harness import BUILD, PROGRAMS, Case

DOUBLE = BUILD / "double"


def device_times(report):
    return {row["name"]: row["self_device_ns"] for row in report["rows"] if row["self_device_ns"]}


@unittest.skipUnless((DOUBLE / "libcuda.so.1").exists(), "built without the CUDA toolkit")
class DoubleCase(Case):
    def environment(self, **settings):
        # ThreadSanitizer would sleep for a second at each exit that leaves the double's thread.
        sanitizer = os.environ.get("TSAN_OPTIONS", "") + " atexit_sleep_ms=0"
        settings = {"LD_LIBRARY_PATH": DOUBLE, "TSAN_OPTIONS": sanitizer, **settings}
        return {key: str(value) for key, value in settings.items()}

    def run_program(self, program, *arguments, flags=(), settings=None, **options):
        """Runs it under `scopetab run`, into out.sctab."""
        command = ["run", "-o", "out.sctab", *flags, "--", PROGRAMS / program, *arguments]
        return self.scopetab(*command, env=self.environment(**(settings or {})), **options)

    def view(self, name="ops", *options):
        return self.report("out.sctab", "--view", name, *options)
