"""Counters as columns, from traces in PyTorch's form."""

import csv
import json
from xml.etree import ElementTree

from harness import SHARED, Case, by_name, main, needs_shared

BYTES, HITS, TIME = "dram__bytes.sum", "lts__t_sector_hit_rate.pct", "gpu__time_duration.sum"
FADD, FMUL, FFMA = (
    f"smsp__sass_thread_inst_executed_op_f{name}_pred_on.sum" for name in ("add", "mul", "fma")
)


def span(category, name, start, length, **arguments):
    times = {"ts": start, "dur": length}
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 1,
        "tid": 1,
        **times,
        "args": arguments,
    }


class Columns(Case):
    def trace(self, *launches, name="trace.json"):
        """Each launch is (operator, kernel, counters), inside the operator `outer`."""
        events = [span("cpu_op", "outer", 0, 1000)]
        for i, (operator, kernel, counters) in enumerate(launches, 1):
            events.append(span("cpu_op", operator, 10 * i, 8))
            events.append(span("cuda_runtime", "cudaLaunchKernel", 10 * i + 1, 2, correlation=i))
            events.append(
                {**span("cuda_profiler_range", kernel, 100 * i, 100, **counters), "pid": 0}
            )
        return self.write_trace(events, name)

    def sample(self):
        return self.trace(
            ("mm", "gemm", {BYTES: 100.25, HITS: 10, TIME: 1000}),
            ("mm", "gemm", {BYTES: 200.5, HITS: 90.5, TIME: 3000}),
            ("add", "plus", {BYTES: 700, HITS: 50, TIME: 4000}),
        )

    def test_every_view_of_scopes_or_kernels_sums_counts_and_weights_ratios(self):
        path = self.sample()
        for view, name in ("ops", "mm"), ("tree", "mm"), ("threads", "mm"), ("kernels", "gemm"):
            report = self.report(path, "--view", view)
            row = by_name(report)[name]
            self.assertEqual((row[BYTES], row[HITS], row["counted_launches"]), (300.75, 70.375, 2))
            self.assertEqual((report["totals"][BYTES], report["totals"][HITS]), (1000.75, 60.1875))
            self.assertEqual(sum(row.get(BYTES, 0) for row in report["rows"]), 1000.75)

    def test_only_counts_are_summed(self):
        summed = ["a__b.sum", "a__b.avg"]
        weighted = ["a__b.max", "a__b.sum.per_second", "a__b.avg.pct_of_peak_sustained_active"]
        launches = [("op", "k", dict.fromkeys(summed + weighted, value)) for value in (1, 2)]
        row = by_name(self.report(self.trace(*launches)))["op"]
        self.assertEqual([row[name] for name in summed + weighted], [3, 3, 1.5, 1.5, 1.5])

    def test_every_format_has_the_columns_with_their_fractions(self):
        path = self.sample()

        def text(name):
            return self.scopetab("report", path, "--format", name, "--filter", "mm").stdout

        (row,) = csv.DictReader(text("csv").splitlines())
        self.assertEqual((row[BYTES], row[HITS]), ("300.75", "70.375"))
        self.assertEqual(ElementTree.fromstring(text("xml")).find("row").get(HITS), "70.375")
        for name in "table", "markdown":
            shown = text(name).replace("\\", "")
            self.assertIn(f"{HITS} (weighted)", shown.splitlines()[0])
            self.assertIn("300.750", shown.splitlines()[2])
            self.assertIn("distorts times", shown)
        self.assertIn(f"{HITS} (weighted)", text("html"))

    def test_rows_sort_by_a_counter(self):
        rows = self.report(self.sample(), "--sort", HITS, "--limit", "2")["rows"]
        self.assertEqual([row["name"] for row in rows], ["mm", "add"])

    def test_flops_need_a_whole_precision_and_rates_a_measured_duration(self):
        whole = {FADD: 1, FMUL: 2, FFMA: 10, "dram__bytes_read.sum": 3, "dram__bytes_write.sum": 1}
        path = self.trace(
            ("part", "k", {FFMA: 10}), ("untimed", "k", whole), ("timed", "k", {**whole, TIME: 500})
        )
        derived = ("flops", "flops_per_byte", "flops_per_second", "bytes_per_second")
        report = self.report(path)
        rows = {name: [row.get(key) for key in derived] for name, row in by_name(report).items()}
        self.assertEqual(rows["part"], [None] * 4)
        self.assertEqual(rows["untimed"], [23, 5.75, None, None])
        self.assertEqual(rows["timed"], [23, 5.75, 46e6, 8e6])
        self.assertNotIn("flops_per_second", report["totals"], "they are of different launches")

    def test_saved_and_merged_profiles_keep_counters_by_name(self):
        other = self.trace(("mm", "gemm", {TIME: 4000, HITS: 0.125}), name="other.json")
        self.scopetab("merge", "-o", "all.sctab", other, self.sample())
        row = by_name(self.report("all.sctab"))["mm"]
        self.assertEqual((row[BYTES], row[HITS]), (300.75, 35.25))

    def test_a_counter_never_takes_the_field_of_another_column(self):
        text = self.scopetab(
            "report", self.trace(("op", "k", {"calls": 7, BYTES: 1})), "--format", "json"
        ).stdout
        self.assertEqual(by_name(json.loads(text))["op"]["calls"], 1)

    def test_a_profile_without_counters_has_no_such_column(self):
        report = self.report(self.write_trace([span("cpu_op", "op", 0, 1)]))
        self.assertNotIn("counted_launches", {**report["totals"], **report["rows"][0]})

    @needs_shared
    def test_a_real_trace_pairs_77_ranges_with_their_launches(self):
        path = SHARED / "conformance/public/counters/trace.json.gz"
        for view in "ops", "kernels", "tree":
            report = self.report(path, "--view", view)
            self.assertEqual(sum(row.get(FFMA, 0) for row in report["rows"]), 39_142_369_720)
            self.assertEqual(report["totals"][FFMA], 39_142_369_720)
            self.assertEqual(report["totals"]["counted_launches"], 77)


if __name__ == "__main__":
    main()
