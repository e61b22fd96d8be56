"""scopetab explain and waiting across ranks, on traces: each fault alone, and none."""

import json
import shlex

from harness import SHARED, by_name, main, needs_shared
from traces import TraceCase, allocation, span, step
from training import LOADER, call, launched, operator

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32"


def loop(steps=8, clock=0, **faults):
    """Steps that keep a GPU busy for 1000 us. A fault is its time, or a function of the step."""
    events, now = [], clock
    for number in range(steps):
        start = now
        time = {name: f(number) if callable(f) else f for name, f in faults.items()}
        events.append(span(LOADER, now, 2 + time.get("loader", 0), "user_annotation"))
        now += 2 + time.get("loader", 0)
        for copy in ("Pageable", "Pinned"):
            if copy in time:
                name = f"Memcpy HtoD ({copy} -> Device)"
                events += launched(now, name, now + 2, time[copy], cat="gpu_memcpy")
                now += time[copy]
        events.append(operator("prepare", now + 1, 1 + time.get("host", 0)))
        now += 2 + time.get("host", 0)
        for _ in range(4):
            length = 250 + time.get("kernel", 0)
            events += [operator("aten::mm", now, 4), *launched(now + 1, "gemm", now + 4, length)]
            if "item" in time:
                events.append(operator("aten::item", now + 5, length + 2))
                events.append(call("cudaStreamSynchronize", now + 6, length))
            now += length + 7 + time.get("item", 0) + time.get("gap", 0)
        if "collective" in time:
            events += launched(now, ALL_REDUCE, now + 2, time["collective"], stream=8)
            events.append(call("cudaDeviceSynchronize", now + 1, time["collective"] + 2))
            now += time["collective"] + 4
        events += [allocation(start + 1, time.get("leak", 0) + 8192), allocation(now - 1, -8192)]
        events.append(step(number, start, now - start))
    return events


class ExplainCase(TraceCase):
    def explain(self, *arguments):
        self.result = json.loads(self.scopetab("explain", "--format=json", *arguments).stdout)
        stakes = [finding["at_stake_ns"] for finding in self.result["findings"]]
        self.assertEqual(stakes, sorted(stakes, reverse=True))
        self.first = (self.result["findings"] or [{}])[0]
        return [finding["code"] for finding in self.result["findings"]]

    def codes(self, **faults):
        return self.explain(self.write_trace(loop(**faults)))


