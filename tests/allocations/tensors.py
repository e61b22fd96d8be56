"""A peak of 4 MiB from aten::ones, and a leak of 5 x 40000 bytes from aten::mul: saved once from a
block of scopetab's, and once from PyTorch's own profiler."""

import scopetab
import torch


def work(seed):
    kept = []
    for _ in range(5):
        kept.append(seed * seed)
        torch.ones(1 << 20)
    return kept


seed = torch.zeros(10000)
with scopetab.profile(memory=True) as ours:
    leak = work(seed)
ours.save("block.sctab")
with torch.profiler.profile(profile_memory=True) as theirs:
    other_leak = work(seed)
theirs.export_chrome_trace("trace.json")
