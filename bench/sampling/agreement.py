"""Compares each function's share with that of `perf record --call-graph dwarf`, on SQLite and zstd.

Usage: agreement.py BUILD [SCALE]. Both samplers watch the same run. The programs are stripped, so a
function is known by its start in the unwind tables, which readelf gives for perf's addresses. The
exit status is 1 if a share differs by more than 3 points.
"""

import bisect
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from workloads import workloads

SCOPETAB = str(Path(sys.argv[1]).resolve() / "scopetab")
SCALE = float(sys.argv[2]) if len(sys.argv) > 2 else 10


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def tables(path: str) -> tuple[list[int], dict[int, str]]:
    """A file's function starts, and the names of those that it exports."""
    frames = output("readelf", "--debug-dump=frames", "--debug-dump=no-follow-links", path)
    exported = re.findall(r"(?m)^(\w+) T (\w+)", output("nm", "-D", path))
    starts = sorted(int(start, 16) for start in re.findall(r"FDE .* pc=(\w+)", frames))
    return starts, {int(address, 16): name for address, name in exported}


def function_at(address: int, path: str) -> str:
    starts, names = tables(path)
    start = starts[bisect.bisect_right(starts, address) - 1]
    return names.get(start, f"{Path(path).name}+{start:#x}")


def perf_shares(data: str, program: str) -> tuple[Counter[str], Counter[str], int]:
    """Samples in and under each of the program's functions, and the number of samples."""
    own: Counter[str] = Counter()
    total: Counter[str] = Counter()
    text = output("perf", "script", "-i", data, "-c", program, "-F", "ip,dso", "--no-inline")
    samples = [sample for sample in text.split("\n\n") if sample.strip()]
    for sample in samples:
        names = [
            function_at(int(address, 16), path) if program in Path(path).name else ""
            for address, path in re.findall(r"(\w+) \((/.*)\)", sample)
        ]
        own.update(filter(None, names[:1]))
        total.update(set(names) - {""})
    return own, total, len(samples)


def compare(program: str, command: list[str], folder: Path) -> float:
    data, profile = str(folder / "perf.data"), str(folder / "out.sctab")
    record = "perf record -q -N -e cpu-clock -F 499 --call-graph dwarf,16384 -o".split()
    output(*record, data, SCOPETAB, "run", "-q", "-o", profile, "--", *command)
    report = json.loads(output(SCOPETAB, "report", "--format", "json", profile))
    ours = {row["name"]: row for row in report["rows"] if program in row.get("library", "")}
    own, total, count = perf_shares(data, program)
    worst = 0.0
    for field, theirs in [("self_cpu_percent", own), ("cpu_total_percent", total)]:
        difference, name = max(
            (abs(ours.get(name, {}).get(field, 0) - 100 * theirs[name] / count), name)
            for name in {*ours, *theirs}
        )
        print(f"{program}: {field} differs by at most {difference:.1f} points, for {name}")
        worst = max(worst, difference)
    cut = sum(warning["count"] for warning in report["warnings"] if warning["code"] == "stack_cut")
    print(f"  {report['totals']['samples']} samples, {cut} of them cut; perf took {count}")
    return worst


if not all(map(shutil.which, ["perf", "sqlite3", "zstd", "readelf"])):
    print("skipped: the comparison needs perf, sqlite3, zstd and readelf")
    sys.exit()
with tempfile.TemporaryDirectory() as scratch:
    programs = workloads(Path(scratch), SCALE)
    sys.exit(max(compare(name, programs[name], Path(scratch)) for name in ["sqlite3", "zstd"]) > 3)