class Findings(ExplainCase):
    def test_a_healthy_loop_is_only_gpu_bound(self):
        self.assertEqual(self.codes(), ["gpu_bound"])
        self.assertIn("aten::mm", self.first["message"])
        self.assert_fields(self.result["step"], duration_ns=1032000, compute_ns=1000000)

    def test_each_fault_comes_first_with_the_time_that_it_takes(self):
        for code, faults, stake_us in (
            ("input_bound", {"loader": 300}, 8 * 302),
            ("launch_bound", {"host": 500}, 8 * 530),
            ("slow_copy", {"Pageable": 400}, 8 * 400),
            ("exposed_communication", {"collective": 400}, 8 * 400),
            ("sync_stall", {"item": 200}, 8 * 3 * 207),
            ("slow_steps", {"host": lambda number: 5000 * (number == 4)}, 5000),
            ("memory_growth", {"leak": 1 << 20}, 8 * 1032),
        ):
            with self.subTest(code):
                self.assertEqual(self.codes(**faults)[0], code)
                self.assertAlmostEqual(self.first["at_stake_ns"] / 1000, stake_us, delta=10)
                self.assertNotIn("rank", self.first)
                self.scopetab(*shlex.split(self.first["command"])[1:])

    def test_what_only_looks_like_a_fault(self):
        self.assertEqual(self.codes(Pinned=400), ["gpu_bound"])
        self.assertEqual(self.codes(gap=200), ["launch_bound"])
        self.assertEqual(self.codes(host=lambda number: 50000 * (number == 0)), ["gpu_bound"])
        self.assertIn("warm-up", " ".join(self.result["notes"]))
        self.assertEqual(self.codes(leak=lambda number: (number < 3) << 24), ["gpu_bound"])

    def test_a_loader_that_delivers_in_bursts_is_input_and_no_outlier(self):
        self.assertEqual(
            self.codes(loader=lambda number: 4000 * (number % 4 == 2)), ["input_bound"]
        )

    def test_a_slow_step_is_named_with_its_cause(self):
        self.codes(host=lambda number: 5000 * (number == 4))
        self.assertRegex(self.first["evidence"], "Step 4 .* in prepare")
        self.assertEqual(self.explain("trace.json", "--steps", "5-"), ["gpu_bound"])

    def test_a_step_in_which_the_device_catches_up_is_not_slow(self):
        events = [step(number, 100 * number, 100) for number in range(5)] + [step(5, 500, 5510)]
        for number in range(6):
            events += launched(100 * number, "k", 5 + 1000 * number, 1000)
        events.append(call("cudaDeviceSynchronize", 510, 5499))
        self.assertEqual(self.explain(self.write_trace(events)), ["gpu_bound"])

    def test_without_steps_set_up_is_not_launch_bound(self):
        events = [*launched(0, "k", 2, 10), *launched(90000, "k", 90002, 10)]
        for number in range(30):
            events += launched(90020 + number * 100, "k", 90022 + number * 100, 99)
        self.assertEqual(self.explain(self.write_trace(events)), [])
        self.assertIn("set-up", " ".join(self.result["notes"]))

    def test_steps_that_launch_nothing_are_not_launch_bound(self):
        events = [*launched(0, "k", 2, 10), *(step(at, 100 + 50 * at, 50) for at in range(4))]
        self.assertEqual(self.explain(self.write_trace(events)), [])

    def test_totals_alone_give_the_same_first_finding(self):
        for code, faults in (
            ("gpu_bound", {}),
            ("input_bound", {"loader": 300}),
            ("launch_bound", {"host": 500}),
            ("slow_copy", {"Pageable": 400}),
        ):
            self.assertEqual(self.explain(self.saved(self.write_trace(loop(**faults))))[0], code)
            self.assertTrue(self.result["step"]["estimated"])

    def test_text_fits_a_screen_and_shows_control_characters(self):
        events = loop(loader=400, host=900, Pageable=400, collective=400, leak=1 << 20)
        events += [operator("\x1b[2J", 3000 * at + 900, 800, tid=2) for at in range(8)]
        text = self.scopetab("explain", self.write_trace(events).name).stdout
        self.assertLessEqual(len(text.splitlines()), 50)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)
        self.assertEqual(text.count("More: scopetab report trace.json "), 5)
        self.assertIn(r"\x1b[2J", text)

    def test_wrong_usage_and_bad_input(self):
        self.scopetab("explain", status=2)
        self.assertIn("json", self.scopetab("explain", "--format=csv", "x", status=2).stderr)
        self.assertIn("missing.json", self.scopetab("explain", "missing.json", status=1).stderr)
        self.assertEqual(self.explain(self.write_trace([])), [])
        self.assertTrue(self.result["warnings"])

    @needs_shared
    def test_real_gpu_runs(self):
        for path, expected in (
            ("gpu/traces/gpt-gpu-bound.json.gz", ["gpu_bound"]),
            ("gpu/traces/input-bound.json.gz", ["input_bound", "launch_bound"]),
            ("gpu/traces/compiled-launch-bound.json.gz", ["launch_bound"]),
            ("gpu/profiles/gpt-ops.sctab", ["gpu_bound"]),
            ("conformance/public/training-15mb/trace.json.gz", ["gpu_bound"]),
            ("conformance/public/rank-0/trace.json.gz", ["launch_bound", "exposed_communication"]),
        ):
            self.assertEqual(self.explain(SHARED / path), expected, path)
        # AlexNet's weights go to the device from pageable memory at this time.
        alexnet = SHARED / "conformance/public/alexnet/trace.json.gz"
        self.assertEqual(self.explain(alexnet, "--from=30.425s", "--to=30.51s"), ["slow_copy"])


