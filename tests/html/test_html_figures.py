"""The HTML report's figures: the same as the text table's, and charts that match the events."""

import json
import random
import re

import harness
from page import PageCase, launch, micros, span

US = 1000
CELLS = """[...node.querySelectorAll(':scope > :not(.histograms)')]
    .map(cell => (cell.querySelector('.name') ?? cell).textContent).filter(Boolean)"""


def memory(time_ns, size_bytes, tid):
    figures = {"Bytes": size_bytes, "Device Type": 0}
    return {
        "ph": "i",
        "name": "[memory]",
        "pid": 1,
        "tid": tid,
        "ts": micros(time_ns),
        "args": figures,
    }


def random_program():
    """Times and sizes of every magnitude, with those at which rounding or the unit changes."""
    chance = random.Random(7)
    edges = [0, 1, 999, 1000, 999_999, 1_000_499, 1_000_500, 999_999_500, 2**53 + 1, 2**58 + 1]
    events = []
    for tid, size in enumerate(edges + [chance.getrandbits(bits) for bits in range(4, 56, 4)], 1):
        now = 0
        for call in range(1 + tid % 3):
            length = size + call * chance.randrange(size + 1)
            events.append(span(f"outer{tid}", now, length, tid=tid))
            events.append(span(f"inner{tid % 5}", now + length // 2, length // 3, tid=tid))
            events.append(memory(now, chance.choice([1, -1]) * size, tid))
            now += length + 1
    for i in range(1, 9):
        category = "kernel" if i % 2 else "gpu_memcpy"
        api, work = launch(f"work{i % 4}", 100 * i, 10**6 * i, chance.getrandbits(3 * i), category)
        events += [{**api, "tid": 4}, {**work, "args": {**work["args"], "bytes": 7**i}}]
    return events


class SameAsText(PageCase):
    def compare(self, *arguments, columns="stats,memory"):
        """Each cell of the tab that the options open, and its footer, against the text table."""
        self.open("report", *arguments, height=4000)
        if not self.browser.each(".row"):
            self.tab("Table")
        if self.browser.each("[role=treegrid]"):
            self.browser.click(".toolbar button", "Expand all")
        text = self.scopetab("report", *arguments, "--columns", columns, "--limit", "0").stdout
        table, footer = text.split("\n\n", 1)
        head, _, *rows = [re.split(r"  +", line.strip()) for line in table.splitlines()]
        shown = self.browser.each(".row:not(:has(.work))", CELLS)
        self.assertGreater(len(rows), 0)
        self.assertEqual(shown, [head, *rows])
        self.assertEqual(self.browser.each(".footer > *"), footer.splitlines())
        return head

    def test_every_view_of_times_and_sizes_of_every_magnitude(self):
        trace = self.write_trace(random_program())
        self.assertIn("CPU Peak", self.compare(trace))
        for view in ("tree", "kernels", "threads", "gpu"):
            with self.subTest(view):
                self.compare(trace, "--view", view)

    def test_options_that_change_the_figures(self):
        trace = self.write_trace(random_program())
        for options in (
            "--time-unit ns",
            "--time-unit s",
            "--time-unit table",
            "--percent-of wall --sort self_cpu_time_total --filter inner",
            "--view callers --name inner1",
        ):
            with self.subTest(options):
                self.compare(trace, *options.split())

    def test_ranks_and_steps(self):
        traces = []
        for rank in range(3):
            lengths = [1000 + rank, 997, 1003, 5000 * (rank + 1), 1000]
            steps = [span(f"ProfilerStep#{i}", 20000 * i, ns) for i, ns in enumerate(lengths)]
            traces.append(self.folder / f"{rank}.json")
            document = {"distributedInfo": {"rank": rank}, "traceEvents": steps}
            traces[-1].write_text(json.dumps(document))
        for view in ("ranks", "processes", "steps"):
            with self.subTest(view):
                self.compare(*traces, "--view", view, columns="stats")
        self.open("report", *traces, "--device-time", "span")
        self.assertIn("The ranks view is left out", self.one(".notes"))

    def test_sampled_rows_are_shown(self):
        stacks = self.folder / "stacks.folded"
        stacks.write_text("main;parse 30\nmain;sort 70\n")
        self.open("report", stacks)
        self.tab("Table")
        self.assertEqual(self.names(), ["sort", "parse", "main"])

    def test_counters_keep_their_fractions_and_sort_as_numbers(self):
        events = [span("main", 0, 1000)]
        for i, value in enumerate([9.25, 10.5, 0.000125], 1):
            api, work = launch(f"kernel{i}", i, 100 * i, 50)
            counters = {"sm__cycles_active.sum": value}
            measured = span(f"kernel{i}", 100 * i, 50, cat="cuda_profiler_range", args=counters)
            events += [{**api, "name": "cudaLaunchKernel"}, work, {**measured, "pid": 0}]
        head = self.compare(self.write_trace(events), "--view", "kernels", columns="stats")
        self.assertIn("0.000125", self.browser.each(".row .number"))
        for _ in range(2):
            self.browser.each(".scroller", "node.scrollLeft = 10000")
            self.browser.click(".head button", head[-1])
        self.assertEqual(self.names(), ["kernel3", "kernel1", "kernel2"])

    def test_a_time_beyond_2_to_the_53_keeps_its_last_digit(self):
        self.show([span("long", 0, 9007199254740993)], "--time-unit", "ns")
        self.tab("Table")
        self.assertIn("9007199254740993.000ns", self.browser.each(".row .number"))
        self.assertIn("9,007,199,254,740,993 ns", self.browser.each("dd", "node.title"))


class Summary(PageCase):
    def test_it_names_what_took_most_time(self):
        self.show([span("main", 0, 1000), span("solve", 100, 875)])
        self.assertEqual(self.one(".headline"), "solve took 87.50% of CPU time by itself.")
        work = launch("gemm", 10, 0, 300) + launch("relu", 20, 300, 100)
        self.show([span("main", 0, 1000), *work], height=1500)
        self.browser.click(".rank", "relu")
        self.assertEqual(
            (self.one("nav [aria-selected=true]"), self.selected()), ("Kernels", "relu")
        )

    def test_warnings_show_there_and_are_flagged_in_the_tables(self):
        self.show([span("</script>\u202e", 0, 100), span("b", 50, 100)])
        (warning,) = self.report(self.trace)["warnings"]
        self.tab("Table")
        self.browser.click(".toolbar button", "1 warning")
        message = warning["message"].replace("\u202e", "\\u202e")
        self.assertIn("</script>", message)
        self.assertIn(f"1 × {message}", self.one(".warnings li"))

    def test_a_profile_without_events_says_what_it_lacks(self):
        self.scopetab("merge", "-o", "a.sctab", self.write_trace([span("a", 0, 100)]))
        self.open("report", "a.sctab")
        self.assertIn("--timeline", self.one(".notes li"))


class Charts(PageCase):
    def test_a_histogram_holds_each_call_in_the_bin_of_its_duration(self):
        durations = [100] * 5 + [700] * 2 + [900]
        self.show([span("a", 1000 * i, ns) for i, ns in enumerate(durations)], "--time-unit", "ns")
        self.tab("Table")
        titles = self.browser.each(".histogram .bar:not(.none)", "node.title")
        bins = [list(map(float, re.findall(r"[\d.]+", title))) for title in titles]
        held = [[ns for ns in durations if low <= ns <= high] for low, high, _ in bins]
        self.assertEqual(held, [[100] * 5, [700] * 2, [900]])
        self.assertEqual([calls for _, _, calls in bins], [5, 2, 1])
        self.assertEqual(self.one(".spark path", "node.getAttribute('d').split('M').length - 1"), 3)

    def test_step_times_mark_only_the_slow_step_and_lead_to_its_row(self):
        lengths = [100, 101, 99, 400, 100, 102, 98, 100, 10]
        self.show([span(f"ProfilerStep#{i}", i * 500 * US, n * US) for i, n in enumerate(lengths)])
        heights = self.browser.each(".steps .bar", "node.style.getPropertyValue('--share')")
        self.assertEqual([round(400 * float(height)) for height in heights], lengths)
        self.assertEqual(self.one(".bar.worse", "node.title"), "Step 3: 400.000us (slow)")
        self.assertEqual(self.one(".bar.better", "node.title"), "Step 8: 10.000us (fast)")
        self.browser.click(".bar.worse")
        self.assertEqual(self.selected(), "Step 3")
        self.assertEqual(self.one(".row.worse > :first-child"), "Step 3")

    def test_the_strip_is_filled_where_the_device_worked(self):
        self.show(
            launch("gemm", 1, 0, 250 * US)
            + launch("ncclKernel_AllReduce", 2, 125 * US, 250 * US)
            + launch("copy", 3, 875 * US, 125 * US, "gpu_memcpy")
        )
        eighths = "[0, 1, 2, 3, 4, 5, 6, 7].map(i => +node.isPointInFill({x: 125 * i + 60, y: 2}))"
        lanes = self.browser.each(".lane path", f"{eighths}.join('')")
        self.assertEqual(lanes, ["11000000", "01100000", "00000001"])
        self.assertEqual(self.one(".strips .muted"), "50.00% idle")


if __name__ == "__main__":
    harness.main()
