"""A PyTorch script on a real GPU, under scopetab and under torch.profiler."""

import json
import statistics
import subprocess
import sys
import unittest
from pathlib import Path

from harness import SCOPETAB, by_name, warning_counts
from on_gpu import GpuCase

WORK = Path(__file__).with_name("torch_work.py")


def under_scopetab(*flags):
    return (SCOPETAB, "run", "-o", "out.sctab", *flags, "--")


def has_torch():
    probe = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    command = [sys.executable, "-c", probe]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@unittest.skipUnless(has_torch(), "this Python has no PyTorch with CUDA")
class Torch(GpuCase):
    def work(self, *arguments, under=()):
        return json.loads(self.execute(*under, sys.executable, WORK, *arguments).stdout)

    def test_totals_agree_with_torch_profiler(self):
        theirs = self.work("products", "profiled")
        self.work("products", under=under_scopetab())
        ours = self.view("kernels")
        self.assertEqual(sum(row["calls"] for row in ours["rows"]), theirs["calls"])
        # These are two runs, between which the GPU's clock speed may change.
        total_ns = theirs["device_ns"]
        self.assertAlmostEqual(ours["totals"]["self_device_ns"], total_ns, delta=0.05 * total_ns)

    def test_a_script_that_uses_torch_profiler_runs_on_and_is_told_who_has_cuda(self):
        theirs = self.work("products", "profiled", under=under_scopetab())
        ours = self.report("out.sctab", "--view", "kernels")
        calls, warnings = sum(row["calls"] for row in ours["rows"]), warning_counts(ours)
        print(f"records: scopetab {calls}, torch.profiler {theirs['calls']}; warnings: {warnings}")
        lost = "cuda_other_profiler" if calls > 400 else "cuda_unavailable"
        self.assertIn(lost, warnings)
        self.assertIn("--no-cuda", json.dumps(ours["warnings"]))
        theirs = self.work("products", "profiled", under=under_scopetab("--no-cuda"))
        self.assertGreater(theirs["calls"], 400)

    def test_a_launch_costs_no_more_than_under_torch_profiler(self):
        plain = self.work("launches")["launch_ns"]
        theirs = self.work("launches", "profiled")["launch_ns"] - plain
        ours = self.work("launches", under=under_scopetab("--no-torch"))["launch_ns"] - plain
        print(f"a launch takes {plain} ns; scopetab adds {ours} ns, torch.profiler {theirs} ns")
        self.assertLessEqual(ours, theirs)

    def test_operators_own_their_kernels_in_an_unedited_script(self):
        theirs = self.work("training", "operators")["self_device_ns"]
        self.work("training", under=under_scopetab())
        report = self.view()
        for name in sorted(theirs, key=theirs.get)[-3:]:
            ours = by_name(report)[name]["self_device_ns"]
            self.assertAlmostEqual(ours, theirs[name], delta=0.05 * theirs[name], msg=name)
        totals = report["totals"]
        self.assertLess(totals["unattributed_device_ns"], 0.001 * totals["self_device_ns"])

    def test_the_tensor_peak_is_pytorchs_own(self):
        theirs = self.work("training", under=under_scopetab("--memory"))["peak_bytes"]
        self.assertEqual(self.view()["totals"]["device_tensor_peak_bytes"], theirs)

    def test_sampling_beside_cuda_loses_no_kernel_and_changes_no_result(self):
        plain = self.work("training")
        self.work("training", under=under_scopetab("--no-sample"))
        calls = sum(row["calls"] for row in self.view("kernels")["rows"])
        sampled = self.work("training", under=under_scopetab())
        self.assertEqual(sum(row["calls"] for row in self.view("kernels")["rows"]), calls)
        self.assertEqual(sampled["loss"], plain["loss"])
        self.assertGreater(self.report("out.sctab", "--samples", "cpu")["totals"]["samples"], 100)

    def test_captured_operators_own_a_replayed_graph(self):
        self.work("replays", under=under_scopetab("--graph-owner", "capture"))
        rows = by_name(self.view())
        replays = rows["replays"]
        self.assertLess(replays["self_device_ns"], 0.01 * replays["device_total_ns"])
        self.assertGreater(rows["aten::addmm"]["self_device_ns"], 0.5 * replays["device_total_ns"])

    def test_tracing_one_step_in_20_costs_at_most_1_percent(self):
        """Against the same run with CUDA left alone. The runs alternate, as speeds drift."""
        ratios = []
        for _ in range(5):
            plain = self.work("small_steps", under=under_scopetab("--no-cuda"))["step_ns"]
            traced = self.work("small_steps", under=under_scopetab("--device-every", "20"))
            ratios.append(traced["step_ns"] / plain)
        print(f"a step with --device-every 20, against none traced: {ratios}")
        self.assertEqual(self.view()["totals"]["device_traced_steps"], 2100 // 20)
        self.assertLessEqual(statistics.median(ratios), 1.01)

    def test_the_tensor_cores_count_a_bf16_product(self):
        self.require_counters()
        self.work("bf16_product", under=under_scopetab("--counters", "flops"))
        self.assertEqual(by_name(self.view())["aten::mm"]["tensor_flops"], 2 * 4096**3)

    def test_nccl_leaves_no_range_open(self):
        self.work("collective", under=under_scopetab())
        ranges = [row for row in self.view()["rows"] if row["name"].startswith("NCCL:")]
        self.assertTrue(ranges)
        self.assertEqual([row["name"] for row in ranges if row["open_calls"]], [])
