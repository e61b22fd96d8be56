"""PyTorch runs for test_explain_torch.py.

usage: torch_scenes.py count            prints flop_counter's figures, and writes a trace a model
       torch_scenes.py model NAME       runs a model forward and backward
       torch_scenes.py traces FAULT...  writes FAULT.json, a trace of a loop with that fault
       torch_scenes.py loop FAULT       runs that loop
       torch_scenes.py rank N FAULT...  the same traces as one of two ranks, in FAULT/N.json
"""

import json
import os
import sys
import time

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import flop_counter

STEPS = 10


def cnn():
    layers = [
        nn.Conv2d(3, 8, 3, stride=2, padding=1),
        nn.Conv2d(8, 8, (3, 5), padding=2, dilation=2, groups=4),
        nn.ConvTranspose2d(8, 4, 3, stride=2, output_padding=1, groups=2),
        nn.Flatten(2),
        nn.Conv1d(4, 2, 7, stride=3),
        nn.AdaptiveAvgPool1d(16),
        nn.Linear(16, 10),
    ]
    return nn.Sequential(*layers), torch.randn(2, 3, 20, 24)


def transformer():
    layer = nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0, batch_first=True)
    return nn.TransformerEncoder(layer, 2), torch.randn(2, 12, 32)


MODELS = {"cnn": cnn, "transformer": transformer, "fused": transformer}


def attention(name):
    return sdpa_kernel(SDPBackend.FLASH_ATTENTION if name == "fused" else SDPBackend.MATH)


def count(name):
    """flop_counter has no entry for the CPU's fused attention, so it gets that of the GPU's."""
    aten = torch.ops.aten
    fused = {
        aten._scaled_dot_product_flash_attention_for_cpu: (
            lambda query, key, value, *_, **__: flop_counter.sdpa_flop_count(query, key, value)
        ),
        aten._scaled_dot_product_flash_attention_for_cpu_backward: (
            lambda *shapes, **_: flop_counter.sdpa_backward_flop_count(*shapes[:4])
        ),
    }
    model, batch = MODELS[name]()
    with attention(name):
        with flop_counter.FlopCounterMode(display=False, custom_mapping=fused) as counter:
            loss = model(batch).sum()
            forward = counter.get_total_flops()
            loss.backward()
        with torch.profiler.profile(record_shapes=True, with_stack=True) as profiler:
            model(batch).sum().backward()
    profiler.export_chrome_trace(f"{name}.json")
    by_operator = counter.get_flop_counts()["Global"]
    operators = {str(op).replace(".", "::"): flops for op, flops in by_operator.items()}
    return {"forward": forward, "total": counter.get_total_flops(), "operators": operators}


def batches(fault):
    class Samples(torch.utils.data.Dataset):
        def __len__(self):
            return STEPS

        def __getitem__(self, index):
            time.sleep(0.25 if fault == "input" else 0)
            return self.sample

        sample = torch.randn(512, 768)

    return torch.utils.data.DataLoader(Samples(), batch_size=None)


def train(fault, after_step=lambda: None, rank=None):
    model = nn.Sequential(nn.Linear(768, 768), nn.ReLU(), nn.Linear(768, 768))
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    kept = []
    for step, batch in enumerate(batches(fault)):
        output = model(batch if fault == "none" else batch[:32])
        output.sum().backward()
        if fault == "leak":
            kept.append(output.detach())
        if (fault == "hiccup" and step == 6) or (fault == "late" and rank == 1):
            with torch.profiler.record_function("checkpoint"):
                time.sleep(3 if fault == "hiccup" else 0.25)
        if rank is not None:
            torch.distributed.all_reduce(torch.zeros(1 << (24 if fault == "large" else 4)))
            time.sleep(0.25 if fault == "even" else 0)
        optimizer.step()
        optimizer.zero_grad()
        after_step()


def trace(fault, path, rank=None):
    with torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=0, warmup=1, active=STEPS - 1),
        profile_memory=True,
        on_trace_ready=lambda profiler: profiler.export_chrome_trace(path),
    ) as profiler:
        train(fault, profiler.step, rank)


def main(mode, *words):
    torch.set_num_threads(1)
    if mode == "count":
        print(json.dumps({name: count(name) for name in MODELS}))
    elif mode == "model":
        for name in words:
            model, batch = MODELS[name]()
            with attention(name):
                model(batch).sum().backward()
    elif mode == "traces":
        for fault in words:
            trace(fault, f"{fault}.json")
    elif mode == "loop":
        train(words[0])
    else:
        rank, store = int(words[0]), f"file://{os.getcwd()}/store"
        torch.distributed.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
        for fault in words[1:]:
            os.makedirs(fault, exist_ok=True)
            trace(fault, f"{fault}/{rank}.json", rank)


if __name__ == "__main__":
    main(*sys.argv[1:])
