"""A shell sees a job stop and go on exactly when its program does."""

import os
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from harness import SANITIZE, SCOPETAB, main
from recording import RecordingCase
from terminal import Terminal, wait_until

CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"
RUN = f"{SCOPETAB} run -q --"

ECHO = """
import os, signal, sys
stops = []
if sys.argv[1] == "ignore":
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
if sys.argv[1] == "handle":
    signal.signal(signal.SIGTSTP, lambda *_: stops.append("stop"))
if sys.argv[1] == "own-group":
    os.setpgid(0, 0)
print("pid", os.getpid(), flush=True)
for line in sys.stdin:
    print("got", line.upper(), len(stops), "handled", flush=True)
sys.exit(7)
"""


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


@unittest.skipIf(SANITIZE, "a sanitizer's libraries cannot be preloaded into other programs")
class JobControl(RecordingCase):
    def setUp(self):
        super().setUp()
        (self.folder / "echo.py").write_text(ECHO)

    def shell(self, line):
        env = {"PS1": "outer> ", "TERM": "xterm", "HISTFILE": "", "NODE_REPL_HISTORY": ""}
        terminal = Terminal(["bash", "--norc", "-i"], self.folder, env | {"LC_ALL": "C"})
        self.addCleanup(terminal.close)
        terminal.expect("outer> ")
        terminal.type(line + "\n")
        return terminal

    def echo(self, manner):
        terminal = self.shell(f"{RUN} {sys.executable} -S echo.py {manner}")
        return terminal, int(terminal.expect(r"pid (\d+)\s")[1])

    def assert_echoes_and_ends(self, terminal):
        terminal.type("hello\n")
        terminal.expect("got HELLO")
        terminal.type(CTRL_D)
        self.assert_status(terminal, 7)

    def assert_status(self, terminal, status):
        terminal.expect("outer> ")
        terminal.type("echo status=$?.\n")
        self.assertEqual(int(terminal.expect(r"status=(\d+)\.")[1]), status)

    def resume(self, terminal):
        terminal.expect("(?s)Stopped.*outer> ")
        terminal.type("fg\n")
        terminal.expect(r"run -q -- .*\n")

    def test_ctrl_z_stops_the_program_and_fg_resumes_it(self):
        terminal, pid = self.echo("plain")
        for _ in range(2):
            terminal.type(CTRL_Z)
            wait_until(lambda: is_stopped(pid), "the program to stop")
            self.resume(terminal)
            wait_until(lambda: not is_stopped(pid), "the program to go on")
        self.assert_echoes_and_ends(terminal)

    def test_a_program_that_ignores_ctrl_z_keeps_the_terminal(self):
        terminal, _ = self.echo("ignore")
        terminal.type(CTRL_Z)
        self.assert_echoes_and_ends(terminal)

    def test_a_program_that_handles_ctrl_z_keeps_the_terminal(self):
        terminal, _ = self.echo("handle")
        terminal.type(CTRL_Z)
        terminal.type("first\n")
        terminal.expect("1 handled")
        self.assert_echoes_and_ends(terminal)

    def test_a_program_that_makes_its_own_group_can_read_the_terminal(self):
        self.assert_echoes_and_ends(self.echo("own-group")[0])

    def test_a_background_job_stops_when_it_reads(self):
        terminal = self.shell(f"set -b; {RUN} {sys.executable} -S echo.py plain &")
        terminal.expect("Stopped.*\n")
        terminal.type("fg\n")
        terminal.expect(r"run -q -- .*\n")
        self.assert_echoes_and_ends(terminal)

    def test_suspend_in_a_shell_under_run(self):
        terminal = self.shell(f"PS1=in'ner> ' {RUN} bash --norc -i")
        terminal.expect("inner> ")
        terminal.type("suspend\n")
        self.resume(terminal)
        terminal.expect("inner> ")
        terminal.type("exit 9\n")
        self.assert_status(terminal, 9)

    @unittest.skipUnless(shutil.which("node"), "node is absent")
    def test_ctrl_z_in_nodes_repl(self):
        terminal = self.shell(f"{RUN} node")
        terminal.expect(r"(?s)Welcome.*> ")
        terminal.type("6 * 7\r")
        terminal.expect("42")
        terminal.type(CTRL_Z)
        self.resume(terminal)
        terminal.expect("> ")
        terminal.type("process.exit(5)\r")
        self.assert_status(terminal, 5)

    def test_ctrl_c_reaches_a_program_that_makes_its_own_group(self):
        terminal = self.shell(f"{RUN} timeout 600 sh -c 'echo $((6 * 7)).; exec sleep 600'")
        terminal.expect(r"42\.")
        terminal.type(CTRL_C)
        self.assert_status(terminal, 130)

    def waiting_program(self):
        command = [SCOPETAB, "run", "-q", "sh", "-c", "echo $$; read line; exit 7"]
        run = self.start(*command, stdin=subprocess.PIPE)
        return run, int(run.stdout.readline())

    def test_run_follows_a_program_that_is_stopped_and_continued_alone(self):
        run, pid = self.waiting_program()
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: is_stopped(run.pid), "run to stop")
        os.kill(pid, signal.SIGCONT)
        run.communicate("\n", timeout=60)
        self.assertEqual(run.returncode, 7)

    def test_continuing_run_alone_continues_a_stopped_group(self):
        run, pid = self.waiting_program()
        os.killpg(run.pid, signal.SIGSTOP)
        wait_until(lambda: is_stopped(run.pid) and is_stopped(pid), "both to stop")
        os.kill(run.pid, signal.SIGCONT)
        run.communicate("\n", timeout=60)
        self.assertEqual(run.returncode, 7)


if __name__ == "__main__":
    main()
