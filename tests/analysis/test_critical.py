"""The split of a step and the critical path, on traces that were worked out on paper."""

import random

from harness import SCOPETAB, SHARED, by_name, main, needs_shared
from traces import TraceCase, random_program, span, step
from training import LOADER, call, kernel, launched, operator, sync_record

PARTS = ("compute_ns", "communication_ns", "copy_ns", "input_ns", "host_ns")
BACKWARD = "autograd::engine::evaluate_function: MmBackward0"


class Split(TraceCase):
    def split(self, events, *options):
        row = self.report(self.write_trace(events), "--view", "steps", *options)["rows"][0]
        return [row[part] // 1000 for part in PARTS]

    def test_each_instant_takes_the_first_part_that_fits(self):
        events = [
            step(1, 0, 1000),
            span(LOADER, 400, 400, "user_annotation"),
            *launched(1, "gemm", 100, 200),
            *launched(3, "ncclDevKernel_AllReduce", 250, 150, stream=8),
            *launched(5, "Memcpy HtoD", 350, 150, stream=9, cat="gpu_memcpy"),
            *launched(7, "runs past the step", 950, 500),
        ]
        self.assertEqual(self.split(events), [250, 100, 100, 300, 250])

    def test_without_a_device_a_loader_and_a_wait_come_before_operators(self):
        events = [
            step(1, 0, 1000),
            span(LOADER, 0, 200, "user_annotation"),
            operator("aten::stack", 50, 100),
            operator("aten::mm", 200, 300),
            span("gloo:all_reduce", 400, 400, "user_annotation", tid=2),
            operator("aten::mm", 850, 100, tid=3),
        ]
        self.assertEqual(self.split(events), [300, 300, 0, 200, 200])

    def test_a_pattern_names_more_communication(self):
        events = [step(1, 0, 100), *launched(1, "my_exchange", 10, 50)]
        self.assertEqual(self.split(events), [50, 0, 0, 0, 50])
        self.assertEqual(self.split(events, "--communication", "exchange"), [0, 50, 0, 0, 50])

    def test_parts_equal_a_count_of_microseconds(self):
        for seed in range(4):
            events = random_program(seed)
            kinds = {}
            for event in events:
                if event["pid"] == 0:
                    kind = 1 if "nccl" in event["name"] else 0 if event["cat"] == "kernel" else 2
                    for instant in range(event["ts"], event["ts"] + event["dur"]):
                        kinds[instant] = min(kind, kinds.get(instant, 4))
            counted = [sum(kinds.get(at, 4) == kind for at in range(4100)) for kind in range(5)]
            self.assertEqual(self.split([step(0, 0, 4100), *events]), counted, seed)


class Critical(TraceCase):
    def path(self, events):
        report = self.report(self.write_trace(events), "--view", "critical")
        self.notes = " ".join(report["notes"])
        times = {row["name"]: row["critical_ns"] // 1000 for row in report["rows"]}
        self.assertEqual(sum(times.values()) * 1000, report["totals"]["critical_ns"])
        return times

    def test_work_on_another_stream_and_operators_that_run_ahead_are_off_the_path(self):
        events = [
            step(1, 0, 1000),
            operator("A", 0, 30),
            *launched(10, "a", 25, 400, length=10),
            operator("B", 30, 30),
            *launched(40, "b", 55, 100, stream=20),
            *launched(70, "c", 428, 297),
            call("cudaDeviceSynchronize", 90, 640),
            operator("D", 730, 270),
        ]
        delays = {"[launch delay]": 5, "[stream delay]": 3, "[sync delay]": 5}
        expected = {"a": 400, "c": 297, "D": 270, "A": 10, "cudaLaunchKernel": 10, **delays}
        self.assertEqual(self.path(events), expected)
        self.assertIn("inferred", self.notes)

    def event_wait(self):
        """Stream 8 waits for `early` on stream 7. `unrelated` ends just after that."""
        return [
            step(1, 0, 1000),
            *launched(0, "early", 10, 500),
            call("cudaEventRecord", 20, 2),
            *launched(30, "unrelated", 40, 475, stream=9),
            call("cudaStreamWaitEvent", 50, 2),
            *launched(60, "waiter", 520, 400, stream=8),
            call("cudaStreamSynchronize", 70, 930),
        ]

    def test_a_recorded_event_wait_leads_to_its_stream(self):
        records = [
            sync_record("Stream Wait Event", 50, stream=8, on_stream=7, recorded=20),
            sync_record("Stream Sync", 70, stream=8),
        ]
        path = self.path(self.event_wait() + records)
        self.assert_fields(path, early=500, waiter=400, unrelated=None)
        self.assertEqual(path["[event delay]"], 10)
        self.assertNotIn("inferred", self.notes)

    def test_an_event_wait_without_a_record_is_inferred_from_times(self):
        events = [event for event in self.event_wait() if event["name"] != "unrelated"]
        self.assert_fields(self.path(events), early=500, waiter=400)
        self.assertIn("2 on this path", self.notes)
        events = [event for event in events if event["name"] != "cudaStreamWaitEvent"]
        self.assert_fields(self.path(events), early=None, **{"[launch delay]": 459})

    def test_an_event_stands_for_what_its_own_stream_waits_for(self):
        events = [
            step(1, 0, 600),
            *launched(0, "source", 10, 400),
            *(call("cudaEventRecord", at, 1) for at in (20, 40)),
            call("cudaStreamWaitEvent", 30, 1),
            sync_record("Stream Wait Event", 30, stream=8, on_stream=7, recorded=20),
            call("cudaEventSynchronize", 50, 370),
            sync_record("Event Sync", 50, on_stream=8, recorded=40),
            *launched(45, "ends later", 50, 365, stream=9),
        ]
        self.assert_fields(self.path(events), source=400, **{"ends later": None})

    def test_a_stream_sync_follows_its_own_stream(self):
        events = [
            step(1, 0, 500),
            *launched(0, "awaited", 10, 480),
            *launched(2, "other", 12, 483, stream=8),
            call("cudaStreamSynchronize", 20, 480),
        ]
        record = sync_record("Stream Sync", 20, stream=7)
        self.assert_fields(self.path([*events, record]), awaited=480, other=None)
        # Without the record, a stream that still has work is not the one.
        behind = launched(4, "behind", 495, 100, stream=8)
        self.assert_fields(self.path(events + behind), awaited=480, other=None)

    def test_a_sync_that_finds_the_device_idle_and_a_query_are_cpu_time(self):
        events = [
            step(1, 0, 300),
            *launched(0, "k", 10, 95),
            call("cudaEventRecord", 5, 1),
            call("cudaEventQuery", 100, 10),
            sync_record("Event Sync", 100, on_stream=7, recorded=5),
            call("cudaDeviceSynchronize", 200, 20),
        ]
        self.assert_fields(self.path(events), k=None, cudaEventQuery=10, cudaDeviceSynchronize=20)

    def test_a_blocking_copy_follows_the_kernel_before_it(self):
        copy = launched(20, "Memcpy DtoH (Device -> Pageable)", 512, 8, cat="gpu_memcpy")
        copy[0].update(name="cudaMemcpyAsync", dur=505)
        path = self.path([step(1, 0, 600), *launched(0, "k", 10, 500), *copy])
        self.assert_fields(path, k=500, cudaMemcpyAsync=None, **{copy[1]["name"]: 8})

    def test_backward_runs_on_the_autograd_thread(self):
        events = [
            step(1, 0, 1000),
            span("backward", 100, 600, "user_annotation"),
            operator(BACKWARD, 150, 200, tid=2),
            operator("aten::mm", 200, 100, tid=2),
            operator(BACKWARD, 400, 250, tid=2),
            operator("a helper's work", 0, 1000, tid=3),
        ]
        expected = {"ProfilerStep*": 400, "backward": 150, BACKWARD: 350, "aten::mm": 100}
        self.assertEqual(self.path(events), expected)
        # Now the step waits for a kernel that the second function launches.
        events += [*launched(600, "k", 610, 380, tid=2), call("cudaDeviceSynchronize", 710, 290)]
        self.assert_fields(self.path(events), k=380, backward=100, **{BACKWARD: 300})

    def test_the_branches_of_a_graph_join(self):
        events = [
            step(1, 0, 700),
            call("cudaGraphLaunch", 0, 50),
            kernel("root", 0, 20, 100),
            kernel("short branch", 0, 120, 50),
            kernel("long branch", 0, 122, 400, stream=8),
            kernel("join", 0, 525, 170),
            call("cudaStreamSynchronize", 60, 640),
        ]
        path = self.path(events)
        self.assert_fields(path, root=100, join=170, cudaGraphLaunch=20)
        self.assert_fields(path, **{"long branch": 400, "short branch": None})

    def test_a_launch_into_a_full_queue_waits_for_the_device(self):
        events = [step(1, 0, 3000)]
        for number in range(600):
            events += launched(2 * number, "k", 10 + 100 * number, 100)
        self.assert_fields(self.path(events), k=None)
        events += launched(1300, "k", 60010, 100, length=1700)
        self.assert_fields(self.path(events), k=2900)
        self.assertIn("queue", self.notes)

    def test_work_from_an_earlier_step_counts_only_inside_this_one(self):
        events = [step(1, 0, 100), step(2, 100, 500), *launched(0, "k", 10, 580)]
        path = self.path([*events, call("cudaDeviceSynchronize", 110, 490)])
        self.assert_fields(path, k=490, **{"ProfilerStep*": 99})

    def test_without_steps_the_path_starts_from_what_ended_last(self):
        path = self.path([operator("A", 0, 20), *launched(50, "k", 60, 500), operator("B", 70, 99)])
        expected = {"A": 20, "[no scope]": 30, "cudaLaunchKernel": 1, "[launch delay]": 9, "k": 500}
        self.assertEqual(path, expected)
        self.assertIn("no steps", self.notes)

    def test_any_program_has_a_path_as_long_as_its_steps(self):
        for seed in range(8):
            pick = random.Random(seed)
            events = random_program(seed, overlaps=True)
            events += [step(0, 0, 1500, tid=3), step(1, 1500, 2500, tid=3)]
            for at in range(0, 3900, 100):
                name = pick.choice(["DeviceSynchronize", "StreamSynchronize", "StreamWaitEvent"])
                events.append(call("cuda" + name, at + 1, pick.randint(0, 98), tid=3))
                events += launched(at, "empty", at + pick.randint(-3, 90), 0, tid=3, stream=at % 3)
            self.assertEqual(sum(self.path(events).values()), 4000, seed)

    def test_a_saved_timeline_gives_the_same_path(self):
        trace = self.write_trace(
            [*self.event_wait(), sync_record("Stream Wait Event", 50, 8, 7, recorded=20)]
        )
        saved = self.report(self.saved(trace, "--timeline"), "--view", "critical")
        self.assertEqual(saved, self.report(trace, "--view", "critical"))
        self.assertIn("early", by_name(saved))
        self.assert_needs_timeline("--view", "critical")

    @needs_shared
    def test_the_worked_cases(self):
        cases = SHARED / "cases/explain", SHARED / "cases/public/flops"
        self.execute(SHARED / "conformance/check", SCOPETAB, *cases)


if __name__ == "__main__":
    main()
