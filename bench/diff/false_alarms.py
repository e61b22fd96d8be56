"""Measures `scopetab diff --fail-above 5%`: its false alarms, and the slowdowns that it catches.

Each trial records the workload before, again unchanged, and with one stage doing 20% more work.
No recording serves two trials of the same kind. The recordings are judged by elapsed time, and
again by time on a CPU.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

JUDGED_BY = {"elapsed": [], "on CPU": ["--columns", "on-cpu"]}


def record(options: argparse.Namespace, folder: Path, *program: str) -> None:
    folder.mkdir(exist_ok=True)
    output = folder / f"{len(list(folder.iterdir()))}.sctab"
    command = [options.scopetab, "run", "-o", output, "--", *program]
    subprocess.run(command, check=True, capture_output=True)


def regressions(options: argparse.Namespace, before: Path, after: Path, way: str) -> set[str]:
    """The rows that fail the guard; "" stands for all rows together."""
    command = [options.scopetab, "diff", before, after, "--fail-above", "5%", "--format", "json"]
    result = subprocess.run(command + JUDGED_BY[way], capture_output=True, text=True, check=False)
    if result.returncode not in (0, 3):
        raise SystemExit(result.stderr)
    rows = {row["name"] for row in json.loads(result.stdout)["rows"] if row["regression"]}
    return rows or ({""} if result.returncode else set())


def measure(options: argparse.Namespace, scratch: Path, workload: str, runs: int) -> None:
    before, again, slowed = sides = [scratch / name for name in ("before", "again", "slowed")]
    ways = ["elapsed"] if options.elapsed_only else list(JUDGED_BY)
    alarms, caught = dict.fromkeys(ways, 0), dict.fromkeys(ways, 0)
    for _ in range(options.trials):
        for _ in range(runs):
            record(options, again, workload)
            record(options, before, workload)
            record(options, slowed, workload, options.stage)
        for way in ways:
            alarms[way] += bool(regressions(options, before, again, way))
            caught[way] += options.stage in regressions(options, before, slowed, way)
        for side in sides:
            shutil.rmtree(side)
    for way in ways:
        print(
            f"{Path(workload).name:<14}  {runs:>11}  {way:<9}  {alarms[way]:>5} of "
            f"{options.trials:<3}  {caught[way]:>9} of {options.trials}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scopetab")
    parser.add_argument("workloads", nargs="+")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--stage", default="checksum", help="the stage that is slowed")
    parser.add_argument("--runs", type=int, nargs="+", default=[1, 5], help="for each side")
    parser.add_argument("--elapsed-only", action="store_true", help="where sampling cannot work")
    options = parser.parse_args()
    print("diff --fail-above 5%; the target is at most 1 false alarm in 20")
    print("Workload        Runs a side  Judged by  False alarms  Caught and named")
    with tempfile.TemporaryDirectory() as scratch:
        for workload in options.workloads:
            for runs in options.runs:
                measure(options, Path(scratch), workload, runs)


if __name__ == "__main__":
    main()
