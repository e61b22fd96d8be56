"""What a trace's events mean, by default and under --compat pytorch, on traces worked by hand."""

import json
import random
import statistics

from events import TRACES, TraceCase, calls, column, half, ids, kernel, launch, memory, span
from harness import by_name, main

COMPAT = ("--compat", "pytorch")


def owners(report):
    cpu_rows = [row for row in report["rows"] if row["name"] != "k"]
    return column({"rows": cpu_rows}, "self_device_ns")


class Nesting(TraceCase):
    def test_ties_go_to_the_longer_span_and_then_to_file_order(self):
        report = self.of([span("short", 0, 4), span("first", 0, 9), span("second", 0, 9)])
        self.assertEqual(column(report, "self_cpu_ns"), {"second": 5, "short": 4})

    def test_a_span_that_starts_as_another_ends_is_its_sibling(self):
        report = self.of([span("a", 0, 5), span("b", 5, 5), span("empty", 10, 0)], "--view", "tree")
        self.assertEqual([row["depth"] for row in report["rows"]], [0, 0, 0])
        self.assert_warnings(report)

    def test_an_outlasted_span_keeps_its_total_and_gives_up_self_time(self):
        events = [span("p", 0, 100), span("a", 10, 40), span("in", 20, 20), span("b", 30, 50)]
        report = self.of(events)
        self.assertEqual(column(report, "self_cpu_ns"), {"p": 30, "a": 10, "in": 10, "b": 50})
        self.assertEqual(column(report, "cpu_total_ns")["a"], 40)
        self.assert_warnings(report, overlap=2)
        self.assertIn('"a" at ts 10.000, pid 1, tid 1', report["warnings"][0]["message"])
        events[1]["dur"] = 65
        self.assertEqual(column(self.of(events, *COMPAT), "self_cpu_ns")["p"], -15)

    def test_a_thread_is_its_pid_and_tid_however_they_are_spelled(self):
        same = [span("a", 0, 9, tid=5), span("b", 1, 1, tid="5"), span("b", 3, 1, pid="1", tid=5.0)]
        others = [span("b", 5, 1, tid="five"), span("b", 7, 1, pid=2, tid=5)]
        self.assertEqual(column(self.of(same + others), "self_cpu_ns"), {"a": 7, "b": 4})

    def test_only_an_operators_only_child_is_a_second_dispatch(self):
        twice = [span("op", 0, 9), span("op", 1, 7), span("op", 2, 5), span("leaf", 3, 1)]
        self.assertEqual(calls(self.of(twice)), {"op": 1, "leaf": 1})
        self.assertEqual(calls(self.of(twice, "--recursion", "sum"))["op"], 3)
        self.assertEqual(calls(self.of([*twice, span("sibling", 8, 1)]))["op"], 2)
        scopes = [event | {"cat": "user_annotation"} for event in twice]
        self.assertEqual(calls(self.of(scopes))["op"], 3)
        self.assertEqual(calls(self.of(scopes, *COMPAT))["op"], 1)

    def test_a_second_dispatch_is_no_sample_and_has_its_calls_shapes(self):
        events = []
        for start in range(0, 20_000, 100):
            events += [span("op", start, 50, args={"Input Dims": [[1]]})]
            events += [span("op", start + 1, 40, args={"Input Dims": [[2]]})]
        for window in ((), ("--from", "0us")):
            (row,) = self.of(events, "--group-by", "shape", "--columns", "stats", *window)["rows"]
            self.assertEqual((row["calls"], row["shapes"]), (200, "[[1]]"))
            self.assertEqual((row["min_ns"], row["mean_ns"]), (50_000, 50_000))

    def test_deep_recursion_needs_no_deep_stack(self):
        report = self.of([span("f", i, 100_000 - 2 * i, "scope") for i in range(50_000)])
        self.assertEqual(calls(report), {"f": 50_000})
        self.assertEqual(column(report, "cpu_total_ns"), {"f": 100_000})

    def test_a_busy_rows_statistics_cover_short_and_long_calls(self):
        lengths = [100] * 70 + list(range(50, 250)) + [0, 1] * 10 + [10**6] * 10
        events = [span("op", i * 2 * 10**6, length) for i, length in enumerate(lengths)]
        row = self.of(events, "--columns", "min,max,mean,stddev,p5,p50,p90,p99")["rows"][0]
        self.assertEqual((row["min_ns"], row["max_ns"]), (0, 10**9))
        self.assertAlmostEqual(row["mean_ns"], statistics.mean(lengths) * 1000, delta=1)
        self.assertAlmostEqual(row["stddev_ns"], statistics.pstdev(lengths) * 1000, delta=1)
        for percent in (5, 50, 90, 99):
            exact = sorted(lengths)[3 * percent - 1] * 1000
            self.assertAlmostEqual(row[f"p{percent}_ns"], exact, delta=exact * 0.02)

    def test_begins_meet_ends_by_time_and_async_spans_by_category_and_id(self):
        report = self.report(TRACES / "halves.json")
        totals = {"load": 40, "parse": 15.5, "request": 60, "read": 3}
        self.assertEqual(column(report, "cpu_total_ns"), totals)
        self.assertEqual(column(report, "self_cpu_ns"), {"load": 24.5, "parse": 15.5})
        self.assert_warnings(report)

    def test_async_spans_with_one_id_stay_apart_by_process_category_and_name(self):
        def pair(name, start, end, **key):
            key = {"cat": "c", "id": 1} | key
            return [half("b", start, name, **key), half("e", end, name, **key)]

        events = pair("a", 0, 10) + pair("b", 1, 12) + pair("c", 2, 14, cat="other")
        events += pair("d", 3, 16, pid=2) + pair("e", 4, 18, id=2)
        totals = {"a": 10, "b": 11, "c": 12, "d": 13, "e": 14}
        self.assertEqual(column(self.of(events), "cpu_total_ns"), totals)

    def test_wall_time_spans_device_work_but_not_the_profilers_own_span(self):
        report = self.of([span("all", 0, 900, "TRACE"), span("a", 100, 1), kernel(20)])
        self.assertEqual(report["totals"]["wall_ns"], 420_000)


