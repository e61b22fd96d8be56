"""Times `scopetab report` on large traces against Python's json.load, and measures its memory."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
GROW_TRACE = HERE.parents[2] / "shared/bench/grow-trace"
GROWN_COPY_MB = 15.4
# json.load holds about this many times the file's size.
PYTHON_MEMORY = 5
TIMES_FASTER = {"plain": 30, "gzip": 12}
LOAD = """
import json, sys, time
with open(sys.argv[1], encoding="utf-8") as file:
    start = time.perf_counter()
    trace = json.load(file)
    print(time.perf_counter() - start, flush=True)
import os; os._exit(0)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def report_once(scopetab: str, trace: Path) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen([scopetab, "report", trace], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"scopetab could not read {trace}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def report(scopetab: str, trace: Path) -> Cost:
    """The best time and the worst memory of five runs."""
    costs = [report_once(scopetab, trace) for _ in range(5)]
    return Cost(min(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def python_seconds(trace: Path) -> float | None:
    """The best of three runs on a small file, one run on a large one; None without the memory."""
    size = trace.stat().st_size
    if size * PYTHON_MEMORY > 0.7 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        return None
    runs = 3 if size < 300e6 else 1
    command = [sys.executable, "-c", LOAD, str(trace)]
    return min(float(subprocess.check_output(command)) for _ in range(runs))


def make(shape: str, megabytes: int, path: Path) -> None:
    if shape == "grown":
        command = [str(GROW_TRACE), str(max(1, round(megabytes / GROWN_COPY_MB + 0.1)))]
    else:
        command = [str(HERE / "make_trace.py"), shape, str(megabytes)]
    subprocess.run([sys.executable, *command, path], check=True)


def verdict(met: bool) -> str:
    return "" if met else "  MISSED"


def compare_with_python(scopetab: str, trace: Path) -> None:
    size = trace.stat().st_size / 1e6
    packed = trace.with_suffix(".gz")
    with packed.open("wb") as out:
        subprocess.run(["gzip", "-c", trace], stdout=out, check=True)
    os.sync()
    python = python_seconds(trace)
    budget = 32 + size / 5
    costs = {"plain": report(scopetab, trace), "gzip": report(scopetab, packed)}
    for form, cost in costs.items():
        against = (
            f"{python:8.2f} s {python / cost.seconds:7.1f}x" if python else f"{'too large':>19}"
        )
        target = TIMES_FASTER[form]
        met = cost.megabytes <= budget and (not python or python / cost.seconds >= target)
        print(
            f"{f'{size:.0f} MB, {form}':<22} {cost.seconds:7.3f} s {against} {target:6}x "
            f"{cost.megabytes:5.0f} MB {budget:5.0f} MB{verdict(met)}",
            flush=True,
        )


def show_growth(shape: str, small: float, large: float) -> None:
    met = large / small <= 12
    print(f"{shape:<22} {small:7.3f} s {large:8.3f} s {large / small:7.1f}x {12:6}x{verdict(met)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scopetab")
    parser.add_argument("--megabytes", type=int, default=100, help="the smaller of the two sizes")
    parser.add_argument("--folder", help="where to keep the traces meanwhile")
    parser.add_argument("--generated", action="store_true", help="do not grow a real trace")
    arguments = parser.parse_args()
    sizes = (arguments.megabytes, 10 * arguments.megabytes)
    typical = "grown" if GROW_TRACE.exists() and not arguments.generated else "training"
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        trace = Path(folder, "trace.json")
        title = "Real trace, repeated" if typical == "grown" else "Generated trace"
        print(f"{title:<22}  scopetab  json.load   faster  target     peak   target")
        for size in sizes:
            make(typical, size, trace)
            compare_with_python(arguments.scopetab, trace)
        print(f"\nTen times the events  {sizes[0]:7} MB {sizes[1]:7} MB   slower at most")
        for shape in ("training", "thread", "recursion", "names"):
            seconds = []
            for size in sizes:
                make(shape, size, trace)
                os.sync()
                seconds.append(report(arguments.scopetab, trace).seconds)
            show_growth(shape, *seconds)


if __name__ == "__main__":
    main()
