"""--steps, --skip-steps, --from and --to."""

import random

from harness import PROGRAMS, by_name, main, warning_counts
from traces import TraceCase, allocation, launch, random_program, span, step

LOOP = [span("main", 0, 500)] + [
    event
    for n in range(4)
    for event in (step(n + 5, 50 + 100 * n, 90), span("work", 60 + 100 * n, 10 * (n + 1)))
]


def cut_by_hand(events, start, end):
    """The trace that a profiler running only from start to end would have written."""
    kept = {
        event["args"]["correlation"]
        for event in events
        if event.get("cat") == "cuda_runtime" and start <= event["ts"] < end
    }
    for event in events:
        if "correlation" in event["args"]:
            if event["args"]["correlation"] in kept:
                yield event
        elif event["ph"] == "i":
            if start <= event["ts"] < end:
                yield event
        elif (low := max(event["ts"], start)) < (high := min(event["ts"] + event["dur"], end)):
            yield {**event, "ts": low, "dur": high - low}


class Window(TraceCase):
    def figures(self, events, *options):
        rows = self.report(self.write_trace(events), *options)["rows"]
        keys = "self_cpu_ns", "cpu_total_ns"
        return {row["name"]: (row["calls"], *(row[key] // 1000 for key in keys)) for row in rows}

    def test_steps_apart_count_the_scope_around_them_once_each_and_only_inside(self):
        expected = {"main": (2, 0, 180), "ProfilerStep*": (2, 140, 180), "work": (2, 40, 40)}
        self.assertEqual(self.figures(LOOP, "--steps", "5,7"), expected)
        self.assertEqual(self.report("trace.json", "--steps", "5,7")["totals"]["wall_ns"], 180_000)

    def test_steps_in_a_row_keep_the_time_between_them(self):
        for spelling in "7-8", "7-", "8,7":
            self.assertEqual(self.figures(LOOP, "--steps", spelling)["main"], (1, 10, 190))
        self.assertEqual(self.figures(LOOP, "--steps", "-6")["work"], (2, 30, 30))

    def test_skipping_counts_steps_and_keeps_what_follows_the_last(self):
        figures = self.figures(LOOP, "--skip-steps", "3")
        self.assertEqual((figures["main"], figures["work"]), ((1, 60, 150), (1, 40, 40)))

    def test_steps_and_times_together_keep_what_both_keep(self):
        self.assertEqual(self.figures(LOOP, "--steps=6-", "--to=0.27ms")["work"], (2, 30, 30))

    def test_only_whole_steps_stay_and_they_keep_their_start(self):
        rows = self.report(self.write_trace(LOOP), "--view=steps", "--from=200us")["rows"]
        self.assertEqual([(r["step"], r["start_ns"]) for r in rows], [(7, 250_000), (8, 350_000)])

    def test_device_work_follows_its_launch(self):
        events = [step(0, 0, 10), step(1, 10, 10), *launch(8, "early", 12, 3)]
        path = self.write_trace([*events, *launch(18, "late", 50, 40)])
        rows = self.report(path, "--steps", "1", "--view", "kernels")["rows"]
        self.assertEqual([(r["name"], r["self_device_ns"]) for r in rows], [("late", 40_000)])

    def test_a_peak_is_the_rise_inside_the_window(self):
        sizes = [(1, 5000), (12, 300), (14, -200), (16, 50)]
        path = self.write_trace([span("a", 0, 20), *(allocation(*pair) for pair in sizes)])
        row = by_name(self.report(path, "--from", "10us"))["a"]
        self.assert_fields(row, cpu_mem_bytes=150, cpu_peak_bytes=300, cpu_allocated_bytes=350)

    def test_each_rank_has_its_own_steps_and_a_process_without_any_follows(self):
        self.write_rank(
            [step(0, 0, 10), step(1, 10, 10), span("load", 5, 10, pid=2)], 0, "r/a.json"
        )
        self.write_rank([step(0, 0, 40), step(1, 40, 30)], 1, "r/b.json")
        rows = by_name(self.report("r", "--steps", "1"))
        self.assert_fields(rows["ProfilerStep*"], calls=2, cpu_total_ns=40_000)
        self.assert_fields(rows["load"], calls=1, cpu_total_ns=5_000)

    def test_a_window_equals_a_trace_cut_by_hand(self):
        options = "--view=tree", "--columns=stats,memory,cuda", "--sort=name", "--group-by=shape"
        for seed in range(15):
            events = [span("first", 0, 0, tid=3), *random_program(seed, repeats=False)]
            start, end = sorted(random.Random(seed).sample(range(1, 4000), 2))
            got = self.report(
                self.write_trace(events), f"--from={start}us", f"--to={end}us", *options
            )
            expected = self.report(
                self.write_trace(list(cut_by_hand(events, start, end))), *options
            )
            self.assertEqual(got["rows"], expected["rows"], seed)

    def test_a_second_dispatch_is_no_call_and_no_sample_in_a_window_either(self):
        path = self.write_trace([span("op", 0, 50, "cpu_op"), span("op", 5, 30, "cpu_op")])
        (row,) = self.report(path, "--from=10us", "--columns=stats")["rows"]
        self.assert_fields(row, calls=1, min_ns=40_000, max_ns=40_000, self_cpu_ns=40_000)
        whole, kept = (self.report(path, "--columns=stats", *o) for o in ([], ["--to=1s"]))
        self.assertEqual(whole["rows"], kept["rows"])

    def test_a_span_that_another_outlasts_ends_where_that_begins_if_the_overlap_is_cut(self):
        events = [span("A", 0, 60), span("B", 30, 70)]
        self.assertEqual(self.figures(events, "--from=40us"), {"B": (1, 60, 60)})
        self.assertEqual(self.figures(events, "--to=50us"), {"A": (1, 30, 30), "B": (1, 20, 20)})
        self.assertEqual(self.figures(events, "--to=70us"), {"A": (1, 30, 60), "B": (1, 40, 40)})

    def test_a_window_that_covers_everything_changes_nothing(self):
        for seed in range(10):
            path = self.write_trace(random_program(seed, overlaps=True))
            for view in "tree", "threads":
                options = "--view", view, "--columns=stats,memory"
                whole, kept = (self.report(path, *options, *o) for o in ([], ["--to=1s"]))
                self.assertEqual(whole, kept, (seed, view))

    def test_a_step_s_mark_goes_with_the_step_that_it_ends(self):
        self.scopetab("run", "--timeline", "-o", "p.sctab", "--", PROGRAMS / "stepping")
        for option in "--skip-steps=1", "--steps=0", "--steps=1,3":
            steps = self.report("p.sctab", option, "--view=steps")["totals"]["steps"]
            self.assertEqual(by_name(self.report("p.sctab", option))["[step]"]["calls"], steps)

    def test_the_parts_add_up_to_the_whole_even_where_spans_overlap(self):
        for seed in range(15):
            path = self.write_trace(random_program(seed, overlaps=True))
            whole = self.report(path)
            parts = [self.report(path, option, "1700us") for option in ("--to", "--from")]
            for key in "self_cpu_ns", "self_device_ns", "cpu_mem_bytes":
                for name, row in by_name(whole).items():
                    pieces = [by_name(part).get(name, {}).get(key, 0) for part in parts]
                    self.assertEqual(sum(pieces), row[key], (seed, name, key))
            self.assertEqual(sum(p["totals"]["wall_ns"] for p in parts), whole["totals"]["wall_ns"])

    def test_what_a_window_cannot_place_is_counted(self):
        path = self.write_trace([*LOOP, span("note", 60, 5, "gpu_user_annotation", 0, 7)])
        report = self.report(path, "--compat=pytorch", "--steps=5")
        self.assertEqual(warning_counts(report), {"device_annotations_left_out": 1})

    def test_counters_stay_only_where_all_of_a_kernel_s_launches_do(self):
        metric = "dram__bytes_read.sum"
        events = [*launch(1, "k", 5, 1), *launch(11, "k", 15, 1), *launch(21, "late", 25, 1)]
        events += [
            span("range", at, 1, "cuda_profiler_range", 0, 0, **{metric: at}) for at in (5, 15, 25)
        ]
        report = self.report(self.write_trace(events), "--from=8us", "--view=kernels")
        self.assertEqual(
            {r["name"]: r.get(metric) for r in report["rows"]}, {"k": None, "late": 25}
        )
        self.assertEqual(warning_counts(report), {"counters_outside_window": 1})

    def test_a_window_can_be_saved(self):
        path = self.write_trace(LOOP)
        saved = self.saved(path, "--steps", "5,7", "--timeline")
        self.assertEqual(self.report(saved), self.report(path, "--steps", "5,7"))

    def test_recursion_100000_deep(self):
        events = [span("f", depth, 200_000 - 2 * depth) for depth in range(100_000)]
        self.assertEqual(self.figures(events, "--to", "150ms")["f"], (100_000, 150_000, 150_000))

    def test_a_choice_that_leaves_nothing_says_what_there_is(self):
        path = self.write_trace(LOOP)
        for options, words in [
            ("--steps=1", "numbered 5 to 8"),
            ("--skip-steps=4", "numbered 5 to 8"),
            ("--from=1s", "lasts 500.000us"),
        ]:
            self.assertIn(words, self.scopetab("report", path, options, status=1).stderr)
        path = self.write_trace([span("a", 0, 5)])
        self.assertIn("no steps", self.scopetab("report", path, "--steps=1", status=1).stderr)

    def test_bad_values_are_wrong_usage(self):
        bad = "--steps=", "--steps=3-1", "--steps=1,", "--steps=-", "--steps=1x", "--skip-steps=1-2"
        for options in (*bad, "--from=5", "--to=0s", "--from=2s --to=1s", "--to=1s --from=2s"):
            self.scopetab("report", "absent.json", *options.split(), status=2)

    def test_without_events_it_asks_for_a_timeline(self):
        self.assert_needs_timeline("--skip-steps", "1")
        self.assert_needs_timeline("--from", "1us")


main()
