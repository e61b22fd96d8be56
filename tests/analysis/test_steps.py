"""The steps view."""

from harness import PROGRAMS, main
from traces import TraceCase, launch, span, step


def steps_of(*lengths):
    """Steps 10 and up, each a `load` that takes what a `train` of 50 us leaves."""
    events, at = [], 500
    for number, length in enumerate(lengths, 10):
        load = length - 50
        events += [step(number, at, length), span("load", at, load), span("train", at + load, 50)]
        at += length
    return events


class Steps(TraceCase):
    def rows(self, events, *options):
        return self.report(self.write_trace(events), "--view", "steps", *options)["rows"]

    def test_a_slow_step_is_marked_with_the_name_that_grew(self):
        rows = self.rows(steps_of(100, 102, 400, 98, 100))
        self.assertEqual([row["outlier"] for row in rows], [False, False, True, False, False])
        self.assert_fields(rows[2], step=12, start_ns=202_000, duration_ns=400_000, pace="slow")
        self.assert_fields(rows[2], over_median_percent=300, grew_most="load", grew_by_ns=300_000)

    def test_a_fast_step_is_marked(self):
        self.assertEqual(self.rows(steps_of(200, 201, 199, 60))[3]["pace"], "fast")

    def test_wobble_wide_spread_and_two_steps_make_no_outlier(self):
        for lengths in (100, 100, 100, 108), (100, 200, 300, 400, 500), (100, 900):
            self.assertFalse(any(row["outlier"] for row in self.rows(steps_of(*lengths))))

    def test_the_footer_names_an_outlier_that_the_limit_hides(self):
        path = self.write_trace(steps_of(*[100] * 70, 900))
        self.assertIn("Outliers: Step 80.", self.scopetab("report", path, "--view=steps").stdout)

    def test_device_work_counts_for_the_step_that_launched_it(self):
        rows = self.rows([step(0, 0, 10), step(1, 10, 10), *launch(8, "k", 15, 30)])
        self.assertEqual([row["device_total_ns"] for row in rows], [30_000, 0])

    def test_each_rank_is_measured_against_itself(self):
        self.write_rank(steps_of(100, 100, 100), 0, "run/a.json")
        self.write_rank(steps_of(900, 900, 900, 2000), 1, "run/b.json")
        rows = self.report("run", "--view", "steps")["rows"]
        self.assertEqual([row["name"] for row in rows if row["outlier"]], ["Step 13, rank 1"])

    def test_a_saved_timeline_gives_the_same_rows(self):
        path = self.write_trace(steps_of(100, 102, 400))
        self.assertEqual(
            self.report(self.saved(path, "--timeline"), "--view", "steps"),
            self.report(path, "--view", "steps"),
        )

    def test_a_recorded_program_shows_its_warm_up_and_can_skip_it(self):
        self.scopetab("run", "--timeline", "-o", "p.sctab", "--", PROGRAMS / "stepping")
        first = self.report("p.sctab", "--view", "steps")["rows"][0]
        self.assert_fields(first, step=0, pace="slow", grew_most="warm up")
        rows = self.report("p.sctab", "--skip-steps", "1")["rows"]
        calls = {row["name"]: row["calls"] for row in rows if row["name"] != "[step]"}
        self.assertEqual(calls, {"main": 1, "work": 7, "help": 7, "request": 7, "checkpoint": 7})

    def test_without_steps_the_footer_says_how_to_mark_them(self):
        path = self.write_trace([span("a", 0, 5)])
        self.assertIn("sctab_step()", self.scopetab("report", path, "--view", "steps").stdout)

    def test_without_events_it_asks_for_a_timeline(self):
        self.assert_needs_timeline("--view", "steps")


main()
