"""--across-threads on traces and on imported stacks."""

from across import AcrossCase
from harness import SHARED, by_name, main, needs_shared

BACKWARD = "autograd::engine::evaluate_function: MmBackward0"


def span(name, start, duration, tid=1, category="cpu_op", pid=1, **arguments):
    place = {"pid": pid, "tid": tid, "ts": start, "dur": duration}
    return {"ph": "X", "name": name, "cat": category, "args": arguments, **place}


def backward_function(start, kernel_us):
    return [
        span(BACKWARD, start, 10, tid=2),
        span("cudaLaunchKernel", start + 1, 2, 2, "cuda_runtime", correlation=start),
        span("gemm", start + 5, kernel_us, 7, "kernel", 0, correlation=start, device=0, stream=7),
    ]


def step(number):
    at = number * 1000
    return [
        span(f"ProfilerStep#{number}", at, 900, category="user_annotation"),
        span("aten::mm", at + 10, 20),
        span("critic", at + 100, 100, category="user_annotation"),
        span("aten::ones_like", at + 101, 5),
        *backward_function(at + 110, 30),
        *backward_function(at + 150, 30),
        span("actor", at + 300, 100, category="user_annotation"),
        *backward_function(at + 310, 7),
        span("aten::pin_memory", at + 120, 50, tid=3),
    ]


class Autograd(AcrossCase):
    def setUp(self):
        super().setUp()
        self.trace = self.write_trace(step(1) + step(2))

    def totals(self, *arguments):
        rows = by_name(self.report(*arguments, "--across-threads"))
        return [
            (rows[name]["cpu_total_ns"] // 1000, rows[name]["device_total_ns"] // 1000)
            for name in ("critic", "actor", "ProfilerStep*")
        ]

    def test_each_backward_function_goes_to_the_span_that_was_open(self):
        self.assertEqual(self.totals(self.trace), [(240, 120), (220, 14), (1860, 134)])
        self.assertEqual(by_name(self.report(self.trace))["critic"]["device_total_ns"], 0)
        self.assert_only_totals_move(self.trace)
        self.assertIn("aten::pin_memory", self.tree(self.trace, "--across-threads"))

    def test_links_survive_saving_merging_cutting_and_export(self):
        self.scopetab("merge", self.trace, "-o", "one.sctab")
        self.scopetab("merge", "one.sctab", self.trace, "-o", "two.sctab")
        self.assertEqual(self.totals("two.sctab"), [(480, 240), (440, 28), (3720, 268)])
        self.assertEqual(self.totals(self.trace, "--steps", "2"), [(120, 60), (110, 7), (930, 67)])
        self.scopetab("report", self.trace, "--format", "chrome", "-o", "again.json")
        self.assertNotIn("Input type", (self.folder / "again.json").read_text())
        self.assertEqual(self.totals("again.json"), self.totals(self.trace))

    def test_callers_and_flame_graphs_follow(self):
        callers = self.report(self.trace, "--across-threads", "--view=callers", "--name", BACKWARD)
        self.assertEqual(
            {row["name"]: row["calls"] for row in callers["rows"]}, {"critic": 4, "actor": 2}
        )
        folded = self.scopetab(
            "report", self.trace, "--across-threads", "--format=folded", "--weight=device"
        )
        self.assertIn(f"ProfilerStep*;actor;{BACKWARD};gemm 14000\n", folded.stdout)

    def test_the_footer_suggests_the_option_only_where_it_matters(self):
        self.assertIn("--across-threads", self.scopetab("report", self.trace).stdout)
        alone = self.write_trace([span("a", 0, 50), span(BACKWARD, 5, 10)], "alone.json")
        self.assertNotIn("--across-threads", self.scopetab("report", alone).stdout)
        self.assertIn("found no work", self.scopetab("report", alone, "--across-threads").stdout)

    def test_a_thread_that_runs_its_own_backward_is_left_alone(self):
        events = [span("aten::mm", 105, 2, tid=2), *backward_function(110, 5)]
        trace = self.write_trace([*step(0)[:4], *events], "own.json")
        self.assertIn(BACKWARD, self.tree(trace, "--across-threads"))

    @needs_shared
    def test_ranks_and_steps_name_the_same_slowest_rank(self):
        ranks = [SHARED / f"conformance/public/rank-{rank}/trace.json.gz" for rank in (0, 1)]
        slowest = {
            self.report(*ranks, "--view", view, *more)["totals"]["slowest_rank"]
            for view in ("ranks", "steps")
            for more in ((), ("--across-threads",))
        }
        self.assertEqual(len(slowest), 1)


def perf_sample(tid, *frames):
    lines = [f"app 10/{tid} 1.0: 1000000 cpu-clock:"]
    lines += [f"\t1000 {name}+0x1 ({library})" for name, library in reversed(frames)]
    return "\n".join(lines) + "\n\n"


class OpenmpStacks(AcrossCase):
    def test_workers_samples_are_shared_among_the_callers_of_their_region(self):
        def master(caller):
            above = ("main", "/app"), (caller, "/app"), ("GOMP_parallel", "/lib/libgomp.so.1")
            return perf_sample(10, *above, ("body", "/app"))

        start = ("start_thread", "/lib/libc.so.6"), ("gomp_thread_start", "/lib/libgomp.so.1")
        worker = perf_sample(11, *start, ("body", "/app"), ("leaf", "/app"))
        text = master("a") * 3 + master("b") + worker * 8 + perf_sample(11, *start)
        (self.folder / "perf.txt").write_text(text)
        tree = self.tree("perf.txt", "--across-threads")
        self.assertEqual(
            [tree[path]["cpu_total_ns"] for path in ("main;a", "main;b", "start_thread")],
            [9_000_000, 3_000_000, 1_000_000],
        )
        self.assertEqual(tree["main;a;GOMP_parallel;body;leaf"]["samples"], 6)
        self.assert_only_totals_move("perf.txt")


if __name__ == "__main__":
    main()
