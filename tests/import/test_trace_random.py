"""Seeded random traces, against the rules worked out the slow way, microsecond by microsecond."""

import random
from collections import Counter

from events import TraceCase, column, half, kernel, memory, span
from harness import main

CATEGORIES = ("cpu_op", "cpu_op", "user_annotation", "python_function", "cuda_runtime", "x")


def random_trace(seed):
    """Spans that nest or overlap. No two events share a start or an end."""
    rng = random.Random(seed)
    times = rng.sample(range(1000), 400)
    events = []
    for number in range(120):
        start = times.pop()
        near = [t for t in times if t > start and (t < start + 60 or number % 8 == 0)]
        if not near:
            continue
        times.remove(end := rng.choice(near))
        cat = rng.choice(CATEGORIES)
        name = "api" if cat == "cuda_runtime" else rng.choice("abcd")
        events.append(
            span(name, start, end - start, cat, rng.randrange(3), 1, {"correlation": number})
        )
        if cat == "cuda_runtime":
            events += [kernel(rng.randrange(50), number, ts=times.pop()) for _ in range(number % 3)]
    events += [memory(times.pop(), rng.randrange(-99, 99), rng.randrange(3)) for _ in range(30)]
    return events


def around(spans, thread, start, end):
    """The spans open at that time, outermost first. One that was outlasted is no longer open."""
    stack = []
    for event in spans:
        if event["tid"] == thread and event["ts"] <= start:
            stack = [e for e in stack if e["ts"] + e["dur"] >= event["ts"] + event["dur"]] + [event]
    return [e for e in stack if e["ts"] + e["dur"] >= end]


def expected(events):
    spans = sorted((e for e in events if e["ph"] == "X" and e["pid"] == 1), key=lambda e: e["ts"])
    figures = {key: Counter() for key in ("self_cpu", "cpu_total", "self_device", "device_total")}
    net = Counter()
    for thread in range(3):
        own = [e for e in spans if e["tid"] == thread]
        for tick in range(1000):
            if stack := around(own, thread, tick, tick + 1):
                figures["self_cpu"][stack[-1]["name"]] += 1
    for event in spans:
        *above, _ = around(spans, event["tid"], event["ts"], event["ts"] + event["dur"])
        if all(e["name"] != event["name"] for e in above):
            figures["cpu_total"][event["name"]] += event["dur"]
        owners = [e["name"] for e in above if e["name"] != "api"] or ["[unattributed]"]
        for work in events:
            if work.get("cat") == "kernel" and work["args"] == event["args"]:
                figures["self_device"][owners[-1]] += work["dur"]
                for name in set(owners):
                    figures["device_total"][name] += work["dur"]
    for event in events:
        if event["ph"] == "i":
            for holder in around(spans, event["tid"], event["ts"], event["ts"] + 1)[-1:]:
                net[holder["name"]] += event["args"]["Bytes"]
    return figures, {name: size for name, size in net.items() if size}


class RandomTraces(TraceCase):
    def test_figures_match_and_add_up(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                events = random_trace(seed)
                report = self.of(events)
                figures, net = expected(events)
                for field in ("self_cpu", "cpu_total", "self_device"):
                    self.assertEqual(column(report, field + "_ns"), dict(+figures[field]), field)
                totals = column(report, "device_total_ns")
                totals.pop("api", None)
                self.assertEqual(totals, dict(+figures["device_total"]))
                self.assertEqual(column(report, "self_cpu_mem_bytes", 1), net)
                covered = {
                    (e["tid"], tick)
                    for e in events
                    if e["ph"] == "X" and e["pid"] == 1
                    for tick in range(e["ts"], e["ts"] + e["dur"])
                }
                self.assertEqual(report["totals"]["self_cpu_ns"], len(covered) * 1000)
                work = sum(e["dur"] for e in events if e.get("cat") == "kernel")
                self.assertEqual(report["totals"]["self_device_ns"], work * 1000)

    def test_shuffling_changes_nothing(self):
        options = (("--view", "tree", "--columns", "stats,memory"), ("--compat", "pytorch"))
        options += (("--view", "threads"), ("--device-time", "span"))
        for seed in range(8):
            events = random_trace(seed)
            for depth in range(20):
                events += [half("B", depth, f"b{depth % 3}", 9), half("E", 99 - depth, tid=9)]
            shuffled = random.Random(seed).sample(events, len(events))
            for option in options:
                with self.subTest(seed=seed, option=option):
                    a, b = self.of(events, *option), self.of(shuffled, *option)
                    if "--compat" in option:
                        for report in (a, b):
                            report["rows"].sort(key=lambda row: row["name"])
                    self.assertEqual(a, b)


if __name__ == "__main__":
    main()
