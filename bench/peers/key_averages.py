"""Profiles a small model's training with PyTorch, times its table, and exports the trace.

Usage: key_averages.py STEPS TRACE. Prints one JSON object: PyTorch's version, the table's seconds,
the megabytes by which it raised the peak of memory, and each row's calls.
"""

import json
import resource
import sys
import time

import torch  # type: ignore[import-not-found, unused-ignore]


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main() -> None:
    torch.set_num_threads(1)
    layers = [part for _ in range(8) for part in (torch.nn.Linear(16, 16), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.ones(4, 16)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        for _ in range(int(sys.argv[1])):
            optimizer.zero_grad()
            model(batch).sum().backward()
            optimizer.step()
    profile.export_chrome_trace(sys.argv[2])
    megabytes, start = peak_megabytes(), time.perf_counter()
    rows = profile.key_averages()
    rows.table(sort_by="cpu_time_total")
    result = {
        "seconds": time.perf_counter() - start,
        "megabytes": peak_megabytes() - megabytes,
        "version": torch.__version__,
        "calls": {row.key: row.count for row in rows},
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
