"""Measures scopetab beside its peers, in one run. docs/peers.md says what is unequal.

A peer that is absent or cannot run here gets a line that says why.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import traces
import whole_programs
from timing import CannotRun, Command, Outcome, run

HERE = Path(__file__).resolve().parent
TRACE_MEGABYTES = 500
TRAINING_STEPS = 1000
# Tracy's client listens and broadcasts. It never runs outside a network namespace of its own.
NO_NETWORK = ["unshare", "-n"] if os.geteuid() == 0 else ["unshare", "-rn"]


def best(command: Command, folder: Path) -> Outcome:
    return min((run(command, folder) for _ in range(3)), key=lambda outcome: outcome.seconds)


def show_recorder(label: str, command: Command, is_ours: bool = False) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        outcome = run(command, folder)
        scopes, ratio, nanoseconds = map(float, outcome.output.split())
        written = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        if is_ours:
            rows = json.loads(run([command[0], "report", ".", "--format=json"], folder).output)
            if [row["calls"] for row in rows["rows"] if row["name"] == "empty"] != [scopes]:
                sys.exit(f"{label}: the profile does not hold every call")
    print(
        f"{label:<34} {ratio:8.2f}x {nanoseconds:8.0f} ns {scopes:9.0f} "
        f"{outcome.megabytes:6.0f} MB {written / scopes:8.1f} B"
    )


def compare_recorders(build: Path) -> None:
    def ours(program: str, *options: str) -> Command:
        return [build / "scopetab", "run", "-qo", "p.sctab", *options, "--", programs / program]

    programs = build / "programs"
    recorders: dict[str, Command] = {
        "scopetab": ours("peer_scopetab"),
        "scopetab --timeline": ours("peer_scopetab", "--timeline"),
        "Tracy, no viewer": [*NO_NETWORK, programs / "peer_tracy"],
        "PAPI high-level region": ["env", "PAPI_EVENTS=perf::TASK-CLOCK", programs / "peer_papi"],
        "scopetab, function": ours("peer_functions"),
        "scopetab --timeline, function": ours("peer_functions", "--timeline"),
        "uftrace, function": ["uftrace", "record", "--no-libcall", programs / "peer_functions"],
    }
    print(f"{'One empty scope':<34}   x floor        time    scopes      peak  file/scope")
    for label, command in recorders.items():
        try:
            show_recorder(label, command, is_ours=label.startswith("scopetab"))
        except CannotRun as reason:
            if label.startswith("scopetab"):
                raise
            print(f"{label:<34} not run: {reason}")


def show_readers(title: str, outcomes: dict[str, Outcome]) -> None:
    """The first is ours."""
    print(f"\n{title:<44}      time   x ours      peak")
    ours = next(iter(outcomes.values()))
    for label, outcome in outcomes.items():
        print(
            f"{label:<44} {outcome.seconds:7.3f} s {outcome.seconds / ours.seconds:7.1f}x "
            f"{outcome.megabytes:6.0f} MB"
        )


def compare_readers(build: Path, folder: Path) -> None:
    trace = folder / "trace.json"
    is_real = traces.GROW_TRACE.exists()
    traces.make("grown" if is_real else "training", TRACE_MEGABYTES, trace)
    os.sync()
    report: Command = [build / "scopetab", "report", trace]
    core = str(min(os.sched_getaffinity(0)))
    outcomes = {
        "scopetab report": best(report, folder),
        "scopetab report, one core": best(["taskset", "-c", core, *report], folder),
    }
    label = "simdjson, durations by name"
    try:
        outcomes[label] = best([build / "programs/peer_simdjson", trace], folder)
    except CannotRun as reason:
        print(f"{label}: not run: {reason}")
    loaded = best([sys.executable, "-c", traces.LOAD, trace], folder)
    outcomes["json.load alone"] = loaded._replace(seconds=float(loaded.output))
    kind = "real trace, repeated" if is_real else "generated trace"
    show_readers(f"{trace.stat().st_size / 1e6:.0f} MB, {kind}", outcomes)


def compare_with_pytorch(build: Path, folder: Path, python: Path) -> None:
    trace = folder / "live.json"
    try:
        live = run([python, HERE / "key_averages.py", str(TRAINING_STEPS), trace], folder)
    except CannotRun as reason:
        print(f"\nPyTorch's key_averages(): not run: {reason}")
        return
    theirs = json.loads(live.output)
    report: Command = [build / "scopetab", "report", trace, "--compat", "pytorch"]
    rows = json.loads(run([*report, "--format", "json"], folder).output)["rows"]
    if {row["name"]: row["calls"] for row in rows} != theirs["calls"]:
        sys.exit("scopetab's rows and calls differ from PyTorch's")
    outcomes = {
        "scopetab report --compat pytorch": best(report, folder),
        f"PyTorch {theirs['version']} key_averages().table()": Outcome(
            "", theirs["seconds"], theirs["megabytes"]
        ),
    }
    calls = sum(theirs["calls"].values())
    show_readers(f"{calls} calls, a trace of {trace.stat().st_size / 1e6:.0f} MB", outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("python", type=Path, help="a Python that has PyTorch")
    arguments = parser.parse_args()
    if not shutil.which("time"):
        sys.exit("GNU time is needed, to measure memory")
    build = arguments.build.resolve()
    whole_programs.compare_all(build, arguments.python)
    print()
    compare_recorders(build)
    with tempfile.TemporaryDirectory(dir=build) as folder:
        compare_readers(build, Path(folder))
        compare_with_pytorch(build, Path(folder), arguments.python)


if __name__ == "__main__":
    main()
