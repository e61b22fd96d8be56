"""A program that was linked statically with the first release is still recorded today.

Its library is built from the project's history. Today's figures for its spool must be those that
the release itself finds, which the program saves with sctab_save."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import SOURCE, by_name, main
from recording import RecordingCase

RELEASE = "dfcf6d9"
CC = os.environ.get("CC", "cc")
# To save time, only what records and saves is built. The program never reaches the rest.
SOURCES = "base/* model/* record/* session/* inject/* cuda/cuda cuda/absent/*"


def release_unpack(folder, *parts):
    command = ["git", "-C", SOURCE, "archive", RELEASE, *parts]
    archive = shutil.which("git") and subprocess.run(command, capture_output=True, check=False)
    if not archive or archive.returncode:
        raise unittest.SkipTest(f"the first release, {RELEASE}, is not in this copy's history")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)


class OldProgram(RecordingCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        folder = Path(scratch.name)
        release_unpack(folder, "src", "include")
        sources = [c for part in SOURCES.split() for c in folder.glob(f"src/{part}.c")]
        own = SOURCE / "tests/release/old_program.c"
        flags = ["-w", "-Iinclude", "-Isrc", "-D_GNU_SOURCE", '-DSCOPETAB_VERSION="1.0.0"']
        for command in (
            [CC, *flags, "-finstrument-functions", "-c", own],
            [CC, *flags, "old_program.o", *sources, "-pthread", "-ldl", "-lm", "-o", "old"]
            + ["-no-pie", "-Wl,--unresolved-symbols=ignore-in-object-files"],
        ):
            subprocess.run(command, cwd=folder, check=True)
        cls.program = folder / "old"

    def assert_calls(self):
        expected = {"outer": 1, "inner": 300, "step": 3, "pair": 1, "worker": 1}
        self.assertEqual(self.rows["step"]["self_device_ns"], 3000)
        self.assertEqual({name: self.calls.get(name) for name in expected}, expected)

    def test_run_gives_the_figures_that_the_release_gives(self):
        self.record("own.sctab", program=self.program, flags=["--timeline"])
        self.assert_calls()
        self.assertEqual(self.warnings["extra_end"], 1)
        for view in ("ops", "steps", "gpu", "threads"):
            today, own = (self.report("--view", view, f"{name}.sctab") for name in ("out", "own"))
            self.assertTrue(own["rows"], view)
            self.assertEqual(today["rows"], own["rows"], view)

    def test_the_preloaded_libraries_find_its_hooks(self):
        self.record(program=self.program, flags=["--memory"])
        self.assert_calls()
        threads = self.report("--view", "threads", "--depth", "1", "out.sctab")["rows"]
        self.assertEqual(len(threads), 2)  # a second copy of the library would add a third
        self.assertEqual(self.rows["heap"]["cpu_mem_bytes"], 12345)

    def test_recover_reads_what_a_crash_has_left(self):
        self.execute(self.program, "crash", env={"SCOPETAB_OUTPUT": "out.sctab"}, status=-9)
        self.scopetab("recover", next(self.spools.iterdir()))
        self.load()
        self.assert_calls()
        self.assertEqual(by_name(self.report("out.sctab"))["dying"]["calls"], 1)
        self.assertIn("open_scope", self.warnings)


if __name__ == "__main__":
    main()
