#!/usr/bin/env python3
"""Compare scopetab's critical path with that of HolisticTraceAnalysis, step by step.

usage: compare_hta.py SCOPETAB TRACE...

Run it with a Python that has the HolisticTraceAnalysis package. For each step, or for the whole of
a trace without steps, it prints both paths' time on the CPU, on the device and in delays, in ms.
"""

import importlib
import json
import logging
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

Parts = tuple[float, float, float]


def report(scopetab: str, trace: str, *options: str) -> Any:
    command = [scopetab, "report", trace, "--format", "json", *options]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def own_path(scopetab: str, trace: str, steps: str | None) -> Parts:
    """Work that was launched before a step can hold it up, so a step's path is taken as the
    difference between the paths up to its end and up to its start."""

    def until(*window: str) -> list[int]:
        totals = report(scopetab, trace, "--view", "critical", *window)["totals"]
        return [totals[f"critical_{part}_ns"] for part in ("cpu", "device", "delay")]

    numbers = [row["step"] for row in report(scopetab, trace, "--view", "steps")["rows"]]
    after = until("--steps", f"-{steps}") if steps else until()
    is_first = not steps or int(steps) == numbers[0]
    before = [0, 0, 0] if is_first else until("--steps", f"-{int(steps or 0) - 1}")
    cpu, device, delay = ((a - b) / 1e6 for a, b in zip(after, before, strict=True))
    return cpu, device, delay


def peer_path(analysis: Any, annotation: str, instance: int | None) -> Parts:
    rank = next(iter(analysis.t.traces))
    graph, _ = analysis.critical_path_analysis(rank, annotation, instance)
    sums = graph.get_critical_path_breakdown().groupby("bound_by")["duration"].sum()

    def total(*kinds: str) -> float:
        return float(sum(sums.get(kind, 0) for kind in kinds)) / 1e3

    return (
        total("cpu_bound"),
        total("gpu_compute_bound", "gpu_communication_bound"),
        total("gpu_kernel_kernel_overhead", "gpu_kernel_launch_overhead"),
    )


def compare(scopetab: str, trace: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(trace, folder)
        module = importlib.import_module("hta.trace_analysis")
        analysis = module.TraceAnalysis(trace_dir=folder, include_last_profiler_step=True)
    numbers = [str(row["step"]) for row in report(scopetab, trace, "--view", "steps")["rows"]]
    for instance, step in list(enumerate(numbers)) or [(0, "")]:
        own = " ".join(f"{part:10.3f}" for part in own_path(scopetab, trace, step or None))
        try:
            parts = peer_path(analysis, "ProfilerStep" if step else "", instance if step else None)
            peer = " ".join(f"{part:10.3f}" for part in parts)
        except (AssertionError, ValueError, KeyError, TypeError, IndexError) as error:
            peer = f"fails: {error!r:.60}"
        print(f"{Path(trace).parent.name:16} {step or 'all':>5} {own}   {peer}", flush=True)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    print(f"{'':22} {'scopetab: CPU, device, delays':>32}   {'HTA: CPU, device, delays':>32}")
    for trace in sys.argv[2:]:
        compare(sys.argv[1], trace)


if __name__ == "__main__":
    main()
