"""A PyTorch script on a real GPU, under scopetab and under torch.profiler."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

from harness import SCOPETAB, warning_counts
from on_gpu import GpuCase

WORK = Path(__file__).with_name("torch_work.py")
UNDER_SCOPETAB = (SCOPETAB, "run", "-o", "out.sctab", "--")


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
        self.work("products", under=UNDER_SCOPETAB)
        ours = self.view("kernels")
        self.assertEqual(sum(row["calls"] for row in ours["rows"]), theirs["calls"])
        # These are two runs, between which the GPU's clock speed may change.
        total_ns = theirs["device_ns"]
        self.assertAlmostEqual(ours["totals"]["self_device_ns"], total_ns, delta=0.05 * total_ns)

    def test_a_script_that_uses_torch_profiler_runs_on_and_loses_nothing_in_silence(self):
        theirs = self.work("products", "profiled", under=UNDER_SCOPETAB)
        ours = self.report("out.sctab", "--view", "kernels")
        calls, warnings = sum(row["calls"] for row in ours["rows"]), warning_counts(ours)
        print(f"records: scopetab {calls}, torch.profiler {theirs['calls']}; warnings: {warnings}")
        self.assertTrue(calls > 400 or {"cuda_unavailable", "cuda_unreported"} & set(warnings))

    def test_a_launch_costs_no_more_than_under_torch_profiler(self):
        plain = self.work("launches")["launch_ns"]
        theirs = self.work("launches", "profiled")["launch_ns"] - plain
        ours = self.work("launches", under=UNDER_SCOPETAB)["launch_ns"] - plain
        print(f"a launch takes {plain} ns; scopetab adds {ours} ns, torch.profiler {theirs} ns")
        self.assertLessEqual(ours, theirs)
