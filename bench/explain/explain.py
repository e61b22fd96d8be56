"""Times `scopetab explain` against the plain table, and measures its memory as ranks are added."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
GROW_TRACE = BENCH.parents[1] / "shared/bench/grow-trace"
GROWN_COPY_MB = 15.4
RUNS = 3


def make(megabytes: int, path: Path) -> None:
    """A real trace repeated where there is one, and else a generated one."""
    if GROW_TRACE.exists():
        command = [str(GROW_TRACE), str(max(1, round(megabytes / GROWN_COPY_MB)))]
    else:
        command = [str(BENCH / "import/make_trace.py"), "training", str(megabytes)]
    subprocess.run([sys.executable, *command, path], check=True)


def measure(*command: str | Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def one_trace(scopetab: str, trace: Path) -> None:
    commands = ["report", "explain", "report --view steps", "report --view critical"]
    rounds = [[measure(scopetab, *words.split(), trace) for words in commands] for _ in range(RUNS)]
    plain = min(costs[0][0] for costs in rounds)
    print(f"A trace of {trace.stat().st_size / 1e6:.0f} MB; explain's targets are 3x and 500 MB")
    for at, words in enumerate(commands):
        seconds, peak = min(costs[at][0] for costs in rounds), max(costs[at][1] for costs in rounds)
        print(f"  {words:<24} {seconds:7.2f} s {seconds / plain:5.2f}x {peak:6.0f} MB", flush=True)


def many_ranks(scopetab: str, trace: Path, folder: Path) -> None:
    text = trace.read_bytes()
    print(f"Ranks of {len(text) / 1e6:.0f} MB each")
    for count in (4, 16, 64):
        for rank in range(len(list(folder.iterdir())), count):
            ranked = re.sub(rb'"rank": \d+', b'"rank": %d' % rank, text, count=1)
            (folder / f"{rank}.json").write_bytes(ranked)
        command = [sys.executable, __file__, scopetab, "--measure", str(folder)]
        print(f"  {count:<24} {subprocess.check_output(command, text=True)}", end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scopetab")
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of the large trace")
    parser.add_argument("--folder", help="where to keep the traces meanwhile")
    # A child's peak memory starts from its parent's, which holds a trace while it writes ranks.
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        seconds, peak = measure(arguments.scopetab, "explain", arguments.measure)
        print(f"{seconds:7.2f} s {peak:13.0f} MB")
        return
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        trace, ranks = Path(folder, "trace.json"), Path(folder, "ranks")
        make(arguments.megabytes, trace)
        one_trace(arguments.scopetab, trace)
        make(15, trace)
        ranks.mkdir()
        many_ranks(arguments.scopetab, trace, ranks)


if __name__ == "__main__":
    main()
