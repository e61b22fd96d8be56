"""The gpu view, and --device-time span."""

from harness import SHARED, by_name, main, needs_shared
from traces import TraceCase, launch, random_program, span, step


def instants(events):
    return {at for event in events for at in range(event["ts"], event["ts"] + event["dur"])}


class Gpu(TraceCase):
    def rows(self, events, *options):
        return self.report(self.write_trace(events), "--view", "gpu", *options)["rows"]

    def test_figures_equal_a_count_of_microseconds(self):
        for seed in range(10):
            events = random_program(seed)
            rows = self.rows(events)
            self.assertEqual([row["device_id"] for row in rows], [0, 1])
            for row in rows:
                work = [e for e in events if e["args"].get("device") == row["device_id"]]
                busy = instants(work)
                compute = instants(e for e in work if e["name"] == "k")
                talk = instants(e for e in work if e["name"] == "ncclKernel_x")
                self.assert_fields(
                    row,
                    busy_ns=1000 * len(busy),
                    idle_ns=1000 * (max(busy) + 1 - min(busy) - len(busy)),
                    compute_ns=1000 * len(compute),
                    communication_ns=1000 * len(talk),
                    copy_ns=1000 * len(instants(e for e in work if e["cat"] != "kernel")),
                    overlap_ns=1000 * len(compute & talk),
                )

    def test_nccl_and_rccl_kernels_are_communication(self):
        for name in "ncclDevKernel_AllGather", "void ncclKernel<1>()", "rccl_main_kernel":
            self.assertEqual(self.rows(launch(0, name, 5, 3))[0]["communication_ns"], 3000)

    def test_the_longest_gaps_name_what_the_launching_thread_ran(self):
        events = [span("train", 0, 900), span("read", 20, 400), span("decode", 30, 300)]
        events += [span("log", 510, 100), span("sleep", 0, 2000, tid=2)]
        for at in 0, 500, 650, 660, 662:
            events += launch(at, "k", at + 2, 8)
        (row,) = self.rows(events)
        self.assert_fields(
            row, gap1_ns=492_000, gap1_start_ns=10_000, gap2_ns=142_000, gap3_ns=2000
        )
        self.assert_fields(row, gap1_scope="train > read > decode", gap2_scope="train > log")
        text = self.scopetab("report", "trace.json", "--view", "gpu").stdout
        self.assertIn("idle for 492.000us from 10.000us, during: train > read > decode", text)

    def test_a_gap_before_another_thread_launches_names_the_thread_that_ran(self):
        events = [span("forward", 0, 100), *launch(1, "k", 2, 3)]
        events += [span("backward", 100, 9, tid=2), *launch(101, "k", 102, 3, tid=2)]
        self.assertEqual(self.rows(events)[0]["gap1_scope"], "forward")

    def test_a_gap_is_not_blamed_on_a_call_that_ran_for_a_sliver_of_it(self):
        events = [*launch(1, "k", 2, 3), span("copy", 990, 10), *launch(1000, "k", 1005, 3)]
        self.assertNotIn("gap1_scope", self.rows(events)[0])
        events.append(span("load", 100, 400))
        self.assert_fields(self.rows(events)[0], gap1_scope="load", gap1_scope_ns=400_000)
        text = self.scopetab("report", "trace.json", "--view=gpu").stdout
        self.assertIn("400.000us of it during: load", text)

    def test_skipped_steps_are_not_idle_time(self):
        events = [step(n, 100 * n, 100) for n in range(3)]
        for at in 10, 40, 110, 140, 210, 240:
            events += launch(at, "k", at + 150, 10)
        self.assert_fields(self.rows(events, "--steps=0,2")[0], busy_ns=40_000, idle_ns=40_000)

    def test_ranks_have_rows_of_their_own_in_order(self):
        self.write_rank(launch(0, "k", 5, 3), 10, "run/a.json")
        self.write_rank(launch(0, "k", 5, 4), 2, "run/b.json")
        rows = self.report("run", "--view", "gpu")["rows"]
        self.assertEqual([(row["rank"], row["busy_ns"]) for row in rows], [(2, 4000), (10, 3000)])

    def test_processes_of_one_rank_share_a_row_and_others_do_not(self):
        other = [span("wait", 0, 30, pid=2), *launch(20, "k", 22, 4), *launch(24, "k", 6, 4)]
        for event in other[1::2]:
            event["pid"] = 2
        events = [*launch(0, "k", 5, 3), *other]
        (row,) = self.report(self.write_rank(events, 0, "ranked.json"), "--view=gpu")["rows"]
        self.assert_fields(row, name="GPU 0", busy_ns=9000, idle_ns=12_000, gap1_scope="wait")
        rows = self.report(self.write_trace(events), "--view=gpu")["rows"]
        self.assertEqual([row["name"] for row in rows], ["GPU 0, pid 1", "GPU 0, pid 2"])

    def test_a_window_says_that_it_leaves_out_work_launched_earlier(self):
        path = self.write_trace([span("a", 0, 1000), *launch(3, "k", 500, 400)])
        text = self.scopetab("report", path, "--view=gpu", "--from=400us").stdout
        self.assertRegex(text, "No device work was launched in(.|\n)*even if it ran inside")
        self.assertNotIn("has no device work", text)

    @needs_shared
    def test_rank_0_matches_holistic_trace_analysis(self):
        path = SHARED / "conformance/public/rank-0/trace.json.gz"
        for source in path, self.saved(path, "--timeline"):
            (row,) = self.report(source, "--view", "gpu")["rows"]
            self.assert_fields(
                row, idle_ns=675_191_000, span_ns=1_222_847_000, overlap_percent=14.95
            )

    def test_without_device_work_it_says_so(self):
        path = self.write_trace([span("a", 0, 5)])
        self.assertIn("no device work", self.scopetab("report", path, "--view", "gpu").stdout)

    def test_without_events_it_asks_for_a_timeline(self):
        self.assert_needs_timeline("--view", "gpu")


