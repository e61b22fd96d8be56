"""`scopetab doctor`, and what works on a machine with no GPU: the messages, and nvcc."""

import ctypes
import json
import shutil
import sys
import unittest

from harness import PROGRAMS, SANITIZE, SOURCE, Case, by_name, main
from with_double import DOUBLE, DoubleCase

CHECK_GPU = SOURCE / "tests/cuda/gpu/check.py"


def has_driver():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def findings(text):
    """Each of doctor's lines, as topic: (verdict, detail)."""
    return {line[:10].strip(): (line[10:19].strip(), line[19:]) for line in text.splitlines()}


@unittest.skipIf(has_driver(), "this machine has an NVIDIA driver")
class NoDriver(Case):
    def test_a_session_that_asks_for_cuda_runs_on_and_says_why(self):
        report = json.loads(self.execute(PROGRAMS / "cuda_asked").stdout)
        self.assertEqual(by_name(report)["host"]["calls"], 1)
        (line,) = (w["message"] for w in report["warnings"] if w["code"] == "cuda_unavailable")
        self.assertIn("no NVIDIA driver" if DOUBLE.exists() else "without the CUDA toolkit", line)

    def test_doctor_finds_the_clock_and_no_driver(self):
        found = findings(self.scopetab("doctor").stdout)
        self.assertEqual(found["clock"][0], "ok")
        self.assertEqual(found["driver"][0], "missing")
        self.assertIn("install one", found["driver"][1])
        self.assertEqual(found["counters"][0], "skipped")

    def test_doctor_tries_the_spool(self):
        for folder, verdict in ((self.folder, "ok"), ("/dev/null/absent", "missing")):
            result = self.scopetab("doctor", env={"SCOPETAB_SPOOL_DIR": str(folder)})
            self.assertEqual(findings(result.stdout)["spool"][0], verdict)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_check_gpu_says_so_and_checks_nothing(self):
        result = self.execute(sys.executable, "-B", CHECK_GPU)
        self.assertIn("nothing was checked", result.stdout)


class Doctor(DoubleCase):
    def doctor(self, **settings):
        return findings(self.scopetab("doctor", env=self.environment(**settings)).stdout)

    def test_names_the_driver_devices_and_cupti(self):
        found = self.doctor(DOUBLE_CUPTI_VERSION=130001)
        self.assertIn("CUDA 13.0", found["driver"][1])
        self.assertEqual(found["device 1"], ("ok", "Test double 1, compute capability 9.0"))
        self.assertIn("version 130001", found["CUPTI"][1])
        self.assertEqual(found["timing"][0], "ok")

    def test_says_what_is_in_the_way(self):
        for settings, topic, reason in (
            ({"DOUBLE_FAULTS": "stub"}, "driver", "LD_LIBRARY_PATH"),
            ({"DOUBLE_FAULTS": "no-device"}, "devices", "CUDA_VISIBLE_DEVICES"),
            ({"DOUBLE_CUPTI_VERSION": 140000}, "CUPTI", "CUDA 12 or 13"),
            ({"DOUBLE_FAULTS": "other-profiler"}, "timing", "another profiler"),
        ):
            verdict, detail = self.doctor(**settings)[topic]
            self.assertEqual(verdict, "missing")
            self.assertIn(reason, detail)


@unittest.skipUnless(shutil.which("nvcc") and DOUBLE.exists(), "the CUDA toolkit is absent")
@unittest.skipIf(SANITIZE, "nvcc does not link the sanitizers")
class Nvcc(Case):
    def test_the_example_and_the_gpu_checks_compile_and_link(self):
        self.execute(sys.executable, "-B", CHECK_GPU, "--build-only", timeout=800)
        if not has_driver():
            result = self.execute(PROGRAMS / "pipeline", status=1)
            self.assertIn("driver", result.stderr)


if __name__ == "__main__":
    main()
