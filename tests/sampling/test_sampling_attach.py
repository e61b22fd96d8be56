"""Processes with no preloaded sampler, which perf events serve: static ones, and --pid."""

import sys

from harness import SCOPETAB, main, needs_sampling
from sampled import HAZARDS, SHARES, SampledCase

SPINNING = """
def spin():
    print("ready", flush=True)
    while True:
        pass
spin()
"""


@needs_sampling
class Attach(SampledCase):
    def test_a_static_program_by_itself_and_from_a_script(self):
        self.require("perf")
        program = self.build_static()
        self.sample(program, "threads", 400)
        for name, ms in {"half": 200, "third": 120, "fifth": 80}.items():
            self.assertAlmostEqual(self.total_ms(name), ms, delta=40)
        self.assert_called("worker", "outer", "third")
        self.assert_whole()
        self.sample("sh", "-c", f"{program} shares 800; true")
        self.assert_called("main", "shares", "outer", "fifth")

    def test_a_child_with_timers_is_not_counted_twice(self):
        self.require("perf")
        self.sample("env", "-i", "/bin/sh", "-c", f"{SHARES} shares 600")
        self.assert_called("shares", "outer", "fifth")
        self.assertAlmostEqual(self.totals["self_cpu_ns"] / 1e6, 620, delta=60)

    def test_a_refusal_names_the_setting_and_the_rest_goes_on(self):
        command = [HAZARDS, "without_perf", SCOPETAB, "run"]
        result = self.execute(*command, "-q", "--", self.build_static(), "shares", 300)
        self.assertEqual(result.stderr.count("warning"), 1)
        self.assertIn("perf_event_paranoid", result.stderr)
        target = self.start("sleep", 60)
        result = self.execute(*command, "--pid", target.pid, status=1)
        self.assertIn("perf_event_paranoid", result.stderr)

    def attach(self, *command):
        self.require("perf")
        target = self.start(*command)
        self.assertEqual(target.stdout.readline(), "ready\n")
        self.scopetab("run", "-o", "out.sctab", "--pid", target.pid, "--duration", "800ms")
        self.assertIsNone(target.poll())
        self.load_samples("cpu")
        self.assert_nothing_left()

    def test_a_running_process_for_a_while(self):
        self.attach(SHARES, "forever", 300)
        self.assert_called("main", "forever", "shares", "half")
        self.assertLess(self.totals["self_cpu_ns"], self.totals["wall_ns"] * 1.05)

    def test_a_running_python(self):
        if not (3, 10) <= sys.version_info[:2] <= (3, 14):
            self.skipTest("this Python's frames cannot be read")
        self.attach(sys.executable, "-S", "-c", SPINNING)
        self.load_samples("wait")
        if "waits_not_sampled" in self.warnings:
            self.skipTest("another process's memory cannot be read here")
        self.load_samples("cpu")
        self.assert_called("<module>", "spin")

    def test_a_process_that_is_not_there(self):
        self.require("perf")
        result = self.scopetab("run", "--pid", 2**31 - 1, status=1)
        self.assertIn("there is no process", " ".join(result.stderr.split()))
        self.assert_nothing_left()


main()
