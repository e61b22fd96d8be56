"""`scopetab top` in a real terminal, tmux: keys, resizing, and leaving the terminal as it was."""

import re
import shutil
import unittest

from harness import SCOPETAB, main, needs_sampling
from jobs import JobCase
from terminal import wait_until


@unittest.skipUnless(shutil.which("tmux"), "tmux is absent")
class Screen(JobCase):
    def tmux(self, *words):
        command = ["tmux", "-u", "-S", "tmux.socket", "-f", "/dev/null", *words]
        return self.execute(*command, env={"TMUX": "", "LC_ALL": "C.UTF-8"}).stdout

    def open_top(self, *words):
        shell = "PS1='ready> ' HISTFILE= bash --norc"
        self.tmux("new-session", "-d", "-x", "100", "-y", "24", shell)
        self.addCleanup(self.tmux, "kill-server")
        self.see("ready>")
        self.press(" ".join([str(SCOPETAB), "top", "--interval", "200ms", *words]), "Enter")

    def serving_top(self):
        job = self.job()
        job.order("serve")
        self.open_top()
        self.see(r"^Last (?s:.*)\nrequest ")
        return job

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def see(self, pattern, *flags):
        """Waits until the screen fits the pattern, and returns its lines."""
        screens = [""]

        def fits():
            screens[0] = self.tmux("capture-pane", "-p", *flags)
            return re.search(pattern, screens[0])

        try:
            wait_until(fits, pattern)
        except AssertionError:
            self.fail(f"{pattern!r} is not on the screen:\n{screens[0]}")
        return screens[0].splitlines()

    def test_keys_sort_filter_change_the_view_and_open_callers(self):
        self.serving_top()
        self.see(r"Step time: .*GPU busy: \d+(?s:.*)Calls/s +p50 +p99")
        for heading in ["Self CUDA", "Self CUDA %", "CUDA total"]:
            self.press("Right")
            self.see(f"Sort: {heading}\n")
        self.press("s")
        self.see(r"Sort: Calls/s\n(?s:.*)-\nparse ")
        self.press("/", "rex", "BSpace", "Enter")
        self.see(r"Filter: re\n(?s:.*)-\nre\w+ .*\nre\w+ .*\n\n")
        self.press("Escape")
        self.see(r"Sort: Calls/s\n(?s:.*)-\nparse ")
        self.press("Down")
        self.see(r"-\nparse .*\n\x1b\[7m", "-e")
        self.press("Up", "Enter")
        self.see(r"View: callers of parse(?s:.*)\n *request ")
        self.press("BSpace", "v")
        self.see(r"View: tree(?s:.*)\nserve .*\n  request .*\n    reply ")
        self.press("?")
        self.see("Press any key")
        self.press("x", "Space")
        self.see("^PAUSED")

    @needs_sampling
    def test_m_turns_to_the_samples(self):
        self.require_samples()
        job = self.job()
        job.order("work scope 1")
        job.order("burn")
        once = ["top", "-n", "1", "--interval", "100ms"]
        wait_until(lambda: "\nburn " in self.scopetab(*once).stdout, "a sample")
        self.open_top()
        self.see("Rows: scopes")
        self.press("m")
        self.see(r"Rows: CPU samples(?s:.*)\nburn ")

    def test_it_fits_the_terminal_after_each_resize(self):
        job = self.job()
        for number in range(30):
            job.order(f"hang name{number:02}_of_a_scope_that_is_rather_long")
        self.open_top(str(job.pid))
        self.see("^Last")
        for columns, rows in [(50, 12), (140, 45), (8, 3), (80, 24)]:
            self.tmux("resize-window", "-x", columns, "-y", rows)
            lines = self.see(rf"^Last.*\n(.*\n){{{rows - 2}}}q quit.*\n$")
            self.assertEqual(len(lines), rows)
            if rows > 3:
                shown = sum(line.startswith("name") for line in lines)
                self.assertTrue(min(rows - 8, 30) <= shown <= 30, lines)
                self.assertEqual(any("p99" in line for line in lines), columns >= 80, lines)
        self.press("NPage", "NPage")
        self.see("\nname29")

    def test_quitting_suspending_and_ctrl_c_leave_the_terminal_as_it_was(self):
        self.serving_top()
        self.press("C-z")
        self.see(r"Stopped(?s:.*)ready>")
        self.press("fg", "Enter")
        self.see("^Last")
        self.press("q")
        self.see(r"ready>\s*$")
        self.press(f"stty -g > before; {SCOPETAB} top", "Enter")
        self.see("^(First|Last)")
        self.press("C-c")
        self.see(r"ready>\s*$")
        self.press("stty -g | cmp - before; echo same=$?", "Enter")
        self.see("same=0")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")

    def test_the_last_table_stays_when_the_job_ends(self):
        self.serving_top().end()
        self.see(r"\nrequest (?s:.*)the job has ended\nready>", "-S", "-100")

    def test_it_asks_which_of_several_jobs(self):
        jobs = sorted([self.job(), self.job()], key=lambda job: job.run_pid)
        jobs[0].order("hang first")
        jobs[1].order("hang second")
        self.open_top()
        self.see(f"Which one(?s:.*){jobs[0].run_pid}.*\n *{jobs[1].run_pid}")
        self.press("Down", "Enter")
        self.assertNotIn("first", "".join(self.see("\nsecond ")))


if __name__ == "__main__":
    main()
