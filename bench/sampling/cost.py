"""What sampling costs, beside perf, gperftools and py-spy where those are installed.

Usage: cost.py BUILD [ROUNDS [PART...]]. The parts are thread, sqlite3, zstd, python, exit, crowd
and starts, and on request flat.
All samplers run at 250 Hz and take turns; each time is the best of the rounds.
"""

import ctypes.util
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workloads import workloads

BUILD = Path(sys.argv[1]).resolve()
ROUNDS = int(sys.argv[2]) if len(sys.argv) > 2 else 5
RUN = [str(BUILD / "scopetab"), "run", "-q", "-o", "out", "--"]


def samplers(python: bool) -> dict[str, list[str]]:
    found = {"plain": [], "scopetab": RUN}
    if shutil.which("perf"):
        found["perf"] = "perf record -q -N -F 250 --call-graph dwarf -o out --".split()
    if library := ctypes.util.find_library("profiler"):
        settings = "CPUPROFILE=out CPUPROFILE_FREQUENCY=250"
        found["gperftools"] = ["env", f"LD_PRELOAD={library}", *settings.split()]
    if python and shutil.which("py-spy"):
        found["py-spy"] = "py-spy record -r 250 -f raw -o out --".split()
        found["py-spy --native"] = "py-spy record -n -r 250 -f raw -o out --".split()
    return found


def execute(command: list[str], folder: Path) -> str:
    # py-spy may fail as its program exits, after it has written its file.
    strict = command[0] != "py-spy"
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=strict).stdout


def compare(name: str, command: list[str], tools: dict[str, list[str]], folder: Path) -> None:
    """The time is that of the whole command, with the sampler's start and its writing."""
    best = dict.fromkeys(tools, float("inf"))
    sizes = {}
    for _ in range(ROUNDS):
        for tool, prefix in tools.items():
            (folder / "out").unlink(missing_ok=True)
            start = time.perf_counter()
            execute(prefix + command, folder)
            best[tool] = min(best[tool], time.perf_counter() - start)
            sizes[tool] = (folder / "out").stat().st_size if prefix else 0
    print(f"{name}: {best['plain']:.3f} s")
    for tool in list(tools)[1:]:
        print(f"  {tool:16}{best[tool] / best['plain']:6.3f} x {sizes[tool] / 1000:9.0f} kB")


def thread_cost(folder: Path) -> None:
    for kilobytes in ["4", "64"]:
        share = execute([*RUN, str(BUILD / "programs/bench_interruptions"), kilobytes], folder)
        print(f"taken from a thread with {kilobytes} KB of stack: {share.strip()}%")


def collector_cost(command: list[str], folder: Path) -> None:
    """The CPU time of `run`'s own threads, which a free core takes off the program."""
    script = '"$@" >/dev/null; cat /proc/$PPID/task/*/schedstat'
    start = time.perf_counter()
    lines = execute([*RUN, "sh", "-c", script, "sh", *command], folder).splitlines()
    elapsed = time.perf_counter() - start
    used = sum(int(line.split()[0]) for line in lines) / 1e9
    print(f"`run` itself: {100 * used / elapsed:.1f}% of one core, over {elapsed:.1f} s")


def exit_delay(command: list[str], folder: Path) -> None:
    delays = []
    for _ in range(ROUNDS):
        script = ["sh", "-c", '"$@" >/dev/null; date +%s.%N', "sh", *command]
        ended = float(execute([word for word in RUN if word != "-q"] + script, folder))
        delays.append(time.time() - ended)
    print(f"from exit to table: {min(delays) * 1000:.0f} ms, at worst {max(delays) * 1000:.0f} ms")


def flatness(folder: Path) -> None:
    """Ten minutes of a Python loop that works a fifth of the time."""
    loop = "import json, time\nwhile True:\n  end = time.time() + 0.01\n"
    loop += "  while time.time() < end: json.loads(json.dumps([1.5] * 99))\n  time.sleep(0.04)"
    with subprocess.Popen([*RUN, sys.executable, "-c", loop], cwd=folder) as run:
        for minute in range(1, 11):
            time.sleep(60)
            execute([RUN[0], "snapshot", str(run.pid), "-o", "so-far"], folder)
            memory = Path(f"/proc/{run.pid}/status").read_text().split("VmRSS:")[1].split()[0]
            size = (folder / "so-far").stat().st_size
            print(f"minute {minute}: `run` holds {memory} kB, and the file has {size} bytes")
        run.terminate()


def main(folder: Path) -> None:
    programs = workloads(folder, 1)
    alone = {"plain": [], "scopetab": RUN}
    for part in sys.argv[3:] or ["thread", *programs, "exit", "crowd", "starts"]:
        if part == "thread":
            thread_cost(folder)
            collector_cost(workloads(folder, 8)["sqlite3"], folder)
            programs = workloads(folder, 1)
        elif part == "flat":
            flatness(folder)
        elif part == "exit":
            exit_delay(programs["sqlite3"], folder)
        elif part == "crowd":
            crowd = [str(BUILD / "programs/sampled_hazards"), "crowd", "16000"]
            compare("16,000 live threads", crowd, alone, folder)
        elif part == "starts":
            loop = ["sh", "-c", "for i in $(seq 500); do /bin/true; done"]
            unsampled = [*RUN[:-1], "--no-sample", "--"]
            compare("500 processes", loop, {**alone, "--no-sample": unsampled}, folder)
        else:
            compare(part, programs[part], samplers(part == "python"), folder)


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
