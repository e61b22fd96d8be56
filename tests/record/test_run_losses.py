"""No process vanishes: it is recorded where that is possible, and otherwise counted."""

import os
import unittest

from harness import PROGRAMS, SANITIZE, main
from recording import RecordingCase

STATIC = PROGRAMS / "fragile_static"

needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can become another user")


class Losses(RecordingCase):
    def assert_lost(self, *actions):
        result = self.record(*actions, program=STATIC, flags=["--strict"], status=1)
        self.assertEqual(self.warnings, {"process_lost": 1})
        self.assertRegex(result.stderr, r"could not record at all.*first: fragile_static: \w")

    def test_a_process_that_may_not_write_files_is_counted(self):
        self.assert_lost("no-files", "work", "work", "threads")

    @unittest.skipIf(SANITIZE, "a sanitizer needs descriptors of its own")
    def test_a_process_with_no_descriptor_left_is_counted(self):
        self.assert_lost("no-descriptors", "work")

    def test_a_child_that_had_nothing_to_record_is_not_counted(self):
        self.record("work", "no-files", "fork", program=STATIC, flags=["--strict"])
        self.assertEqual((self.calls, self.warnings), ({"work": 1}, {}))


@needs_root
@unittest.skipIf(SANITIZE, "a sanitizer cannot look at its process after setuid or chroot")
class OtherUsers(RecordingCase):
    assert_lost = Losses.assert_lost

    def test_a_process_that_becomes_another_user_is_recorded(self):
        self.folder.chmod(0o755)
        for actions in (["setuid"], ["setuid", "fork"], ["fork", "setuid"]):
            with self.subTest(actions=actions):
                self.record(*actions, "work-much", program=STATIC, flags=["--timeline"])
                self.assertEqual(sum(self.calls.values()), 400000)
                self.assertNotIn("process_lost", self.warnings)

    def test_a_spool_goes_on_growing_after_setuid(self):
        self.record("work", "setuid", "work-much", program=STATIC, flags=["--timeline", "--strict"])
        self.assertEqual(self.calls, {"work": 400001})

    def test_without_run_a_child_that_becomes_another_user_is_recorded(self):
        self.execute(STATIC, "fork", "setuid", "work", env={"SCOPETAB_OUTPUT": "out.sctab"})
        self.load()
        self.assertEqual(sum(self.calls.values()), 1)

    def test_a_user_who_cannot_reach_the_folder_is_counted(self):
        self.assert_lost("setuid", "work")  # only root may enter the test's folder

    def test_a_process_that_changes_its_root_is_counted(self):
        self.assert_lost("chroot", "work")


if __name__ == "__main__":
    main()
