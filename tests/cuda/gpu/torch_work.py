"""`torch_work.py WORK [profiled|operators]`: PyTorch work that prints its figures as JSON."""

import json
import sys
import time

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, record_function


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


def model_and_step(width, layers, batch):
    torch.manual_seed(0)
    parts = [part for _ in range(layers) for part in (nn.Linear(width, width), nn.GELU())]
    model = nn.Sequential(*parts).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(batch, width, device="cuda")

    def step():
        optimizer.zero_grad()
        loss = model(inputs).square().mean()
        loss.backward()
        optimizer.step()
        return loss

    return step


def training():
    step = model_and_step(width=4096, layers=4, batch=4096)
    for _ in range(30):
        loss = step()
    return {"loss": loss.item(), "peak_bytes": torch.cuda.max_memory_allocated()}


def small_steps():
    """Launches are the limit here. The mean counts the traced steps too."""
    step = model_and_step(width=64, layers=24, batch=8)
    for number in range(2100):
        if number == 100:
            start_ns = time.perf_counter_ns()
        step()
    torch.cuda.synchronize()
    return {"step_ns": (time.perf_counter_ns() - start_ns) / 2000}


@torch.no_grad()
def replays():
    model = nn.Sequential(nn.Linear(2048, 2048), nn.GELU()).cuda()
    inputs, graph = torch.randn(2048, 2048, device="cuda"), torch.cuda.CUDAGraph()
    model(inputs)
    with torch.cuda.graph(graph):
        model(inputs)
    with record_function("replays"):
        for _ in range(100):
            graph.replay()
    torch.cuda.synchronize()
    return {}


def bf16_product():
    matrix = torch.ones(4096, 4096, device="cuda", dtype=torch.bfloat16)
    return {"first": (matrix @ matrix)[0, 0].item()}


def collective():
    group = {"store": torch.distributed.HashStore(), "rank": 0, "world_size": 1}
    torch.distributed.init_process_group("nccl", **group)
    torch.distributed.all_reduce(torch.ones(1024, device="cuda"))
    torch.distributed.destroy_process_group()
    return {}


def operators(work):
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
        work()
    rows = [row for row in profiler.key_averages() if row.key.startswith("aten::")]
    return {"self_device_ns": {row.key: row.self_device_time_total * 1000 for row in rows}}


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
    chosen = globals()[sys.argv[1]]
    print(json.dumps(globals()[sys.argv[2]](chosen) if sys.argv[2:] else chosen()))
