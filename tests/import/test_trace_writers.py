"""Traces that other programs write here and now, where they are installed, or once wrote."""

import json
import shutil
import unittest
from collections import Counter
from pathlib import Path

from events import TraceCase, calls, column
from harness import main


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


class Writers(TraceCase):
    def check(self, name, row):
        """Each span that Python's own parser finds is one call."""
        trace = json.loads((self.folder / name).read_text())
        events = trace if isinstance(trace, list) else trace["traceEvents"]
        expected = Counter(event["name"] for event in events if event["ph"] in "XBb")
        self.assertIn(row, expected)
        self.assertEqual(calls(self.report(name)), expected)

    def test_cmake(self):
        self.write(
            "project(p NONE)\nforeach(i RANGE 9)\nset(x ${i})\nendforeach()\n", "CMakeLists.txt"
        )
        self.execute("cmake", ".", "--profiling-format=google-trace", "--profiling-output=t.json")
        self.check("t.json", "foreach")

    def test_onnx_runtime_has_shapes_and_groups_by_operator_type(self):
        """Two runs of MatMul, Tanh, MatMul on a 4 x 8 input."""
        path = Path(__file__).parent / "cases/onnxruntime-cpu.json"
        rows = self.report(path, "--group-by", "shape")["rows"]
        self.assertIn(("squash_kernel_time", "[[4, 8]]"), [(r["name"], r["shapes"]) for r in rows])
        by_node = column(self.report(path), "cpu_total_ns")
        report = self.report(path, "--group-by", "type")
        self.assertEqual((calls(report)["MatMul"], calls(report)["Tanh"]), (4, 2))
        products = by_node["first_kernel_time"] + by_node["second_kernel_time"]
        self.assertEqual(column(report, "cpu_total_ns")["MatMul"], products)

    @needs("clang")
    def test_clang(self):
        self.write('#include <stdio.h>\nint main(void) { return puts("hi"); }\n', "main.c")
        self.execute("clang", "-O1", "-c", "-ftime-trace", "-ftime-trace-granularity=0", "main.c")
        self.check("main.json", "Frontend")

    @needs("node")
    def test_node(self):
        script = "console.time('wait'); setTimeout(() => console.timeEnd('wait'), 5)"
        self.execute("node", "--trace-event-categories", "node,v8,node.console", "-e", script)
        self.check("node_trace.1.log", "time::wait")


if __name__ == "__main__":
    main()
