"""A real PyTorch, whose operators and steps meet the double's kernels."""

import os
import unittest
from pathlib import Path

from harness import SANITIZE, main
from with_double import DoubleCase, device_times

PYTHON = os.environ.get("SCOPETAB_TEST_PYTHON")
SCRIPT = Path(__file__).with_name("torch_on_double.py")


@unittest.skipUnless(PYTHON, "SCOPETAB_TEST_PYTHON names no Python with PyTorch")
@unittest.skipIf(SANITIZE, "a sanitized library cannot go into Python")
class Torch(DoubleCase):
    def test_operators_own_the_kernels_of_every_fourth_optimizer_step(self):
        self.check("optimizer")

    def test_the_steps_may_be_those_of_torch_profiler(self):
        self.check("numbered")

    def check(self, steps):
        command = ["run", "-o", "out.sctab", "--timeline", "--device-every", "4", "--"]
        self.scopetab(
            *command, PYTHON, "-B", SCRIPT, steps, env=self.environment(OMP_NUM_THREADS=1)
        )
        report = self.view()
        self.assertEqual(device_times(report), {"Launch": 1000 + 5000 + 9000})
        counts = [report["totals"][f"device_{kind}_steps"] for kind in ("traced", "untraced")]
        self.assertEqual(counts, [3, 7])
        times = {row["step"]: row.get("device_total_ns") for row in self.view("steps")["rows"]}
        self.assertEqual(
            {n: ns for n, ns in times.items() if ns is not None}, {0: 1000, 4: 5000, 8: 9000}
        )


if __name__ == "__main__":
    main()
