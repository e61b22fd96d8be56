"""The footer says what recording cost, and a report says when the timeline filled."""

import re
import shlex
import unittest

from harness import PROGRAMS, SANITIZE, main
from recording import RecordingCase

STATIC = PROGRAMS / "fragile_static"


@unittest.skipIf(SANITIZE, "a sanitizer's own work is most of each hook")
class Cost(RecordingCase):
    def cost_note(self, action, *flags):
        """The share and the kinds of hook that the footer gives, and the whole text."""
        text = self.record(action, program=STATIC, flags=flags).stderr
        found = re.search(r"Recording took about \S+, (\d+)% of all Self CPU \((.*)\)", text)
        self.assertTrue(found, text)
        return int(found[1]), found[2], text

    def test_the_suggested_exclusion_leaves_out_the_tiny_function(self):
        share, kinds, text = self.cost_note("tiny-calls")
        self.assertEqual(kinds, "function hooks 100%")
        self.assertGreater(share, 0)
        flags = shlex.split(re.search(r"`run (--exclude .*)`", text)[1])
        self.assertEqual(flags, ["--exclude", "^work$"])
        _, kinds, text = self.cost_note("tiny-calls", *flags)
        self.assertEqual(self.calls, {"tiny_calls": 1})
        self.assertEqual(kinds, "hooks of excluded functions 100%")
        self.assertIn("-finstrument-functions-exclude-function-list", text)

    def test_the_hooks_of_malloc_are_counted(self):
        self.assertEqual(self.cost_note("allocations", "--memory")[1], "--memory 100%")

    def test_a_run_with_few_calls_has_no_such_note(self):
        self.assertNotIn("Recording took", self.record("work", program=STATIC).stderr)


class FullTimeline(RecordingCase):
    def setUp(self):
        super().setUp()
        flags = ["--timeline", "--max-timeline", "64K"]
        result = self.record("tiny-calls", program=STATIC, flags=flags)
        self.assertRegex(result.stderr, r"end early, \d+ ms into the recording")
        refusal = self.scopetab("report", "--from", "1000s", "out.sctab", status=1).stderr
        number, unit = re.search(r"the timeline was full at ([\d.]+)(\w+)", refusal).groups()
        self.full_ns = int(float(number) * {"us": 1e3, "ms": 1e6, "s": 1e9}[unit])

    def window(self, end_ns):
        report = self.report("--to", f"{end_ns}ns", "out.sctab")
        return {row["name"] for row in report["rows"]}, report["warnings"][0]["message"]

    def test_a_window_before_the_end_is_whole_and_one_across_it_says_that_it_is_not(self):
        names, warning = self.window(self.full_ns - 2000)
        self.assertEqual(names, {"tiny_calls", "work"})  # the outer one ended long after
        self.assertIn("only after the chosen", warning)
        self.assertIn("lack their later calls", self.window(self.full_ns * 2)[1])

    def test_steps_are_refused_with_the_reason(self):
        result = self.scopetab("report", "--steps", "5", "out.sctab", status=1)
        self.assertIn("the timeline was full", result.stderr)


if __name__ == "__main__":
    main()
