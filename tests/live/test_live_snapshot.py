"""`scopetab snapshot`: finding a job from any of its processes, and what it refuses."""

import fcntl
import os
import shutil
import signal
import subprocess
import time
import unittest

from harness import SANITIZE, SCOPETAB, main
from jobs import SERVICE, Job, JobCase

NOBODY = 65534


class Snapshot(JobCase):
    def refusal(self, pid, **options):
        result = self.scopetab("snapshot", pid, "-o", "now.sctab", status=1, **options)
        self.assertFalse((self.folder / "now.sctab").exists())
        return result.stderr

    def test_any_process_names_the_whole_job_and_it_goes_on(self):
        job = self.job("-o", "whole.sctab")
        job.order("work first 100")
        child = job.order("fork")
        for pid in [job.run_pid, job.pid, child]:
            self.assertEqual(self.snapshot(pid), {"first": 100, "child": 7})
        job.order("work first 11")
        job.end()
        self.load("whole.sctab")
        self.assertEqual(self.calls, {"first": 111, "child": 7})
        self.assert_nothing_left()

    def test_a_program_that_records_without_run(self):
        job = self.job(env={"SCOPETAB_OUTPUT": "whole.sctab"}, under_run=False)
        job.order("work alone 5")
        self.assertEqual(self.snapshot(job.order("fork")), {"alone": 5, "child": 7})

    def test_a_job_with_a_spool_folder_of_its_own(self):
        (self.folder / "elsewhere").mkdir()
        job = self.job(env={"SCOPETAB_SPOOL_DIR": "elsewhere"})
        job.order("work far 3")
        for pid in [job.run_pid, job.pid]:
            self.assertEqual(self.snapshot(pid), {"far": 3})

    def test_a_launcher_names_all_of_its_ranks(self):
        jobs = [self.job(env={"RANK": str(rank), "WORLD_SIZE": "2"}) for rank in range(2)]
        for rank, job in enumerate(jobs):
            job.order(f"work train {10 + rank}")
        self.assertEqual(self.snapshot(jobs[1].pid), {"train": 11})
        self.assertEqual(self.snapshot(os.getpid()), {"train": 21})

    def test_the_open_view_shows_where_each_thread_is(self):
        job = self.job()
        job.order("hang lock")
        job.order("hang read")
        self.snapshot(job.pid)
        rows = self.report("now.sctab", "--view", "open")["rows"]
        names = [(row["depth"], row["name"].split(" (")[0]) for row in rows]
        stuck = [[(0, name), (1, "handler"), (2, name)] for name in ["lock", "read"]]
        self.assertEqual(names, stuck[0] + stuck[1])
        self.assertEqual(rows[2]["open_ns"], self.rows["lock"]["cpu_total_ns"])

    def test_a_snapshot_can_be_html(self):
        job = self.job()
        job.order("work shown 1")
        self.scopetab("snapshot", job.pid, "-o", "now.html")
        self.assertRegex((self.folder / "now.html").read_text(), "(?is)^<!doctype html.*shown")

    def test_it_needs_no_lock_and_no_help_from_the_job(self):
        job = self.job()
        job.order("work still 2")
        os.killpg(job.run_pid, signal.SIGSTOP)
        folder = os.open(next(self.spools.iterdir()), os.O_RDONLY)
        self.addCleanup(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        self.assertEqual(self.snapshot(job.pid, timeout=30), {"still": 2})

    def test_a_job_that_has_ended_and_a_process_that_is_none(self):
        job = self.job()
        job.end()
        self.assertIn("it has ended", self.refusal(job.pid))
        idle = Job(self.start(SERVICE, stdin=subprocess.PIPE))
        self.assertIn("is not being recorded", self.refusal(idle.pid))

    def test_a_job_of_another_version(self):
        job = self.job()
        job.order("work hidden 1")
        with next(self.spools.glob("*/*.spool")).open("r+b") as spool:
            spool.write(b"version9")
        self.assertIn("another version of scopetab", self.refusal(job.pid))

    def test_wrong_usage(self):
        for words in [
            ["-o", "x"],
            ["12x", "-o", "x"],
            ["0", "-o", "x"],
            ["1"],
            ["1", "2", "-o", "x"],
        ]:
            self.scopetab("snapshot", *words, status=2)

    def test_others_can_read_none_of_its_files(self):
        job = self.job()
        job.order("work secret 1")
        folder = next(self.spools.iterdir())
        files = [path for path in folder.iterdir() if path.is_file()]
        self.assertTrue(any(path.suffix == ".spool" for path in files))
        for path in [folder, *files]:
            self.assertEqual(path.stat().st_mode & 0o066, 0, path)

    @unittest.skipUnless(os.geteuid() == 0 and not SANITIZE, "only root can be a second user")
    def test_another_user_is_told_that_it_is_not_theirs(self):
        job = self.job()
        job.order("work secret 1")
        self.folder.chmod(0o777)
        copy = shutil.copy(SCOPETAB, self.folder)
        command = [copy, "snapshot", job.pid, "-o", "now.sctab"]
        result = self.execute(*command, user=NOBODY, group=NOBODY, extra_groups=[], status=1)
        self.assertIn("only its owner", result.stderr)

    def test_no_file_of_a_job_is_open_to_other_users(self):
        self.require_samples()
        self.addCleanup(os.umask, os.umask(0o022))
        job = self.job()
        job.order("work secret 1")
        deadline = time.monotonic() + 60
        while not list(self.spools.rglob("samples.sctab")):
            self.assertLess(time.monotonic(), deadline, "no checkpoint of the samples was written")
            time.sleep(0.05)
        (folder,) = self.spools.iterdir()
        # Under root, the folder can be passed through. Only the guests' name cannot be guessed.
        entries = [path for path in folder.iterdir() if not path.name.startswith("guests-")]
        self.assertEqual([path.name for path in entries if path.stat().st_mode & 0o077], [])


if __name__ == "__main__":
    main()
