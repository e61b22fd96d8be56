"""Counters on a real GPU, against a kernel whose work is known."""

import re

from harness import PROGRAMS, Case, by_name, warning_counts

ELEMENTS = 1 << 28


class Counters(Case):
    def collect(self, counters, *flags):
        refusal = re.search(r"counters +missing +device 0: (.*)", self.scopetab("doctor").stdout)
        if refusal:
            self.skipTest(refusal[1])
        command = ["run", "-o", "out.sctab", "--counters", counters, "--counter-kernels", "saxpy"]
        result = self.scopetab(*command, *flags, "--", PROGRAMS / "gpu_counters")
        self.assertEqual(result.stdout, "6\n", "replay changed the program's result")
        return self.report("out.sctab")

    def test_flops_and_bytes_over_several_passes(self):
        report = self.collect("roofline")
        self.assertEqual([code for code in warning_counts(report) if "counters" in code], [])
        kernels = by_name(self.report("out.sctab", "--view", "kernels"))
        kernel = kernels["saxpy(float, float const*, float*)"]
        for row in by_name(report)["update"], kernel:
            self.assertEqual((row["counted_launches"], row["flops"]), (3, 3 * 2 * ELEMENTS))
            self.assertAlmostEqual(row["dram__bytes.sum"] / (3 * 12 * ELEMENTS), 1, delta=0.1)
            self.assertAlmostEqual(row["flops_per_byte"], 2 / 12, delta=0.02)
            self.assertTrue(5e10 < row["bytes_per_second"] < 3e13, row["bytes_per_second"])
        self.assertEqual(kernel["calls"], 3, "a replayed kernel is timed once")

    def test_a_launch_limit_and_a_percentage(self):
        row = by_name(self.collect("flops,occupancy", "--counter-launches", "2"))["update"]
        self.assertEqual((row["counted_launches"], row["flops"]), (2, 2 * 2 * ELEMENTS))
        self.assertTrue(20 < row["sm__warps_active.avg.pct_of_peak_sustained_active"] <= 100)
