"""`run --every` and `run --keep-last`, on a program that really runs."""

import json
import shutil
import time

from harness import by_name, main, needs_sampling, warning_counts
from jobs import JobCase
from terminal import wait_until

COLUMNS = ["--columns", "stats,p10,p99.9"]


class Every(JobCase):
    def files(self):
        return sorted((self.folder / "out").glob("*.sctab"))

    def await_intervals(self, more):
        count = len(self.files()) + more
        wait_until(lambda: len(self.files()) >= count, "an interval")

    def assert_same(self, merged, whole):
        """A merged warning also names its file."""
        self.assertEqual((merged["rows"], merged["totals"]), (whole["rows"], whole["totals"]))
        self.assertEqual(warning_counts(merged), warning_counts(whole))

    def busy_run(self, *flags):
        job = self.job("--every", "50ms", "-o", "out/", "--format", "json", *flags)
        job.order("serve")
        job.order("fork")
        job.order("hang lock")
        for _ in range(5):
            job.order("work burst 20000")
            self.await_intervals(1)
        requests, errors = job.end()
        return requests, json.JSONDecoder().raw_decode(errors)[0]

    def test_the_intervals_merge_to_exactly_the_runs_own_table(self):
        requests, whole = self.busy_run(*COLUMNS)
        self.assert_same(self.report("out", *COLUMNS), whole)
        calls = {name: row["calls"] for name, row in by_name(whole).items()}
        self.assertEqual((calls["burst"], calls["child"], calls["lock"]), (100000, 7, 1))
        self.assertEqual((calls["request"], calls["parse"]), (requests, 10 * requests))
        self.scopetab("merge", "-o", "all.sctab", *reversed(self.files()))
        self.assert_same(self.report("all.sctab", *COLUMNS), whole)
        self.assertEqual(len(self.report("out", "--view", "processes", "--depth", "1")["rows"]), 2)
        self.assert_nothing_left()

    def test_threads_are_whole_again_too(self):
        _, whole = self.busy_run("--view", "threads")
        self.assert_same(self.report("out", "--view", "threads"), whole)

    def test_each_event_is_in_exactly_one_interval(self):
        requests, whole = self.busy_run("--view", "steps")
        self.assertEqual(self.report("out", "--view", "steps")["rows"], whole["rows"])
        rows = by_name(self.report("out", "--from", "1ns"))
        self.assertEqual((rows["burst"]["calls"], rows["request"]["calls"]), (100000, requests))

    @needs_sampling
    def test_samples_merge_to_the_whole_too(self):
        self.require_samples()
        job = self.job("--every", "50ms", "-o", "out/", "--format", "json", "--samples", "cpu")
        job.order("burn")
        self.await_intervals(8)
        whole = json.JSONDecoder().raw_decode(job.end()[1])[0]
        self.assertGreater(by_name(whole)["burn"]["samples"], 0)
        self.assert_same(self.report("out", "--samples", "cpu"), whole)

    def test_an_interval_has_only_its_own_calls_and_diff_compares_two(self):
        job = self.job("-q", "--every", "30ms", "-o", "out/")
        for name in ["early", "late"]:
            job.order(f"work {name} 1")
            self.await_intervals(2)
        job.end()
        rows = {path: list(by_name(self.report(path))) for path in self.files()}
        busy = [path for path, names in rows.items() if "early" in names or "late" in names]
        self.assertEqual((rows[busy[0]], rows[busy[-1]]), (["early"], ["late"]))
        changes = json.loads(self.scopetab("diff", busy[0], busy[-1], "--format", "json").stdout)
        self.assertEqual(set(by_name(changes)), {"early", "late"})

    def test_a_reset_takes_back_nothing_and_loses_nothing(self):
        job = self.job("-q", "--every", "30ms", "-o", "out/")
        job.order("work task 100")
        self.await_intervals(2)
        job.order("reset")
        job.order("work task 5")
        job.end()
        self.load("out")
        self.assertEqual(self.calls, {"task": 105})

    def test_a_restarted_rank_keeps_its_earlier_intervals(self):
        for _ in range(2):
            job = self.job("--every", "1h", "-o", "out/", env={"RANK": "0", "WORLD_SIZE": "2"})
            job.order("work task 1")
            errors = job.end()[1]
        self.assertIn("numbered from 2", errors)
        names = [path.name for path in self.files()]
        self.assertEqual(names, [f"rank-0.interval-00000{number}.sctab" for number in (1, 2)])

    def test_an_interval_that_cannot_be_saved_goes_into_the_next(self):
        job = self.job("-q", "--every", "30ms", "-o", "out/")
        (self.folder / "out").rename(self.folder / "moved")
        self.assertIn("will cover this one", job.process.stderr.readline())
        job.order("work task 9")
        time.sleep(0.1)
        shutil.move(self.folder / "moved", self.folder / "out")
        job.end()
        self.load("out")
        self.assertEqual(self.calls, {"task": 9})

    def test_wrong_usage(self):
        for flags in [[], ["-o", "x.sctab"], ["-o", "x.html"]]:
            result = self.scopetab("run", "--every", "1s", *flags, "true", status=2)
            self.assertIn("-o DIR/", result.stderr)
        for value in ["60", "0", "-1s", "1ms", "soon"]:
            self.scopetab("run", "--every", value, "-o", "out/", "true", status=2)


class KeepLast(JobCase):
    def test_a_crash_leaves_the_latest_events_and_each_threads_scopes(self):
        job = self.job("--keep-last", "100ms", "-o", "out.sctab")
        job.order("work early 5000")
        job.order("hang lock")
        time.sleep(0.3)
        job.order("work late 1")
        errors = job.process.communicate("crash\n")[1]
        self.assertRegex(errors, r"\nlock \(tid .*\n  handler .*\n    lock +\d")
        self.load()
        self.assertEqual((self.calls["early"], self.calls["late"]), (5000, 1))
        events = json.loads(self.scopetab("report", "out.sctab", "--format", "chrome").stdout)
        spans = {event["name"] for event in events["traceEvents"] if event["ph"] in "XB"}
        self.assertEqual(spans, {"Recording", "handler", "lock", "late"})

    def test_from_counts_back_from_the_end(self):
        job = self.job("--keep-last", "1h", "-o", "out.sctab")
        job.order("work early 1")
        job.order("hang lock")
        time.sleep(0.3)
        job.end()
        report = self.report("out.sctab", "--from", "-200ms")
        self.assertEqual(set(by_name(report)), {"handler", "lock"})
        self.assertEqual(report["totals"]["wall_ns"], 200_000_000)
        report = self.report("out.sctab", "--from", "-1h", "--to", "-200ms")
        self.assertEqual(by_name(report)["early"]["calls"], 1)

    def test_the_spool_stops_growing(self):
        job = self.job("--keep-last", "1h", "--max-timeline", "256K", "-o", "out.sctab")
        sizes = []
        for _ in range(2):
            job.order("work task 300000")
            sizes.append(next(self.spools.glob("*/*.spool")).stat().st_blocks * 512)
        self.assertLess(sizes[1], min(sizes[0] + 65536, 1 << 20))
        job.order("work newest 3")
        job.end()
        self.load()
        self.assertEqual((self.calls["task"], self.warnings), (600000, {"timeline_short": 1}))
        self.assertEqual(by_name(self.report("out.sctab", "--from", "-1h"))["newest"]["calls"], 3)


if __name__ == "__main__":
    main()
