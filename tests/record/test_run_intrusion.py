"""The library leaves the program's descriptors, address space and dlerror() alone."""

import os
import platform
import shutil
import sys
import unittest

from harness import BUILD, PROGRAMS, SANITIZE, main
from recording import RecordingCase

FRAGILE = PROGRAMS / "fragile"
STATIC = PROGRAMS / "fragile_static"

needs_plain_build = unittest.skipIf(SANITIZE, "a sanitizer has its own memory map and allocator")


class Descriptors(RecordingCase):
    def assert_data_is_whole(self):
        self.assertEqual((self.folder / "data").read_text(), "data\n")

    def test_a_failure_to_record_becomes_a_warning_of_the_profile(self):
        self.record("reuse-stderr", "no-files", "work", program=STATIC)
        self.assert_data_is_whole()
        self.assertEqual(self.warnings, {"process_lost": 1})

    def test_a_failure_to_save_is_told_only_on_the_inherited_stderr(self):
        env = {"SCOPETAB_OUTPUT": "gone/out.sctab"}
        (self.folder / "gone").mkdir()
        self.assertIn("recover", self.execute(STATIC, "work", "remove-folder", env=env).stderr)
        (self.folder / "gone").mkdir()
        self.execute(STATIC, "work", "remove-folder", "reuse-stderr", env=env)
        self.assert_data_is_whole()

    @needs_plain_build
    def test_a_library_that_is_loaded_late_does_not_take_a_data_file_for_stderr(self):
        script = (
            "import ctypes, os; os.close(2); data = open('data', 'w'); assert data.fileno() == 2;"
            f"print('data', file=data, flush=True); ctypes.CDLL('{BUILD}/libscopetab.so')"
        )
        self.execute(sys.executable, "-c", script, env={"SCOPETAB_OUTPUT": "no/such/out.sctab"})
        self.assert_data_is_whole()

    @needs_plain_build
    def test_a_preloaded_library_that_cannot_load_the_recorder_leaves_a_warning(self):
        for name in ("scopetab", "libscopetab-hooks.so"):
            shutil.copy(BUILD / name, self.folder)
        self.execute("./scopetab", "run", "-o", "out.sctab", FRAGILE, "reuse-stderr", "work")
        self.assert_data_is_whole()
        self.load()
        self.assertEqual(self.warnings, {"process_lost": 1})


@needs_plain_build
class AddressSpace(RecordingCase):
    def test_a_limit_that_is_set_while_recording_leaves_the_program_its_memory(self):
        for flags in ([], ["--memory"], ["--timeline"], ["--memory", "--timeline"]):
            with self.subTest(flags=flags):
                self.record("work", "limit-memory", program=FRAGILE, flags=flags)
                self.assertEqual(self.calls["work"], 400001)
                self.assertEqual(self.warnings, {})

    def test_a_shell_with_a_limit_runs_on(self):
        script = "ulimit -v 200000; numbers=$(seq 100000); echo ${#numbers}"
        result = self.record("-c", script, program="bash", flags=["--memory", "--timeline"])
        self.assertEqual(result.stdout, "588894\n")
        self.assertNotIn("process_lost", self.warnings)


GLIBC = tuple(int(part) for part in (platform.libc_ver()[1] or "0").split("."))


@needs_plain_build
@unittest.skipIf(GLIBC < (2, 34), "this C library's dlerror state cannot be set aside")
class LoaderErrors(RecordingCase):
    def test_the_first_instrumented_call_leaves_dlerror_alone(self):
        for action in ("pending-error", "held-error", "no-error"):
            for program, flags in ((FRAGILE, []), (STATIC, ["--exclude", "other"])):
                with self.subTest(action=action, program=os.path.basename(program)):
                    self.record(action, program=program, flags=flags)
                    self.assertEqual(sum(self.calls.values()), 1)


class Threads(RecordingCase):
    def test_threads_past_the_cap_take_over_the_trees_of_those_that_have_exited(self):
        self.record("threads", "threads", "threads", program=STATIC, flags=["--max-threads", "10"])
        self.assertEqual(self.calls, {"work": 120})
        # 10 keep a tree of their own, and the 40 that were alive at once need one each.
        trees = self.report("out.sctab", "--view", "threads", "--depth", "1")["rows"]
        self.assertLessEqual(len(trees), 50)
        self.assertEqual(self.warnings, {"thread_cap": 110})


if __name__ == "__main__":
    main()
