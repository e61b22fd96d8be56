"""Trace events for the tests, in microseconds: single ones, and seeded random programs."""

import json
import random

from harness import Case


def span(name, ts, dur, cat="scope", pid=1, tid=1, **args):
    return dict(ph="X", cat=cat, name=name, pid=pid, tid=tid, ts=ts, dur=dur, args=args)


def step(number, ts, dur, **more):
    return span(f"ProfilerStep#{number}", ts, dur, "user_annotation", **more)


def launch(at, name, ts, dur, cat="kernel", device=0, stream=7, tid=1):
    """An API call of 1 us at `at`, and the work that it launches."""
    correlation = 1 + at * 10 + tid
    return [
        span("cudaLaunchKernel", at, 1, "cuda_runtime", tid=tid, correlation=correlation),
        span(name, ts, dur, cat, 0, stream, correlation=correlation, device=device, stream=stream),
    ]


def allocation(ts, size, tid=1, space=0):
    args = {"Bytes": size, "Device Type": space}
    return dict(ph="i", name="[memory]", pid=1, tid=tid, ts=ts, args=args)


def random_program(seed, overlaps=False, repeats=True):
    """Two threads of nested spans within 0 to 4000, with launches, shapes and allocations.

    Without `repeats` no span has its parent's name, so no cut can look like a second dispatch.
    """
    pick = random.Random(seed)
    events = []
    for tid in (1, 2):
        ranges = [(0, 4000, 0)]
        while ranges:
            at, end, depth = ranges.pop()
            while (at := at + pick.randint(1, 20)) + 4 < end:
                kind = pick.random()
                if kind < 0.2:
                    cat = pick.choice(["kernel", "kernel", "gpu_memcpy", "gpu_memset"])
                    name = pick.choice(["k", "ncclKernel_x"]) if cat == "kernel" else cat
                    start, length = at + pick.randint(0, 300), pick.randint(1, 40)
                    where = pick.randint(0, 1), pick.randint(7, 8), tid
                    events += launch(at, name, start, length, cat, *where)
                    at += 1
                elif kind < 0.4:
                    events.append(allocation(at, pick.randint(-500, 900), tid, pick.randint(0, 1)))
                elif depth < 5:
                    length = pick.randint(2, max(2, (end - at) * 2 // 3))
                    cat = pick.choice(["scope", "cpu_op", "user_annotation", "python_function"])
                    shapes = {"Input Dims": [[pick.randint(1, 2)], []]} if cat == "cpu_op" else {}
                    extra = pick.randint(0, 30) if overlaps and pick.random() < 0.1 else 0
                    name = cat[0] + pick.choice("abc") + ("" if repeats else str(depth % 2))
                    events.append(span(name, at, length + extra, cat, tid=tid, **shapes))
                    ranges.append((at, at + length, depth + 1))
                    at += length
    return events


class TraceCase(Case):
    def write_rank(self, events, rank, name):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": events}))
        return path

    def saved(self, path, *options):
        self.scopetab("report", path, "-o", "saved.sctab", *options)
        return "saved.sctab"

    def assert_needs_timeline(self, *options):
        path = self.saved(self.write_trace([step(0, 0, 10), *launch(1, "k", 5, 2)]))
        self.assertIn("--timeline", self.scopetab("report", path, *options, status=1).stderr)

    def assert_fields(self, row, **expected):
        self.assertEqual({key: row.get(key) for key in expected}, expected)
