"""Running a command, for its output, its time and its peak of memory."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class CannotRun(Exception):
    pass


class Outcome(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def run(command: Command, folder: Path) -> Outcome:
    """The peak of memory is that of the largest process."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        timed = ["time", "-f", "%M", "-o", peak.name, *command]
        result = subprocess.run(timed, cwd=folder, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if result.returncode:
            raise CannotRun(result.stderr.strip().rpartition("\n")[2] or peak.readline().strip())
        return Outcome(result.stdout, seconds, int(peak.read()) * 1024 / 1e6)
