"""Measures `scopetab diff --fail-above 5%`: its false alarms, and the slowdowns that it catches.

Each trial records the workload before, again unchanged, and with one stage doing 20% more work.
No recording serves two trials of the same kind.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

RUNS_A_FOLDER = 5


def record(options: argparse.Namespace, folder: Path, *arguments: str) -> None:
    folder.mkdir(exist_ok=True)
    output = folder / f"{len(list(folder.iterdir()))}.sctab"
    command = [options.scopetab, "run", "-o", output, "--", options.workload, *arguments]
    subprocess.run(command, check=True, capture_output=True)


def compare(options: argparse.Namespace, before: Path, after: Path) -> tuple[bool, bool, float]:
    """Whether the guard failed, whether it named the stage, and that stage's change in percent."""
    command = [options.scopetab, "diff", before, after, "--fail-above", "5%", "--format", "json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 3):
        raise SystemExit(result.stderr)
    (row,) = (row for row in json.loads(result.stdout)["rows"] if row["name"] == options.stage)
    return result.returncode == 3, row["regression"], row["self_cpu_change_percent"]


def measure(options: argparse.Namespace, scratch: Path, runs: int) -> None:
    before, again, slowed = sides = [scratch / name for name in ("before", "again", "slowed")]
    alarms, caught, reruns, slowdowns = 0, 0, [], []
    for _ in range(options.trials):
        for _ in range(runs):
            record(options, again)
            record(options, before)
            record(options, slowed, options.stage)
        failed, _, change = compare(options, before, again)
        alarms += failed
        reruns.append(abs(change))
        failed, named, change = compare(options, before, slowed)
        caught += failed and named
        slowdowns.append(change)
        for side in sides:
            shutil.rmtree(side)
    print(
        f"{runs:>11}  {alarms:>6} of {options.trials:<3}  {caught:>9} of {options.trials:<3}  "
        f"{max(reruns):>19.1f}%  {statistics.median(slowdowns):>14.1f}%"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scopetab")
    parser.add_argument("workload")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--stage", default="checksum", help="the stage that is slowed")
    options = parser.parse_args()
    print("diff --fail-above 5%; the target is at most 1 false alarm in 20")
    print("Runs a side   False alarms  Caught and named  Largest rerun change  Median slowdown")
    with tempfile.TemporaryDirectory() as scratch:
        for runs in 1, RUNS_A_FOLDER:
            measure(options, Path(scratch), runs)


if __name__ == "__main__":
    main()
