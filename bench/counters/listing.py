"""Time and peak memory of listing every counter of one chip: `listing.py SCOPETAB`."""

import os
import subprocess
import sys
import tempfile
import time

LIMIT_MB = 200
RUNS = 5


def measure(command: list[str]) -> tuple[float, float, int]:
    """Seconds, peak megabytes and lines of output."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        redirect = [(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]
        child = os.posix_spawn(command[0], command, os.environ, file_actions=redirect)
        _, status, usage = os.wait4(child, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"failed: {' '.join(command)}")
        output.seek(0)
        return seconds, usage.ru_maxrss * 1024 / 1e6, sum(1 for _ in output)


def main() -> int:
    counters = [sys.argv[1], "counters"]
    chips = subprocess.run([*counters, "chips"], capture_output=True, text=True, check=False)
    if chips.returncode:
        print(f"Listing counters: skipped. {chips.stderr}", end="")
        return 0
    print(f"Listing every counter of a chip, best of {RUNS}; the target is under {LIMIT_MB} MB")
    print(f"{'Chip':8}{'Format':8}{'Names':>8}{'Seconds':>9}{'Peak MB':>9}")
    for chip in "GA100", "GH100", "GB100":
        for name, headings in ("table", 2), ("csv", 1):
            if chip not in chips.stdout:
                continue
            command = [*counters, "list", "--chip", chip, "--format", name]
            seconds, peak_mb, lines = min(measure(command) for _ in range(RUNS))
            verdict = "ok" if peak_mb < LIMIT_MB else "MISSED"
            print(f"{chip:8}{name:8}{lines - headings:8}{seconds:9.3f}{peak_mb:9.0f}  {verdict}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
