"""--format chrome: what a viewer needs of it, and that it reads back the same."""

import json
from collections import defaultdict
from decimal import Decimal

from harness import PROGRAMS, SHARED, by_name, main, needs_shared, warning_counts
from traces import TraceCase, launch, random_program, span, step

VIEWS = [
    ("--view=tree", "--columns=stats,memory", "--group-by=shape", "--sort=name"),
    ("--view=ops", "--device-time=span", "--sort=name"),
    ("--view=kernels", "--sort=name"),
    ("--view=steps",),
    ("--view=gpu",),
]


class Export(TraceCase):
    def export(self, *arguments):
        self.scopetab("report", *arguments, "--format", "chrome", "-o", "out.json")
        text = (self.folder / "out.json").read_text(encoding="utf-8")
        return json.loads(text, parse_float=Decimal)["traceEvents"]

    def assert_reads_back(self, source, views=VIEWS, window=()):
        self.export(source, *window)
        for options in views:
            reports = [self.report(source, *options, *window), self.report("out.json", *options)]
            for row in reports[0]["rows"] + reports[1]["rows"]:
                row.pop("pid", None)
            # An export has no record of what was allocated before the trace began.
            for space in ("cpu", "device"):
                reports[0]["totals"].pop(f"{space}_total_allocated_peak_bytes", None)
            self.assertEqual(reports[0]["rows"], reports[1]["rows"], (source, options))
            self.assertEqual(reports[0]["totals"], reports[1]["totals"], (source, options))
            self.assertEqual(*map(warning_counts, reports), (source, options))

    def assert_viewable(self, events):
        """Spans nest on each track, and each arrow starts and ends in a span."""
        tracks, arrows = defaultdict(list), defaultdict(dict)
        for event in events:
            self.assertTrue(all(-(2**31) <= event[key] < 2**32 for key in ("pid", "tid")))
            if event["ph"] == "X":
                tracks[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
            elif event["ph"] in "sf":
                arrows[event["id"]][event["ph"]] = event
        for spans in tracks.values():
            ends = []
            for start, end in sorted(spans, key=lambda pair: (pair[0], -pair[1])):
                ends = [*(other for other in ends if other > start), end]
                self.assertEqual(end, min(ends))
        for arrow in arrows.values():
            for tip in arrow["s"], arrow["f"]:
                spans = tracks[tip["pid"], tip["tid"]]
                self.assertTrue(any(start <= tip["ts"] < end for start, end in spans))
        return len(arrows)

    def test_random_programs_read_back_the_same(self):
        for seed in range(8):
            self.assert_reads_back(self.write_trace(random_program(seed, overlaps=seed % 2)))

    def test_windows_read_back_the_same(self):
        steps = [step(number, 500 * number, 500, tid=3) for number in range(8)]
        for seed in range(8):
            path = self.write_trace([*steps, *random_program(seed, seed % 2, repeats=False)])
            for window in ["--steps=0,2,5-6"], [f"--from={311 * seed + 9}us", "--to=3333us"]:
                self.assert_reads_back(path, VIEWS[:3], window)

    def test_a_launch_inside_another_api_call_keeps_its_own_time(self):
        outer = span("outer", 170, 19, "cuda_runtime")
        for length in 0, 1:
            events = [step(2, 120, 60, tid=2), outer, *launch(187, "k", 245, 17)]
            events[2]["dur"] = length
            self.assert_reads_back(self.write_trace(events))
            linked = [
                e["name"] for e in self.export("trace.json") if "correlation" in e.get("args", {})
            ]
            self.assertEqual(linked, ["cudaLaunchKernel", "k"])

    def test_each_launch_has_an_arrow_to_a_device_track(self):
        source = random_program(3)
        events = self.export(self.write_trace(source))
        launches = sum(event.get("cat") == "cuda_runtime" for event in source)
        self.assertEqual(self.assert_viewable(events), launches)
        names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        for event in (event for event in events if event.get("cat") == "kernel"):
            self.assertEqual(
                names[event["tid"]], "GPU {device} stream {stream}".format(**event["args"])
            )

    def test_work_with_no_api_call_keeps_its_owner_and_an_orphan_stays_one(self):
        link = {"External id": 4}
        events = [span("op", 0, 9, "cpu_op", **link), span("k", 20, 3, "kernel", 0, 7, **link)]
        self.assert_reads_back(self.write_trace([*events, span("lost", 40, 2, "kernel", 0, 7)]))
        self.assertEqual(by_name(self.report("out.json"))["op"]["self_device_ns"], 3000)

    def test_ranks_with_the_same_ids_stay_apart(self):
        for rank in range(2):
            events = [step(3, rank, 50), span("a", 5, 20 + rank), *launch(6, "k", 9, 4)]
            self.write_rank(events, rank, f"run/{rank}.json")
        self.assert_reads_back("run", [*VIEWS, ("--view=ranks",)])

    def test_thread_ids_are_kept_if_a_viewer_can_hold_them(self):
        path = self.write_trace([span("a", 0, 5, tid=tid) for tid in (0, -7, 2**32 - 2, 2**50)])
        self.assert_viewable(self.export(path))
        tids = {row["tid"] for row in self.report("out.json", "--view=threads")["rows"]}
        self.assertEqual((len(tids), len(tids & {0, -7, 2**32 - 2})), (4, 3))

    def test_a_recording_reads_back_the_same(self):
        self.scopetab("run", "--timeline", "-o", "p.sctab", "--", PROGRAMS / "stepping")
        self.assert_reads_back("p.sctab", VIEWS[:3], ["--steps=1,3"])
        self.assert_reads_back("p.sctab")
        self.assertEqual(by_name(self.report("out.json"))["checkpoint"]["calls"], 8)
        self.assert_viewable(self.export("p.sctab"))

    def test_open_calls_and_warnings_come_back(self):
        unended = [
            dict(ph=phase, name=phase, id=1, pid=1, tid=1, ts=ts)
            for phase, ts in (("B", 1), ("b", 2))
        ]
        self.assert_reads_back(self.write_trace([*unended, span("a", 3, 5), span("b2", 4, 9)]))
        report = self.report("out.json")
        self.assertEqual({r["name"] for r in report["rows"] if r.get("open_calls")}, {"B", "b"})
        self.assertEqual(warning_counts(report), {"unmatched_begin": 2, "overlap": 1})
        self.assertEqual(report["warnings"], self.report("trace.json")["warnings"])

    def test_a_trace_with_no_spans_says_so_once(self):
        self.export(self.write_trace([]))
        self.assertEqual(warning_counts(self.report("out.json")), {"no_spans": 1})

    def test_warnings_that_make_no_sense_are_counted(self):
        def warning(code, count):
            return dict(ph="M", name="scopetab_warning", args={"name": code, "number": count})

        events = [span("a", 0, 1), warning("", 1), warning("none", 0)]
        events += [warning(f"code{number}", 7) for number in range(300)]
        counts = warning_counts(self.report(self.write_trace(events)))
        self.assertEqual((counts["code255"], counts["invalid_event"]), (7, 2 + 44))

    def test_an_operator_keeps_the_types_and_values_of_its_inputs(self):
        inputs = {"Input Dims": [[2], []], "Input type": ["float", "ScalarList"]}
        inputs["Concrete Inputs"] = ["", "[1, 1]"]
        path = self.write_trace([span("aten::conv2d", 0, 5, "cpu_op", **inputs)])
        saved = self.saved(path, "--timeline")
        events = json.loads(self.scopetab("report", saved, "--format=chrome").stdout)["traceEvents"]
        self.assertEqual([e["args"] for e in events if e["name"] == "aten::conv2d"], [inputs])

    def test_hosts_come_back(self):
        for host in "ab":
            trace = {"host_name": host, "traceEvents": [span("x", 0, 5, pid=ord(host))]}
            (self.folder / f"{host}.json").write_text(json.dumps(trace))
        self.scopetab("merge", "--timeline", "-o", "p.sctab", "a.json", "b.json")
        self.assert_reads_back("p.sctab", [("--view=processes",)])
        self.assertIn("pid 98 on b", self.scopetab("report", "out.json", "--view=processes").stdout)

    def test_counters_come_back_with_or_without_events(self):
        events = [span("op", 0, 50, "cpu_op")]
        for at, length, count, rate in (1, 1, 2**52, 10.5), (5, 3, 1, -0.25):
            values = {"a__bytes.sum": count, "a__rate.pct": rate}
            events += launch(at, "k", 100 + at, length)
            events.append(span("k", 100 + at, length, "cuda_profiler_range", 0, 0, **values))
        path = self.write_trace(events)
        self.assert_reads_back(path)
        for source in path, self.saved(path):
            self.export(source)
            row = by_name(self.report("out.json"))["op"]
            self.assertEqual((row["a__bytes.sum"], row["counted_launches"]), (2**52 + 1, 2))
            self.assertEqual(row["a__rate.pct"], (10.5 - 3 * 0.25) / 4)

    def test_counter_sums_that_make_no_sense_are_counted(self):
        good = {"launches": 1, "sum": 5, "weighted": 10, "weight_ns": 2}
        faults = {"launches": 0}, {"launches": 3}, {"sum": "x"}, {"weighted": 1e40}
        sums = {f"bad__{at}.sum": good | fault for at, fault in enumerate(faults)}
        sums |= {"bad__text.sum": json.dumps(good), "bad__list.sum": [1], "a__b.sum": good}
        kernel = span("k", 0, 2, "kernel", 0, 7, **{"counters of this call path": sums})
        report = self.report(self.write_trace([kernel]), "--view=kernels")
        self.assertEqual({k: v for k, v in report["rows"][0].items() if "__" in k}, {"a__b.sum": 5})
        self.assertEqual(warning_counts(report), {"invalid_counter": 6})

    def test_names_and_shapes_stay_text(self):
        name = 'a"\\\n</script>\u202e'
        shapes = {"Input Dims": ['x"}', [1.5]]}
        path = self.write_trace([span(name, 0, 5, "cpu_op", **shapes)])
        self.assertIn(name, [event["name"] for event in self.export(path)])
        self.assert_reads_back(path)

    def test_a_profile_without_events_becomes_nested_spans_with_the_same_times(self):
        saved = self.saved(self.write_trace(random_program(5)))
        self.assertGreater(self.assert_viewable(self.export(saved)), 0)
        keys = "name", "depth", "self_cpu_ns", "cpu_total_ns", "self_device_ns", "device_total_ns"
        trees = [self.report(path, "--view=tree", "--sort=name") for path in (saved, "out.json")]
        before, after = ([[row[key] for key in keys] for row in tree["rows"]] for tree in trees)
        self.assertEqual(before, after)

    def test_a_window_is_what_gets_exported(self):
        path = self.write_trace([span("main", 0, 30), step(0, 0, 10), step(1, 10, 20)])
        spans = [
            e
            for e in self.export(path, "--steps=1")
            if e.get("cat") in ("scope", "user_annotation")
        ]
        self.assertEqual(
            [(e["name"], e["ts"], e["dur"]) for e in spans],
            [("main", 10, 20), ("ProfilerStep#1", 10, 20)],
        )

    @needs_shared
    def test_real_traces_read_back_the_same(self):
        public = "public/rank-0", "public/resnet50-2021", "public/counters"
        for case in *public, "pytorch/transformer-shapes-memory":
            (path,) = (SHARED / "conformance" / case).glob("trace.json*")
            self.assert_reads_back(path)


main()
