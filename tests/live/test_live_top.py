"""`scopetab top` without a terminal: a table for each interval."""

import json
import time

from harness import SCOPETAB, by_name, main, needs_sampling
from jobs import JobCase
from terminal import wait_until


def documents(text):
    found = []
    while text.strip():
        document, end = json.JSONDecoder().raw_decode(text.lstrip())
        found.append(document)
        text = text.lstrip()[end:]
    return found


class Top(JobCase):
    def tables(self, *words, count=1, interval="300ms"):
        flags = ["--format", "json", "-n", count, "--interval", interval]
        tables = documents(self.scopetab("top", *flags, *words).stdout)
        self.assertEqual(len(tables), count)
        return tables

    def test_rates_percentiles_step_time_and_gpu_busy(self):
        job = self.job()
        job.order("work long_ago 1000")
        job.order("serve")
        time.sleep(0.1)
        for table in self.tables(job.pid, count=2, interval="500ms"):
            rows, totals = by_name(table), table["totals"]
            self.assertNotIn("long_ago", rows)
            request, length_ns = rows["request"], totals["interval_ns"]
            self.assertAlmostEqual(
                request["calls_per_second"], request["calls"] * 1e9 / length_ns, 1
            )
            self.assertAlmostEqual(rows["parse"]["calls"], 10 * request["calls"], delta=100)
            self.assertGreaterEqual(rows["reply"]["p50_ns"], 1_900_000)
            self.assertGreaterEqual(rows["reply"]["p99_ns"], rows["reply"]["p50_ns"])
            # It stays open, so it has all of the time and no calls.
            self.assertEqual(rows["serve"]["calls"], 0)
            self.assertAlmostEqual(rows["serve"]["cpu_total_ns"] / length_ns, 1, delta=0.4)
            self.assertAlmostEqual(totals["steps"], request["calls"], delta=10)
            self.assertAlmostEqual(totals["step_ns"] * totals["steps"] / length_ns, 1, delta=0.4)
            self.assertAlmostEqual(totals["gpu_busy_percent"], 50, delta=20)

    def test_an_idle_job_has_no_rows(self):
        job = self.job()
        job.order("work long_ago 1000")
        time.sleep(0.1)
        self.assertEqual(
            [table["rows"] for table in self.tables(count=2, interval="50ms")], [[], []]
        )

    def test_it_covers_every_process_and_says_when_the_job_ends(self):
        job = self.job()
        top = self.start(SCOPETAB, "top", job.pid, "--interval", "50ms", "--format", "csv")
        top.stdout.readline()
        job.order("fork")
        wait_until(lambda: top.stdout.readline().startswith("child,"), "the child's row")
        job.end()
        self.assertIn("the job has ended", top.communicate()[1])
        self.assertEqual(top.returncode, 0)

    @needs_sampling
    def test_samples_follow_the_scopes(self):
        self.require_samples()
        job = self.job()
        job.order("serve")
        job.order("burn")
        text = self.scopetab("top", "-n", "2", "--interval", "500ms").stdout
        self.assertRegex(text, r"(?s)^== .*Calls/s.*\nrequest .*Step time: .*\nburn .*\n== ")
        table = self.tables("--samples", "cpu", interval="500ms")[0]
        self.assertGreater(by_name(table)["burn"]["samples"], 0)

    def test_options_choose_the_rows(self):
        job = self.job()
        job.order("serve")
        rows = self.tables("--sort", "calls_per_second", "--filter", "parse|reply")[0]["rows"]
        self.assertEqual([row["name"] for row in rows], ["parse", "reply"])
        rows = self.tables("--view", "callers", "--name", "parse")[0]["rows"]
        self.assertIn("request", [row["name"] for row in rows])

    def test_it_stops_when_its_reader_does(self):
        job = self.job()
        self.execute(
            "sh", "-c", f"{SCOPETAB} top {job.pid} --interval 20ms | head -n 1", timeout=60
        )

    def test_with_no_pid_it_needs_exactly_one_job(self):
        self.assertIn("no job", self.scopetab("top", status=1).stderr)
        jobs = [self.job(), self.job()]
        listing = self.scopetab("top", status=1).stderr
        for job in jobs:
            self.assertRegex(listing, f"{job.run_pid} .*service")

    def test_wrong_usage(self):
        cases = [
            ["one"],
            ["1", "2"],
            ["--interval", "0"],
            ["--view", "steps"],
            ["--format", "html"],
        ]
        for words in cases:
            self.scopetab("top", *words, status=2)


if __name__ == "__main__":
    main()
