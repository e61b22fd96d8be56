"""A program on a pseudo-terminal of its own, typed at as a user would."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time

PATIENCE_S = 30


def wait_until(condition, what):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return result


class Terminal:
    def __init__(self, command, folder, env=None, rows=24, columns=120):
        self.unread = ""
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            try:
                fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
                for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGPIPE):
                    signal.signal(number, signal.SIG_DFL)
                os.chdir(folder)
                os.execvpe(command[0], command, {**os.environ, **(env or {})})
            finally:
                os._exit(127)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, pattern):
        """Reads until the pattern appears, and drops everything up to its end."""
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.search(pattern, self.unread)):
            ready = select.select([self.fd], [], [], max(deadline - time.monotonic(), 0))[0]
            try:
                data = os.read(self.fd, 65536) if ready else b""
            except OSError:  # the last process has closed the terminal
                data = b""
            if not data:
                raise AssertionError(f"{pattern!r} did not appear in {self.unread[-3000:]!r}")
            self.unread += data.decode(errors="replace")
        self.unread = self.unread[found.end() :]
        return found

    def close(self):
        """Ends every process of the terminal's session."""
        for entry in filter(str.isdigit, os.listdir("/proc")):
            try:
                if os.getsid(int(entry)) == self.pid:
                    os.kill(int(entry), signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass
        os.close(self.fd)
        os.waitpid(self.pid, 0)