class Halves(TraceCase):
    def totals(self, events, **warnings):
        report = self.of(events)
        self.assert_warnings(report, **warnings)
        return column(report, "cpu_total_ns")

    def test_an_end_finds_the_begin_of_its_name_whatever_the_order_of_ties(self):
        spans = {"in": (0, 10), "out": (0, 30), "next": (10, 30), "empty": (10, 10)}
        events = [half(p, t, n) for n, ts in spans.items() for p, t in zip("BE", ts, strict=True)]
        for seed in range(20):
            random.Random(seed).shuffle(events)
            self.assertEqual(self.totals(events), {"in": 10, "out": 30, "next": 20})

    def test_an_end_passes_over_begins_that_lost_their_ends(self):
        events = [half("B", 0, "main"), *[half("B", 10, "lost")] * 100, half("E", 100, "main")]
        totals = self.totals([*events, span("later", 200, 800)], unmatched_begin=100, overlap=1)
        self.assertEqual(totals, {"main": 100, "lost": 990, "later": 800})

    def test_an_end_with_other_text_closes_the_innermost_begin(self):
        events = [half("B", 0, "a"), half("B", 1, "b"), half("E", 5, "done"), half("E", 9, "done")]
        self.assertEqual(self.totals(events), {"a": 9, "b": 4})

    def test_an_ends_arguments_are_added_to_its_begins_and_win(self):
        events = [half("B", 0, "a", args={"Input Dims": [[1]]}), half("B", 1, "b", args=ids(0, 5))]
        events += [half("E", 2, args={"Input Dims": [[2]]})]
        events += [half("E", 9, args={"External id": 4, "Input Dims": [[3]]}), kernel(1, 70, 5)]
        events += [half("B", 20, "k", 7, cat="kernel"), half("E", 23, tid=7, args=ids(71, 4))]
        report = self.of(events, "--group-by", "shape")
        self.assertEqual(owners(report), {"a": 3, "b": 1})
        self.assertEqual([row["shapes"] for row in report["rows"]], ["[[3]]", "[[2]]"])

    def test_an_event_of_any_phase_shows_how_far_its_thread_got(self):
        for phase in "sftnNODPCiR":
            events = [half("B", 0, "a"), half(phase, 20, "q"), half(phase, 50, "q")]
            events += [half(phase, 99, "q", 17), half(phase, 98, "q", pid=2), half(phase, 30, "q")]
            self.assertEqual(self.totals(events, unmatched_begin=1), {"a": 50}, phase)