class Ranks(ExplainCase):
    def write_ranks(self, late=1, count=4, **fault):
        """The late rank's fault takes 600 us of each step, for which the others wait."""
        for rank in range(count):
            faults = {"collective": 50, **fault} if rank == late else {"collective": 650}
            self.write_rank(loop(clock=rank * 777777, **faults), rank, f"ranks/{rank}.json")

    def test_the_rank_that_comes_last_is_blamed_with_what_it_did(self):
        for fault, cause in (
            ({"host": 600}, "in prepare"),
            ({"loader": 600}, "in enumerate(DataLoader)"),
            ({"kernel": 150}, "GPU time than they did in aten::mm"),
        ):
            self.write_ranks(2, **fault)
            self.assertEqual(self.explain("ranks"), ["straggler"])
            self.assert_fields(self.first, rank=2, at_stake_ns=8 * 600000)
            self.assertIn(cause, self.first["message"])

    def test_ranks_that_take_turns_have_no_straggler(self):
        for rank in range(2):
            events = loop(
                host=lambda number, rank=rank: 300 * (number % 2 == rank),
                collective=lambda number, rank=rank: 350 - 300 * (number % 2 == rank),
            )
            self.write_rank(events, rank, f"ranks/{rank}.json")
        self.assertIn("exposed_communication", self.explain("ranks"))
        self.assertNotIn("straggler", self.explain("ranks"))

    def test_waiting_that_compute_hides_is_no_finding(self):
        for rank in range(2):
            events = loop()
            for start in range(0, 8 * 1032, 1032):
                events += launched(start + 9, ALL_REDUCE, start + 20, 900 - 800 * rank, stream=8)
            self.write_rank(events, rank, f"ranks/{rank}.json")
        self.assertEqual(self.explain("ranks"), ["gpu_bound"])

    def test_the_views_split_waiting_from_transfer_and_agree(self):
        self.write_ranks(2, host=600)
        steps = self.report("ranks", "--view", "steps")
        waited = {(row["rank"], row["waiting_ns"]) for row in steps["rows"]}
        self.assertEqual(waited, {(0, 600000), (1, 600000), (2, 0), (3, 600000)})
        ranks = self.report("ranks", "--view", "ranks")
        expected = {"slowest_rank": 2, "waiting_ns": 6 * 600000, "transfer_ns": 8 * 50000}
        for report in (steps, ranks):
            self.assert_fields(report["totals"], **expected)
            self.assertIn("more than the others in prepare", " ".join(report["notes"]))
        for name in ("ProfilerStep*", "cudaDeviceSynchronize", "prepare"):
            self.assertEqual(by_name(ranks)[name]["slowest_rank"], 2, name)
        row = by_name(self.report("ranks", "--view", "ranks", "--weight", "device"))[
            "ProfilerStep*"
        ]
        self.assert_fields(row, slowest_rank=2, waiting_ns=6 * 600000)

    def gloo_rank(self, rank):
        events = []
        for start in range(0, 6000, 1000):
            events += [
                step(start // 1000, start, 1000),
                operator("aten::mm", start, 100 + 700 * rank),
            ]
            begin = start + 100 + 700 * rank
            events.append(span("backward", begin, start + 990 - begin, "user_annotation"))
            events.append(span("gloo:all_reduce", begin, start + 850 - begin, tid=2))
        return self.write_rank(events, rank, f"ranks/{rank}.json")

    def test_on_a_cpu_the_waiting_rank_is_not_the_slow_one(self):
        paths = [self.gloo_rank(rank) for rank in range(2)]
        rows = by_name(self.report("ranks", "--view", "ranks"))
        self.assert_fields(rows["gloo:all_reduce"], waiting_ns=3 * 700000, transfer_ns=300000)
        self.assertEqual({row["slowest_rank"] for row in rows.values()}, {1})
        self.assertEqual(self.explain(*paths), ["straggler"])
        self.scopetab("merge", "-o", "totals.sctab", "ranks")
        self.assertEqual(self.explain("totals.sctab"), ["straggler"])
        self.assertEqual(self.first["rank"], 1)
        rows = by_name(self.report("totals.sctab", "--view", "ranks"))
        self.assertEqual(rows["gloo:all_reduce"]["slowest_rank"], 1)

    def test_a_merge_that_pools_the_trees_still_knows_who_waited(self):
        for rank in range(2):
            events = json.loads(self.gloo_rank(rank).read_text())["traceEvents"]
            events += [span(f"n{at}", 7000 + at, 1, tid=3) for at in range(33000)]
            self.write_rank(events, rank, f"ranks/{rank}.json")
        self.scopetab("merge", "-o", "pool.sctab", "ranks")
        report = self.report("pool.sctab", "--view", "ranks", "--filter", "gloo")
        self.assert_fields(report["rows"][0], slowest_rank=1, waiting_ns=3 * 700000)
        self.assertIn("more than the others in aten::mm", " ".join(report["notes"]))
        self.assertEqual(self.explain("pool.sctab"), ["exposed_communication"])
        self.assertIn("merged into one tree", " ".join(self.result["notes"]))

    def test_collectives_that_do_not_pair_up_are_counted(self):
        self.write_ranks(count=2, host=600)
        extra = launched(9, ALL_REDUCE, 20, 5, stream=9)
        self.write_rank(loop(collective=650) + extra, 0, "ranks/0.json")
        report = self.report("ranks", "--view", "ranks")
        self.assertEqual(report["totals"]["collectives"], 7)
        self.assertRegex(" ".join(report["notes"]), "match none.*: 3")


if __name__ == "__main__":
    main()
