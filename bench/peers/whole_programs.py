"""Whole, unedited programs under scopetab and under each peer: cost, memory, time to the answer.

Each program times its own work. The time to the answer runs from the end of that work to the end
of the last command that is needed to see a table.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from timing import CannotRun, Command, run

ROUNDS = 5
HERE = Path(__file__).resolve().parent


class Tool(NamedTuple):
    prefix: Command = ()  # stands before the program
    answer: Command = ()  # prints the table afterwards, unless the prefix has
    argument: str = ""  # for the program, where the peer is a library


class Figures(NamedTuple):
    work_seconds: float
    answer_seconds: float
    megabytes: float


def measure(tool: Tool, program: Command) -> Figures:
    """The program's last line of output is the time of its work, and the clock at its end."""
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = [run([*tool.prefix, *program, tool.argument], Path(scratch))]
        if tool.answer:
            outcomes.append(run(tool.answer, Path(scratch)))
        now = time.time()
    line = next(line for line in outcomes[0].output.splitlines() if line.startswith("work: "))
    seconds, end = map(float, line.split()[1:])
    return Figures(seconds, now - end, max(outcome.megabytes for outcome in outcomes))


def compare(title: str, program: Command, tools: dict[str, Tool]) -> None:
    rounds: dict[str, list[Figures]] = {label: [] for label in ("plain", *tools)}
    absent: dict[str, CannotRun] = {}
    for _ in range(ROUNDS):
        for label, tool in {"plain": Tool(), **tools}.items():
            try:
                rounds[label].append(measure(tool, program))
            except CannotRun as reason:
                absent[label] = reason
    if not rounds["plain"]:
        print(f"\n{title}: not run: {absent['plain']}")
        return
    print(f"\n{title:<40}   x plain  to the answer      peak")
    plain = min(figures.work_seconds for figures in rounds["plain"])
    for label, all_figures in rounds.items():
        if not all_figures:
            print(f"{label:<40} not run: {absent[label]}")
            continue
        best = Figures(*map(min, zip(*all_figures, strict=True)))
        print(
            f"{label:<40} {best.work_seconds / plain:8.2f}x {best.answer_seconds:12.2f} s "
            f"{best.megabytes:6.0f} MB"
        )
        if label in absent:
            print(f"  {ROUNDS - len(all_figures)} of {ROUNDS} rounds failed: {absent[label]}")
    if any(label.startswith("scopetab") for label in absent):
        sys.exit("scopetab itself failed")


def compare_all(build: Path, python: Path) -> None:
    def ours(*options: str) -> Tool:
        return Tool([build / "scopetab", "run", *options, "--"])

    python = python if python.exists() else Path(sys.executable)
    py_spy = shutil.which("py-spy", path=python.parent) or "py-spy"
    spy: Command = [py_spy, "record", "-r", "250", "-f", "raw", "-o", "out"]
    native = build / "programs/peer_native"
    compare(
        "PyTorch training, 500 small steps",
        [python, HERE / "programs.py", "training"],
        {"scopetab run": ours(), "torch.profiler": Tool(argument="torch.profiler")},
    )
    compare(
        "A Python script",
        [python, HERE / "programs.py", "script"],
        {
            "scopetab run": ours(),
            "py-spy, 250 Hz": Tool([*spy, "--"]),
            "py-spy --native, 250 Hz": Tool([*spy, "--native", "--"]),
            "scopetab run --python-calls": ours("--python-calls"),
            "cProfile": Tool(argument="cProfile"),
        },
    )
    compare(
        "A C++ program that allocates often",
        [native],
        {
            "scopetab run": ours(),
            "perf --call-graph dwarf, 250 Hz": Tool(
                "perf record -q -N -F 250 --call-graph dwarf -o out --".split(),
                "perf report -i out --stdio --no-inline".split(),
            ),
            "scopetab run --memory": ours("--memory", "--view", "allocations"),
            "heaptrack": Tool("heaptrack -o out".split(), ["sh", "-c", "heaptrack_print out.*"]),
        },
    )
