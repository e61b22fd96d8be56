"""Counters on a real GPU, against a kernel whose work is known."""

from harness import PROGRAMS, by_name
from on_gpu import GpuCase

ELEMENTS = 1 << 28
FMA = "smsp__sass_thread_inst_executed_op_{}fma_pred_on.sum"


class Counters(GpuCase):
    def collect(self, counters, *flags):
        self.require_counters()
        command = ["run", "-o", "out.sctab", "--counters", counters, "--counter-kernels", "saxpy"]
        result = self.scopetab(*command, *flags, "--", PROGRAMS / "gpu_counters")
        self.assertEqual(result.stdout, "6\n", "replay changed the program's result")

    def check_flops(self, row, launches):
        self.assertEqual(row["counted_launches"], launches)
        self.assertEqual(row[FMA.format("f")], launches * ELEMENTS)
        # The compiler may load a constant with a half-precision instruction.
        self.assertEqual(row["flops"], 2 * (launches * ELEMENTS + row[FMA.format("h")]))

    def test_flops_and_bytes_over_several_passes(self):
        self.collect("roofline")
        kernel = by_name(self.view("kernels"))["saxpy(float, float const*, float*)"]
        for row in by_name(self.view())["update"], kernel:
            self.check_flops(row, 3)
            self.assertAlmostEqual(row["dram__bytes.sum"] / (3 * 12 * ELEMENTS), 1, delta=0.1)
            self.assertAlmostEqual(
                row["flops_per_byte"], row["flops"] / (3 * 12 * ELEMENTS), delta=0.04
            )
            self.assertTrue(5e10 < row["bytes_per_second"] < 3e13, row["bytes_per_second"])
        self.assertEqual(kernel["calls"], 3, "a replayed kernel is timed once")
        self.assertAlmostEqual(kernel["self_device_ns"], kernel["gpu__time_duration.sum"], delta=3)
        self.assertEqual(kernel.get("tensor_flops", 0), 0)

    def test_a_launch_limit_and_a_percentage(self):
        self.collect("flops,occupancy", "--counter-launches", "2")
        row = by_name(self.view(allowed=["counters_limit"]))["update"]
        self.check_flops(row, 2)
        self.assertTrue(20 < row["sm__warps_active.avg.pct_of_peak_sustained_active"] <= 100)
