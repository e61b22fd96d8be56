"""What `scopetab run --memory` adds to a program, beside heaptrack, and whether they agree.

usage: beside_heaptrack.py SCOPETAB BENCH_ALLOCATING

Each time is the least of three, taken in turns, from the start until the profile is saved.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROUNDS = 3
QUERY = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 150000)
select i, printf('%d-%d', i * 7919 % 1009, i) as text from n;
create index by_text on t(text);
select count(distinct upper(text)), max(length(replace(text, '1', 'one'))) from t;
"""


def output_of(command: list[str], folder: str) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def timed(command: list[str], folder: str) -> tuple[float, float]:
    """Wall seconds, and CPU seconds of all processes."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    output_of(command, folder)
    wall, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def heaptrack_stacks(folder: str, cost: str) -> Counter[int]:
    """How many stacks have each value. The two tools spell names differently."""
    (profile,) = Path(folder).glob("theirs.*")
    options = ["--flamegraph-cost-type", cost, "-F", "stacks.txt", "--disable-builtin-suppressions"]
    output_of(["heaptrack_print", *options, str(profile)], folder)
    return stack_values((Path(folder) / "stacks.txt").read_text(encoding="utf-8"))


def stack_values(folded: str) -> Counter[int]:
    sums: Counter[str] = Counter()
    for line in folded.splitlines():
        path, weight = line.rsplit(" ", 1)
        sums[path] += int(weight)
    return Counter(value for value in sums.values() if value)


def compare(name: str, program: list[str], scopetab: str, folder: str) -> None:
    commands = {
        "plain": program,
        "scopetab": [scopetab, "run", "-q", "--memory", "-o", "ours.sctab", "--", *program],
        "heaptrack": ["heaptrack", "-o", "theirs", *program],
    }
    times: dict[str, list[tuple[float, float]]] = {tool: [] for tool in commands}
    for _ in range(ROUNDS):
        for tool, command in commands.items():
            times[tool].append(timed(command, folder))
    print(name)
    for at, clock in enumerate(("wall", "CPU")):
        plain, ours, theirs = (min(pair[at] for pair in times[tool]) for tool in commands)
        print(
            f"  {clock:5} plain {plain:.2f} s, scopetab +{ours - plain:.2f} s, "
            f"heaptrack +{theirs - plain:.2f} s: {(ours - plain) / (theirs - plain):.2f} of that"
        )
    report = [scopetab, "report", "--view", "allocations", "ours.sctab"]
    totals = json.loads(output_of([*report, "--format", "json"], folder))["totals"]
    for key, cost in (("at_peak_bytes", "peak"), ("at_end_bytes", "leaked"), ("allocations",) * 2):
        mine = stack_values(output_of([*report, "--format", "folded", "--sort", key], folder))
        other = heaptrack_stacks(folder, cost)
        print(
            f"  {key:14} scopetab {totals[key]}, heaptrack {sum(other.elements())}; "
            f"{(mine & other).total()} of our {mine.total()} stacks have a value of one of its "
            f"{other.total()}"
        )


def main() -> None:
    scopetab, allocating = (str(Path(word).resolve()) for word in sys.argv[1:3])
    if not shutil.which("heaptrack"):
        print("skipped: heaptrack is not installed")
        return
    programs = {"C++ maps, 1 thread": [allocating, "1"], "C++ maps, 4 threads": [allocating, "4"]}
    if shutil.which("sqlite3"):
        programs["sqlite3"] = ["sqlite3", ":memory:", QUERY]
    for name, program in programs.items():
        with tempfile.TemporaryDirectory() as folder:
            compare(name, program, scopetab, folder)


if __name__ == "__main__":
    main()
