"""Running programs against the test double of the driver and CUPTI."""

import unittest

from harness import BUILD, PROGRAMS, Case

DOUBLE = BUILD / "double"


@unittest.skipUnless((DOUBLE / "libcuda.so.1").exists(), "built without the CUDA toolkit")
class DoubleCase(Case):
    def environment(self, **settings):
        return {key: str(value) for key, value in {"LD_LIBRARY_PATH": DOUBLE, **settings}.items()}

    def run_program(self, program, *arguments, flags=(), settings=None, **options):
        """Runs it under `scopetab run`, into out.sctab."""
        command = ["run", "-o", "out.sctab", *flags, "--", PROGRAMS / program, *arguments]
        return self.scopetab(*command, env=self.environment(**(settings or {})), **options)

    def view(self, name="ops", *options):
        return self.report("out.sctab", "--view", name, *options)
