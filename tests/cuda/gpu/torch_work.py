"""`torch_work.py products|launches [profiled]`: PyTorch work that prints its figures as JSON."""

import json
import sys
import time

import torch
from torch.profiler import ProfilerActivity, profile


def products():
    matrix = torch.ones(4096, 4096, device="cuda")
    for _ in range(200):
        torch.relu(matrix @ matrix)
    torch.cuda.synchronize()
    return {}


def launches():
    value = torch.zeros(1, device="cuda")
    costs_ns = []
    for _ in range(40):
        start_ns = time.perf_counter_ns()
        for _ in range(500):
            value.add_(1)
        costs_ns.append((time.perf_counter_ns() - start_ns) // 500)
        torch.cuda.synchronize()
    return {"launch_ns": min(costs_ns)}


def profiled(work):
    # Without CPU activity, so that it does the same job as scopetab does for this script.
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        figures = work()
    profiler.export_chrome_trace("torch.json")
    with open("torch.json", encoding="utf-8") as file:
        events = json.load(file)["traceEvents"]
    done = [e for e in events if e.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    return {**figures, "calls": len(done), "device_ns": sum(e["dur"] for e in done) * 1000}


if __name__ == "__main__":
    chosen = {"products": products, "launches": launches}[sys.argv[1]]
    print(json.dumps(profiled(chosen) if sys.argv[2:] else chosen()))
