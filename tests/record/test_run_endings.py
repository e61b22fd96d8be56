"""However a program ends, every finished call is kept; and `run` ends as the program did."""

import os
import random
import select
import signal
import struct
import subprocess
import time

from harness import SCOPETAB, main
from recording import SCENARIO, RecordingCase

# `make soak` raises this.
KILLS = int(os.environ.get("SCOPETAB_TEST_KILLS", "10"))


class Endings(RecordingCase):
    def assert_doomed(self):
        self.assertEqual(self.calls, {"doomed": 1, "work": 1000})
        self.assertEqual(self.rows["doomed"]["open_calls"], 1)
        self.assertEqual(self.warnings["open_scope"], 1)
        self.assertEqual(self.totals["self_cpu_ns"], self.rows["doomed"]["cpu_total_ns"])

    def test_each_sudden_end_keeps_the_calls_and_the_status(self):
        ends = {"kill": -9, "segfault": -11, "abort": -6, "_exit": 7, "exit": 8}
        for how, status in ends.items():
            for flags in [(), ("--timeline",)]:
                with self.subTest(how=how, flags=flags):
                    result = self.record("die", how, flags=flags, status=status)
                    self.assert_doomed()
                    self.assertEqual("killed" in self.warnings, status < 0)
                    self.assertRegex(result.stderr, r"\ndoomed \(open\) .* 1\n")

    def waiting_run(self, *words):
        process = self.start(SCOPETAB, "run", "-o", "out.sctab", "--", SCENARIO, *words)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def test_ctrl_c_still_prints_the_table(self):
        process = self.waiting_run("die", "wait")
        os.killpg(process.pid, signal.SIGINT)
        self.assertRegex(process.communicate()[1], r"\nwork .* 1000\n")
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.load()
        self.assert_doomed()

    def test_a_signal_arrives_once_whether_sent_to_run_or_to_its_group(self):
        process = self.waiting_run("count-signals")
        for send in [os.kill, os.killpg]:
            send(process.pid, signal.SIGUSR1)
            self.assertEqual(process.stdout.readline(), "ready\n")
        process.terminate()
        self.assertEqual(process.wait(), 2)

    def test_recover_saves_the_profile_when_run_is_killed_too(self):
        process = self.waiting_run("die", "wait")
        self.assertIn("nothing to recover", self.scopetab("recover", status=1).stderr)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        # A kill in the middle of a save leaves a hidden file, which must go with the rest.
        (folder,) = self.spools.iterdir()
        (folder / "checkpoint").mkdir(exist_ok=True)
        for place in (folder, folder / "checkpoint"):
            (place / ".scopetab-1-0.tmp").write_text("half")
        for _ in range(500):
            if (result := self.scopetab("recover", status=None)).returncode == 0:
                break
            time.sleep(0.01)
        self.assertEqual(result.stdout, f"{self.folder.resolve()}/out.sctab\n")
        self.load()
        self.assert_doomed()
        self.assert_nothing_left()

    def test_a_crashed_session_is_neither_lost_nor_mixed_into_the_next(self):
        self.execute(SCENARIO, "own-session-killed", "out.sctab", status=-9)
        again = self.execute(SCENARIO, "own-session", "out.sctab")
        self.assertIn("scopetab recover", again.stderr)
        self.scopetab("recover")
        self.load()
        self.assertEqual(self.calls, {"work": 1000})
        self.load("out.recovered-1.sctab")
        self.assert_doomed()

    def test_recover_leaves_other_folders_alone(self):
        (self.folder / "data").mkdir(mode=0o700)
        (self.folder / "data" / "notes").write_text("mine")
        self.assertIn("not the folder", self.scopetab("recover", "data", status=1).stderr)
        self.assertTrue((self.folder / "data" / "notes").exists())

    def test_a_kill_at_any_moment_loses_at_most_the_calls_in_flight(self):
        moments = random.Random(1)
        for kill in range(KILLS):
            flags = ["--timeline", "--max-timeline", "1M"] if kill % 2 else []
            command = [SCOPETAB, "run", "-o", "out.sctab", *flags, SCENARIO, "counted", "counts"]
            process = self.start(*command)
            pid = int(process.stdout.readline())
            time.sleep(moments.random() ** 3 * 0.05)
            os.kill(pid, signal.SIGKILL)
            process.communicate()
            counted = sum(struct.unpack("<16Q", (self.folder / "counts").read_bytes()))
            self.load()
            row = self.rows.get("work", {"calls": 0, "open_calls": 0})
            # The program counts a call just after it ends, so each thread may be one behind.
            self.assertIn(row["calls"] - row["open_calls"] - counted, [0, 1, 2])
            self.assertLessEqual(row["calls"] - counted, 2)
            self.assertLessEqual(self.totals["self_cpu_ns"], 2 * self.totals["wall_ns"])

    def test_a_killed_grandchilds_open_scope_keeps_its_time(self):
        self.record("-c", '"$0" stuck; true', SCENARIO, program="sh")
        self.assertGreaterEqual(self.rows["stuck"]["cpu_total_ns"], 100_000_000)

    def test_the_program_can_close_its_output_for_good(self):
        command = [SCOPETAB, "run", "sh", "-c", "exec >&-; read line"]
        process = self.start(*command, stdin=subprocess.PIPE)
        self.assertEqual(select.select([process.stdout], [], [], 60)[0], [process.stdout])
        process.communicate("\n")

    def test_streams_and_status_pass_through(self):
        script = "cat; echo error >&2; ls /proc/$$/fd; exit 42"
        result = self.scopetab("run", "sh", "-c", script, input="text\n", status=42)
        self.assertEqual(
            result.stdout, self.execute("sh", "-c", script, input="text\n", status=42).stdout
        )
        self.assertTrue(result.stderr.startswith("error\n"))
        self.assertIn("recorded nothing", result.stderr)

    def test_blocked_and_ignored_signals_pass_through(self):
        def arrange():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        def masks(result):
            """Without 32 and 33, the C library's own, which make leaves ignored."""
            return [int(word, 16) & ~(3 << 31) for word in result.stdout.split()[1::2]]

        command = ["grep", "^Sig[BI]", "/proc/self/status"]
        expected = masks(self.execute(*command, preexec_fn=arrange))
        self.assertTrue(all(expected) and len(expected) == 2, expected)
        self.assertEqual(masks(self.scopetab("run", *command, preexec_fn=arrange)), expected)

    def test_a_program_that_cannot_start_gives_the_shells_status(self):
        self.assertIn("cannot run ./absent", self.scopetab("run", "./absent", status=127).stderr)
        self.scopetab("run", self.folder, status=126)
        self.assert_nothing_left()


if __name__ == "__main__":
    main()
