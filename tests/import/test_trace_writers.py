"""Traces that other programs write here and now, where those programs are installed."""

import json
import shutil
import unittest
from collections import Counter

from events import TraceCase, calls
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