class DeviceSpan(TraceCase):
    def spans(self, events, *options):
        report = self.report(self.write_trace(events), "--device-time", "span", *options)
        return {
            name: (row["self_device_ns"] // 1000, row["device_total_ns"] // 1000)
            for name, row in by_name(report).items()
            if row["device_total_ns"]
        }

    def test_a_gap_counts_for_the_call_around_it(self):
        events = [span("outer", 0, 50), span("inner", 10, 20)]
        events += [*launch(2, "k", 100, 10), *launch(12, "k", 150, 30)]
        self.assertEqual(self.spans(events), {"outer": (50, 80), "inner": (30, 30)})
        self.assertEqual(self.spans(events, "--view", "kernels"), {"k": (40, 40)})

    def test_children_that_overlap_are_taken_out_once(self):
        events = [span("outer", 0, 50), span("a", 10, 5), span("b", 20, 5), *launch(1, "k", 90, 1)]
        events += [*launch(11, "k", 100, 30), *launch(21, "k", 110, 40, stream=8)]
        self.assertEqual(self.spans(events), {"outer": (10, 60), "a": (30, 30), "b": (40, 40)})

    def test_threads_that_share_a_stream_do_not_both_count_its_time(self):
        events = [span("step", 0, 90), *launch(1, "k", 100, 10), *launch(80, "k", 190, 10)]
        events += [span("backward", 20, 40, tid=2), *launch(21, "k", 120, 20, tid=2)]
        events += launch(50, "k", 150, 30, tid=2)
        self.assertEqual(self.spans(events), {"step": (40, 100), "backward": (60, 60)})

    def test_the_time_between_calls_is_no_part_of_either(self):
        events = [span("a", 0, 5), span("a", 5, 5), *launch(1, "k", 20, 2), *launch(5, "k", 90, 3)]
        self.assertEqual(self.spans(events), {"a": (5, 5)})

    def test_recursion_counts_the_outer_span_once(self):
        events = [span("f", 0, 9), span("f", 4, 4), *launch(1, "k", 20, 2), *launch(5, "k", 30, 3)]
        self.assertEqual(self.spans(events), {"f": (13, 13)})

    def test_unattributed_work_stays_a_sum(self):
        events = [*launch(1, "k", 20, 2), *launch(5, "k", 90, 3)]
        self.assertEqual(self.spans(events), {"[unattributed]": (5, 5)})

    def test_without_events_it_asks_for_a_timeline(self):
        self.assert_needs_timeline("--device-time", "span")


main()
