"""A real PyTorch with the test double of the driver and CUPTI."""

import unittest

from harness import BUILD, PROGRAMS, by_name, main
from with_torch import HERE, TorchCase, needs_torch

DOUBLE = BUILD / "double"
ALLOCATOR = PROGRAMS / "libc10_cuda.so"


@needs_torch
@unittest.skipUnless(ALLOCATOR.exists(), "built without the CUDA toolkit")
class OnTheDouble(TorchCase):
    def test_operators_own_their_kernels_and_tensors_count_without_their_segment(self):
        script = (
            "import importlib.util as u; print(*u.find_spec('torch').submodule_search_locations)"
        )
        if (self.folder / self.plain("-c", script).stdout.strip() / "lib/libc10_cuda.so").exists():
            self.skipTest("this PyTorch has a CUDA side of its own, which the double cannot serve")
        self.profiled(
            *[HERE / "on_double.py", DOUBLE / "libcuda.so.1", ALLOCATOR],
            flags=["--memory", "--python-calls"],
            env={"LD_LIBRARY_PATH": str(DOUBLE)},
        )
        report = self.report("out.sctab")
        rows, totals = by_name(report), report["totals"]
        self.assertEqual(rows["double::scale"]["device_total_ns"], 3 * 5000)
        self.assertEqual(rows["ScaleBackward"]["device_total_ns"], 3 * 700)
        self.assertEqual(rows["on_double.py(20): scale"]["self_device_ns"], 3 * 5000)
        self.assertEqual(totals["unattributed_device_ns"], 0)
        self.assertEqual(rows["double::scale"]["device_allocated_bytes"], 3 * (4096 + 512))
        self.assertEqual(totals["device_tensor_peak_bytes"], 4096 + 512)
        self.assertEqual(totals["device_peak_bytes"], 4096 + 512)
        self.assertEqual(totals["device_mem_bytes"], 100)


if __name__ == "__main__":
    main()
