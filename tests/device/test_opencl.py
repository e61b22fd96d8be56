"""The OpenCL example on a real asynchronous runtime, such as PoCL."""

import json
import re
import unittest
from pathlib import Path

from harness import PROGRAMS, SANITIZE, Case, by_name, main

EXAMPLE = PROGRAMS / "opencl_example"


@unittest.skipUnless(EXAMPLE.exists(), "OpenCL's headers are absent")
@unittest.skipUnless(list(Path("/etc/OpenCL/vendors").glob("*.icd")), "no OpenCL runtime")
@unittest.skipIf("thread" in SANITIZE, "ThreadSanitizer cannot see the runtime's own locking")
class OpenCL(Case):
    def test_late_work_reaches_the_scopes_that_launched_it(self):
        # The runtime's compiler leaks.
        environment = {"POCL_CACHE_DIR": str(self.folder), "ASAN_OPTIONS": "detect_leaks=0"}
        command = ["run", "-o", "out.sctab", "--timeline", "--", EXAMPLE]
        printed = self.scopetab(*command, env=environment).stdout
        self.assertIn(f"first value: {2 * (1 - 0.999**2200):.2f}\n", printed)
        total_ns = int(re.search(r"device time: (\d+)", printed)[1])

        ops, work = self.report("out.sctab"), self.report("out.sctab", "--view", "kernels")
        self.assertEqual(ops["totals"]["self_device_ns"], total_ns)
        rows = by_name(ops)
        owners = {name for name, row in rows.items() if row["self_device_ns"]}
        self.assertEqual(owners, {"upload", "light", "heavy", "download"})
        kernel_ns = by_name(work)["decay"]["self_device_ns"]
        self.assertEqual(rows["step"]["device_total_ns"], kernel_ns)
        calls = {name: row["calls"] for name, row in by_name(work).items()}
        self.assertEqual(calls, {"decay": 20, "write buffer": 1, "read buffer": 1})
        self.assertEqual(by_name(work)["read buffer"]["moved_bytes"], 4 << 16)

        trace = json.loads(self.scopetab("report", "--format", "chrome", "out.sctab").stdout)
        spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
        last_step = max(span["ts"] + span["dur"] for span in spans if span["name"] == "step")
        last_kernel = max(span["ts"] + span["dur"] for span in spans if span["name"] == "decay")
        (wait,) = (span for span in spans if span["name"] == "wait")
        self.assertLess(last_step, last_kernel)
        self.assertLess(last_kernel, wait["ts"] + wait["dur"])


if __name__ == "__main__":
    main()