class DeviceWork(TraceCase):
    def test_unclaimed_work_goes_to_the_process_that_launches_on_its_device(self):
        events = [span("Buffer Request", 0, 5, "overhead", pid=-1), span("load", 0, 5, pid=2)]
        events += [span("on the device's own pid", 0, 5, "other", pid=0)]
        for device, pid in enumerate((6, 5)):
            events += [span("ProfilerStep#1", 0, 900, pid=pid), launch(1, pid) | {"pid": pid}]
            events += [kernel(pid, pid) | {"pid": device}, kernel(10 * pid) | {"pid": device}]

        def device_time(events):
            rows = self.of(events, "--view", "steps")["rows"]
            return {row["pid"]: row["device_total_ns"] / 1000 for row in rows}

        self.assertEqual(device_time(events), {5: 55, 6: 66})
        self.assertEqual(device_time([*events, kernel(100) | {"pid": 3}]), {5: 155, 6: 66})

    def test_a_launch_gives_its_work_to_the_innermost_span_that_is_no_api_call(self):
        events = [span("op", 0, 20, args=ids(external=1)), span("frame", 2, 9, "python_function")]
        events += [span("cudaGraphLaunch", 3, 5, "cuda_runtime"), launch(4, 70)]
        events += [kernel(5, 70, 1), kernel(6, 70, 1, ts=1)]
        self.assertEqual(owners(self.of(events)), {"frame": 11})
        self.assertEqual(owners(self.of(events, *COMPAT)), {"op": 11})

    def test_the_external_id_serves_when_the_launch_does_not(self):
        events = [span("late", 30, 5, args=ids(external=1)), launch(50, 71)]
        events += [span("early", 0, 5, tid=2, args=ids(external=1))]
        events += [kernel(1, 70, 1), kernel(2, 71, 1), kernel(4, 72, 9), kernel(8)]
        self.assertEqual(owners(self.of(events)), {"late": 3, "[unattributed]": 12})
        self.assertEqual(owners(self.of(events, *COMPAT)), {"late": 3})

    def test_external_ids_that_repeat_the_correlation_link_nothing(self):
        events = [span("op", 0, 20), span("note", 1, 9, "user_annotation"), launch(2, 2)]
        events += [span("bystander", 30, 1, args=ids(external=3)), kernel(5, 2, 2), kernel(7, 3, 3)]
        self.assertEqual(owners(self.of(events)), {"note": 5, "[unattributed]": 7})
        self.assertEqual(owners(self.of(events, *COMPAT)), {"op": 5})

    def test_ids_that_differ_only_in_high_bits_stay_apart(self):
        events = []
        for i, number in enumerate([5, 5 + 2**32, 5 - 2**32, 2**63 + 5, "0x5"]):
            events += [span(f"op{i}", i * 10, 5), launch(i * 10 + 1, number), kernel(i + 1, number)]
        self.assertEqual(owners(self.of(events)), {f"op{i}": i + 1 for i in range(5)})

    def test_every_spelling_of_a_category_counts(self):
        apis = "cuda_runtime cuda_driver Runtime xpu_runtime XPU_DRIVER mtia_runtime".split()
        works = "Kernel gpu_memcpy gpu_memset Memcpy Memset mtia_ccp_events".split()
        events = [span("op", 0, 99, "Operator")]
        for i, (api, work) in enumerate(zip(apis, works, strict=True)):
            events += [launch(i * 2, i) | {"cat": api}, kernel(1 << i, i, cat=work)]
        self.assertEqual(owners(self.of(events)), {"op": 63})

    def test_syncs_and_device_annotations_count_only_for_pytorch(self):
        events = [span("op", 0, 9, args=ids(external=1)), kernel(1, 70, 1)]
        events += [kernel(2, 71, 1, "sync", "cuda_sync")]
        events += [kernel(4, None, 1, "note", "gpu_user_annotation")]
        self.assertEqual(owners(self.of(events)), {"op": 1})
        report = self.of(events, *COMPAT)
        self.assertEqual(owners(report), {"op": 3, "sync": 2, "note": 4})
        self.assertEqual(report["totals"]["self_device_ns"], 3000)

    def test_a_trace_of_device_work_alone_is_read(self):
        self.assertEqual(owners(self.of([kernel(3, 1)])), {"[unattributed]": 3})

    def test_counter_ranges_pair_with_launches_only_if_the_counts_agree(self):
        trace = json.loads((TRACES / "counters.json").read_text())["traceEvents"]
        report = self.of(trace, "--view", "kernels")
        self.assertEqual(calls(report), {"gemm": 1, "clamp": 1})
        self.assertEqual(report["totals"]["self_device_ns"], 0)
        self.assert_warnings(report)
        self.assert_warnings(self.of(trace[:-1]), unpaired_counters=1)
        timed = self.of([*trace, kernel(5, 1, name="gemm<float>")], "--view", "kernels")
        self.assertEqual(calls(timed), {"gemm<float>": 1, "clamp": 1})
        self.assertEqual(
            column(timed, "dram__bytes_read.sum", 1), {"gemm<float>": 4096, "clamp": 64}
        )
        trace[-1]["args"]["dram__bytes_read.sum"] = "n/a"
        self.assert_warnings(self.of(trace), invalid_counter=1)


