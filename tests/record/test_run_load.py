"""Hostile loads: memory stays bounded and counts stay exact."""

import unittest

from harness import SANITIZE, main
from recording import SCENARIO, RecordingCase

MB = 1 << 20


class Load(RecordingCase):
    def test_ten_thousand_short_threads(self):
        spool_bytes = int(self.record("threads").stdout)
        self.assertEqual(self.calls, {"thread": 10000, "work": 30000})
        self.assertEqual(list(self.warnings), ["thread_cap"])
        self.assertLess(spool_bytes, 8 * MB)

    def test_recursion_a_hundred_thousand_deep(self):
        for style in ["blocks", "pairs"]:
            spool_bytes = int(self.record("deep", style).stdout)
            self.assertEqual(self.calls, {"level": 1024, "[overflow]": 100000 - 1024, "after": 1})
            self.assertEqual(self.warnings, {"depth_cap": 1})
            self.assertLess(spool_bytes, MB)

    def test_a_raised_depth_cap_keeps_every_level(self):
        self.record("deep", "blocks", flags=["--max-depth", "100000"])
        self.assertEqual((self.calls, self.warnings), ({"level": 100000, "after": 1}, {}))

    def test_a_million_distinct_names(self):
        spool_bytes = int(self.record("names").stdout)
        self.assertEqual(len(self.calls), 65536 + 1)
        self.assertEqual(self.calls["[overflow]"], 1000000 - 65536)
        self.assertEqual(self.warnings, {"name_cap": 1000000 - 65536})
        self.assertLess(spool_bytes, 32 * MB)

    def test_scopes_in_a_signal_handler_are_recorded_or_counted(self):
        for flags in [(), ("--timeline", "--max-timeline", "4M")]:
            calls, handled = map(int, self.record("signal-scopes", flags=flags).stdout.split())
            self.assertEqual(self.calls["work"], calls)
            self.assertEqual(self.calls["handler"] + self.warnings.get("reentered", 0), handled)
            self.assertLessEqual(set(self.warnings), {"reentered", "timeline_cap"})

    @unittest.skipIf("thread" in SANITIZE, "ThreadSanitizer delivers no signal inside the recorder")
    def test_recording_survives_handlers_that_jump_out_of_it(self):
        self.record("signal-jumps")
        self.assertEqual((self.calls["outer"], self.calls["after"]), (1, 1000))

    def test_snapshots_add_up_and_disturb_no_count(self):
        calls = int(self.record("snapshots").stdout)
        self.assertEqual((self.calls, self.warnings), ({"outer": calls, "inner": 10 * calls}, {}))
        self.assertEqual(self.rows["outer"]["cpu_mem_bytes"], 80 * calls)

    def test_sessions_may_change_under_busy_threads(self):
        self.assertGreater(int(self.execute(SCENARIO, "snapshots", "changes").stdout), 0)


if __name__ == "__main__":
    main()
