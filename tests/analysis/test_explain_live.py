"""Findings on real runs of a native program, each with one fault planted or none."""

import json
import os
import subprocess
import unittest

from harness import CAN_SAMPLE, PROGRAMS, SANITIZE, Case, main

needs_samples = unittest.skipIf(SANITIZE or not CAN_SAMPLE, "no samples, or a sanitizer blurs them")


class Live(Case):
    def findings(self, mode, *options):
        self.log = self.scopetab(
            "run", "-o", "run.sctab", *options, PROGRAMS / "faulty", mode
        ).stderr
        found = json.loads(self.scopetab("explain", "run.sctab", "--format=json").stdout)[
            "findings"
        ]
        self.first = found[0] if found else {}
        return [finding["code"] for finding in found]

    @needs_samples
    def test_a_busy_program_names_its_function_and_run_ends_with_that(self):
        self.assertEqual(self.findings("busy"), ["cpu_bound"])
        self.assertIn("crunch", self.first["message"])
        last = self.log.splitlines()[-1]
        self.assertEqual(last, f"Finding: {self.first['message']} [cpu_bound]")

    def test_other_formats_end_with_no_finding(self):
        log = self.scopetab("run", "--format=json", PROGRAMS / "faulty", "steady").stderr
        self.assertNotIn("Finding", log)

    @needs_samples
    def test_a_blocked_program_names_where(self):
        self.assertEqual(self.findings("asleep"), ["waiting"])
        self.assertIn("doze", self.first["message"])
        self.assertTrue(self.log.endswith("[waiting]\n"), self.log)
        self.assertEqual(self.findings("locked"), ["waiting"])

    @needs_samples
    def test_a_thread_that_has_ended_is_not_busy(self):
        self.assertEqual(self.findings("then_asleep"), ["waiting"])

    @needs_samples
    def test_brief_threads_that_queue_for_a_cpu_are_not_waiting(self):
        cpus = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cpus)})
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        for _ in range(8):
            rival = subprocess.Popen(["sh", "-c", "while :; do :; done"])
            self.addCleanup(rival.wait)
            self.addCleanup(rival.kill)
        found = self.findings("brief_threads")
        if "join" not in self.scopetab("report", "run.sctab", "--samples=wait").stdout:
            self.skipTest("this C library's symbols do not name pthread_join")
        self.assertEqual(found, ["cpu_bound"])

    @needs_samples
    def test_uneven_threads_and_even_ones(self):
        self.assertEqual(self.findings("uneven")[0], "imbalance")
        self.assertAlmostEqual(self.first["at_stake_ns"] / 1e6, 500 - 650 / 4, delta=100)
        self.assertEqual(self.findings("even"), ["cpu_bound"])

    def test_a_slow_step_with_and_without_a_timeline(self):
        for options in ([], ["--timeline"]):
            self.assertEqual(self.findings("hiccup", *options)[0], "slow_steps")
            self.assertGreater(self.first["at_stake_ns"], 0.8e9)
        self.assertRegex(self.first["evidence"], "Step 5 .* in load")

    @unittest.skipIf(SANITIZE, "a sanitizer replaces malloc")
    def test_a_leak_and_a_steady_run(self):
        for options in (["--memory"], ["--memory", "--timeline"]):
            self.assertEqual(self.findings("leak", *options)[0], "memory_growth")
            self.assertIn("1.00 MiB a step", self.first["message"])
            self.assertNotIn("memory_growth", self.findings("steady", *options))


if __name__ == "__main__":
    main()