class PyTorch(TraceCase):
    def test_a_removed_childs_work_replaces_its_parents(self):
        events = [span("op", 0, 9, args=ids(external=1)), span("op", 1, 7, args=ids(external=2))]
        events += [kernel(1, 70, 1), kernel(2, 71, 2)]
        self.assertEqual(column(self.of(events, *COMPAT), "self_device_ns"), {"op": 2, "k": 3})
        self.assertEqual(owners(self.of(events)), {"op": 3})

    def test_bookkeeping_operators_are_removed_before_nesting(self):
        events = [span("op", 0, 9), span("aten::is_leaf", 1, 1), span("op", 3, 3)]
        self.assertEqual(calls(self.of(events, *COMPAT)), {"op": 1})
        self.assertEqual(calls(self.of(events)), {"op": 2, "aten::is_leaf": 1})

    def test_rows_come_in_the_order_of_their_first_start_on_any_thread(self):
        events = [span("c", 30, 1), span("a", 0, 9), kernel(1, ts=20), span("b", 10, 1, tid=2)]
        self.assertEqual(list(by_name(self.of(events, *COMPAT))), ["a", "b", "k", "c"])

    def test_shapes_are_spelled_one_way(self):
        spellings = [[[2, 3], []], [[2.0, "3"], []], "[[2,3],[]]", [[[2, 3], [2, 3]], []], []]
        events = [span("op", i, 1, args={"Input dims": s}) for i, s in enumerate(spellings)]

        def shapes(*options):
            rows = self.of(events, "--group-by", "shape", *options)["rows"]
            return {row["shapes"]: row["calls"] for row in rows}

        self.assertEqual(shapes(), {"[[2, 3], []]": 3, "[[[2, 3], [2, 3]], []]": 1, "[]": 1})
        self.assertEqual(shapes(*COMPAT), {"[[2, 3], []]": 3, "[[], []]": 1, "[]": 1})

    def test_steps_share_a_row_and_keep_their_numbers(self):
        trace = TRACES / "training.json"
        self.assertEqual(calls(self.report(trace))["ProfilerStep*"], 2)
        steps = self.report(trace, "--view", "steps")["rows"]
        self.assertEqual([row["step"] for row in steps], [4, 5])

    def test_a_step_marked_on_two_threads_of_a_process_is_one_step(self):
        events = [span("ProfilerStep#0", 0, 90), span("ProfilerStep#0", 5, 90, tid=2)]
        events += [span("ProfilerStep#0", 0, 70, pid=2), span("ProfilerStep#0", 200, 10)]
        exported = self.folder / "exported.json"
        self.scopetab("report", self.write_trace(events), "--format", "chrome", "-o", exported)
        for report in (
            self.of(events, "--view", "steps"),
            self.report(exported, "--view", "steps"),
        ):
            steps = [(row["pid"], row["duration_ns"] / 1000) for row in report["rows"]]
            self.assertEqual(steps, [(1, 95), (1, 10), (2, 70)])

    def test_rows_split_by_the_nearest_python_frames(self):
        events = [span(name, ts, 5, "python_function") for name, ts in (("f", 0), ("g", 10))]
        events += [span("op", 1, 1), span("op", 3, 1), span("op", 11, 1)]
        rows = self.of(events, "--group-by", "python:1")["rows"]
        stacks = {row["python_stack"]: row["calls"] for row in rows if row["name"] == "op"}
        self.assertEqual(stacks, {"f": 2, "g": 1})


class Memory(TraceCase):
    EVENTS = [
        span("outer", 0, 100),
        span("inner", 10, 10),
        span("other", 12, 3, tid=2),
        memory(10, 1000),
        memory(13, 7, tid=2, device=1),
        memory(18, -600),
        memory(20, 50),
        memory(200, -450),
    ]

    def test_a_record_belongs_to_the_innermost_open_span_of_its_thread(self):
        report = self.of(self.EVENTS, "--columns", "memory")
        self.assertEqual(column(report, "self_cpu_mem_bytes", 1), {"inner": 400, "outer": 50})
        self.assertEqual(column(report, "cpu_mem_bytes", 1), {"inner": 400, "outer": 450})
        self.assertEqual(column(report, "device_mem_bytes", 1), {"other": 7})
        self.assertEqual(column(report, "cpu_peak_bytes", 1), {"inner": 1000, "outer": 1000})

    def test_for_pytorch_it_belongs_to_every_span_around_its_time(self):
        report = self.of(self.EVENTS, *COMPAT)
        self.assertEqual(column(report, "self_cpu_mem_bytes", 1), {"inner": 450, "[memory]": -450})
        self.assertEqual(
            column(report, "device_mem_bytes", 1), {"outer": 7, "inner": 7, "other": 7}
        )
        self.assertEqual(calls(report)["[memory]"], 1)


if __name__ == "__main__":
    main()
