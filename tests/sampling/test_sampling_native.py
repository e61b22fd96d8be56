"""Native programs with known shares: functions, stacks, lines, threads, processes and waits."""

import os
import re
import resource
import signal
import time

from harness import CAN_SAMPLE, PROGRAMS, SCOPETAB, by_name, main, needs_sampling
from sampled import MS, SHARES, SampledCase, line_of

KNOWN = {"half": 200, "third": 120, "fifth": 80}


@needs_sampling
class Native(SampledCase):
    def test_shares_stacks_and_lines_are_right(self):
        result = self.sample(SHARES, "shares", 400)
        self.assert_times(KNOWN)
        self.assert_called("main", "shares", "outer", "third")
        self.assert_whole()
        self.assertRegex(result.stderr, r"(?m)^half +\d")
        top = self.report("out.sctab", "--view", "lines")["rows"][0]
        self.assertEqual(
            (os.path.basename(top["file"]), top["line"]),
            ("shares.c", line_of("shares.c", "the line of half")),
        )

    def test_the_total_is_the_cpu_time_of_forks_and_execs(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.scopetab("run", "-q", "-o", "out.sctab", "--", SHARES, "family", 400)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        with_scopetab_ms = (sum(after[:2]) - sum(before[:2])) * 1000
        self.load_samples("cpu")
        self.assert_times(KNOWN)
        self.assertTrue(400 <= self.totals["self_cpu_ns"] / MS <= with_scopetab_ms)
        self.assert_called("main", "family", "third")
        self.assert_called("main", "fifth")

    def test_a_thread_that_blocks_every_signal_is_sampled(self):
        self.sample(SHARES, "threads", 400)
        self.assert_times(KNOWN)
        self.assert_called("worker", "outer", "fifth")
        self.assert_whole()
        threads = self.report("out.sctab", "--view", "threads", "--depth", 1)["rows"]
        self.assertTrue(any("worker" in row["name"] for row in threads), threads)

    def test_threads_shorter_than_a_tick_get_their_time(self):
        self.sample(SHARES, "brief", 300)
        self.assertGreater(self.total_ms("brief"), 240)

    def test_code_without_symbols_is_one_row_a_function(self):
        self.sample(PROGRAMS / "sampled_stripped", "shares", 400)
        ranked = sorted(self.rows.values(), key=lambda row: -row["self_cpu_ns"])[:3]
        for row in ranked:
            self.assertRegex(row["name"], r"^sampled_stripped\+0x[0-9a-f]+$")
        self.assert_times({row["name"]: ms for row, ms in zip(ranked, KNOWN.values(), strict=True)})
        symbols = self.execute("nm", SHARES).stdout
        start = int(re.search(r"(\w+) T half\n", symbols)[1], 16)
        self.assertEqual(ranked[0]["name"], f"sampled_stripped+{start:#x}")

    def test_deep_stacks_are_whole_and_deeper_ones_are_counted(self):
        self.sample(SHARES, "deep", 100)
        self.assertEqual(max(stack.count("descend") for stack in self.stacks()), 2001)
        self.assert_whole()
        self.sample(SHARES, "too-deep", 100)
        self.assertGreaterEqual(self.warnings["stack_cut"], self.rows["half"]["samples"])
        self.assert_called("[incomplete stack]", "descend", "half")

    def test_a_stack_goes_on_through_a_signal_handler(self):
        self.sample(SHARES, "handler", 0)
        stack = max(self.stacks().items(), key=lambda item: item[1])[0]
        self.assertEqual((stack[0], stack[-2:]), ("_start", ("handle", "half")))
        self.assertIn("raise", stack)

    def test_recursion_from_two_lines_does_not_grow_the_file(self):
        self.sample(SHARES, "branches", 400)
        self.assertLess((self.folder / "out.sctab").stat().st_size, 8000)

    def test_libraries_that_take_each_others_place_keep_their_names(self):
        plugins = [PROGRAMS / "libsampled_first.so", PROGRAMS / "libsampled_other.so"]
        self.sample(SHARES, "plugins", 200, *plugins)
        for name in ["first", "other"]:
            self.assertEqual(self.rows[f"in_{name}"]["library"], f"libsampled_{name}.so")
            self.assertGreater(self.total_ms(f"in_{name}"), 100)
        self.assert_whole()

    def test_waits_have_whole_stacks_and_leave_out_work(self):
        self.require("waits")
        self.sample(SHARES, "waits", 1000)
        self.load_samples("wait")
        self.assertGreater(self.total_ms("sleeper"), 400)
        self.assertGreater(self.total_ms("reader"), 200)
        self.assertNotIn("fifth", self.rows)
        self.assert_called("main", "waits", "sleeper", "usleep")

    def test_scopes_get_their_time_on_the_cpu_and_are_frames(self):
        result = self.sample(PROGRAMS / "sampled_scoped")
        self.assert_times({"working": 200, "step": 300})
        self.assertEqual(max(self.stacks().items(), key=lambda i: i[1])[0][:2], ("step", "working"))
        self.assertRegex(result.stderr, r"(?s)# of Calls.*Samples")
        plain = by_name(self.report("out.sctab"))
        self.assertEqual(set(plain), {"step", "working", "waiting"})
        self.assertNotIn("on_cpu_ns", plain["working"])
        rows = by_name(self.report("out.sctab", "--columns", "on-cpu"))
        self.assertAlmostEqual(rows["working"]["on_cpu_ns"] / MS, self.total_ms("working"), delta=9)
        self.assertLess(rows["waiting"].get("on_cpu_ns") or 0, rows["waiting"]["cpu_total_ns"] / 4)
        self.require("waits")
        self.load_samples("wait")
        self.assertGreater(self.total_ms("waiting"), 100)

    def test_samples_survive_a_killed_program(self):
        self.sample(SHARES, "killed", 400, status=-signal.SIGKILL)
        self.assert_times({"half": 200, "third": 120})

    def test_samples_survive_a_killed_run(self):
        run = self.start(SCOPETAB, "run", "--", SHARES, "forever", 200)
        self.assertEqual(run.stdout.readline(), "ready\n")
        checkpoints = set()
        while len(checkpoints) < 3:
            files = self.spools.glob("*/checkpoint/samples.sctab")
            checkpoints |= {path.stat().st_mtime_ns for path in files}
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
        self.scopetab("recover", "-o", "out.sctab")
        self.load_samples("cpu")
        self.assertGreater(self.total_ms("shares"), 180)

    def test_the_rate_changes_the_samples_and_not_the_time(self):
        self.sample(SHARES, "fifth", 1500, flags=["--sample-rate", 20])
        self.assertIn(self.totals["samples"], range(4, 9))
        self.assertAlmostEqual(self.total_ms("fifth"), 300, delta=20)

    def test_a_program_that_only_sleeps_gets_the_table_of_waits(self):
        shown = self.scopetab("run", "--", "sleep", "0.8").stderr
        self.assertRegex(shown, r"Self wait.*\n.*\n\w*nanosleep ")


class Requests(SampledCase):
    def test_no_sample_takes_none(self):
        for flags, env in [(["--no-sample"], {}), ([], {"SCOPETAB_NO_SAMPLE": "1"})]:
            result = self.scopetab("run", *flags, "--", SHARES, "fifth", 200, env=env)
            self.assertIn("recorded nothing:", result.stderr)
            self.assertNotIn("warning", result.stderr)

    def test_bad_options_are_refused_by_name(self):
        for words, cause in [
            (["--sample-rate", "0", "true"], "from 1 to 10000"),
            (["--sample-rate", "9", "--no-sample", "true"], "--no-sample turns off"),
            (["--duration", "1s", "true"], "--duration needs --pid"),
            (["--pid", "1", "true"], "one or the other"),
            (["--pid", "x"], "process id"),
        ]:
            result = self.scopetab("run", *words, status=2)
            self.assertIn(cause, " ".join(result.stderr.split()))

    def test_without_sampling_scopes_go_on_with_one_warning(self):
        # No CPU timer can be made when no signal may be pending.
        def forbid():
            resource.setrlimit(resource.RLIMIT_SIGPENDING, (0, 0))

        program = PROGRAMS / "sampled_scoped"
        result = self.scopetab("run", "-o", "out.sctab", "--", program, preexec_fn=forbid)
        self.assertEqual(result.stderr.count("[sampling_unavailable]"), 1)
        self.assertIn("timer" if CAN_SAMPLE else "libdw", result.stderr)
        self.assertEqual(by_name(self.report("out.sctab", "--strict"))["working"]["calls"], 1)


main()
