"""A real training run's launches, replayed through the double, against importing its trace."""

import gzip
import json
import re
from collections import defaultdict
from decimal import Decimal

from harness import SHARED, main, needs_shared
from with_double import DoubleCase

TRACE = SHARED / "conformance/public/training-15mb/trace.json.gz"
LETTERS = {"kernel": "K", "gpu_memcpy": "C", "gpu_memset": "S"}


def ns(microseconds):
    return int(microseconds * 1000)


def script_lines(events):
    """The input of cuda_replay.c."""
    origin = min(event["ts"] for event in events) - 1
    work, threads = defaultdict(list), defaultdict(list)
    for event in events:
        if event["cat"] in LETTERS:
            work[event["args"]["correlation"]].append(event)
        elif event["cat"] in ("cpu_op", "user_annotation", "cuda_runtime"):
            threads[event["tid"]].append(event)
    for spans in threads.values():
        yield "T"
        ends = []
        for span in sorted(spans, key=lambda span: (span["ts"], -span["dur"])):
            end = span["ts"] + span["dur"]
            while ends and (span["ts"] >= ends[-1] or end > ends[-1]):
                ends.pop()
                yield "E 0 0 0 0 "
            if span["cat"] != "cuda_runtime":
                ends.append(end)
                yield "B 0 0 0 0 " + re.sub(r"^ProfilerStep#\d+$", "ProfilerStep*", span["name"])
                continue
            for item in work[span["args"]["correlation"]]:
                times = f"{ns(item['ts'] - origin)} {ns(item['dur'])}"
                sizes = f"{item['args']['stream']} {item['args'].get('bytes', 0)}"
                yield f"{LETTERS[item['cat']]} {times} {sizes} {item['name']}"
        yield from ["E 0 0 0 0 "] * len(ends)


def figures(report, *fields):
    rows = (row for row in report["rows"] if row.get(fields[0]))
    return {row["name"]: [row.get(field) for field in fields] for row in rows}


@needs_shared
class Replay(DoubleCase):
    def test_gives_the_device_figures_of_the_import(self):
        with gzip.open(TRACE) as file:
            events = json.load(file, parse_float=Decimal)["traceEvents"]
        lines = script_lines([event for event in events if event["ph"] == "X"])
        self.run_program("cuda_replay", input="\n".join(lines) + "\n")

        ops, kernels = self.view(), self.view("kernels")
        self.assertEqual(ops["totals"]["self_device_ns"], 472_454_441)
        self.assertEqual(ops["totals"]["unattributed_device_ns"], 0)
        self.assertEqual(sum(row["calls"] for row in kernels["rows"]), 6095)
        fields = ("device_total_ns", "self_device_ns")
        self.assertEqual(figures(ops, *fields), figures(self.report(TRACE), *fields))
        fields = ("self_device_ns", "calls", "moved_bytes")
        imported = self.report(TRACE, "--view", "kernels")
        self.assertEqual(figures(kernels, *fields), figures(imported, *fields))


if __name__ == "__main__":
    main()
