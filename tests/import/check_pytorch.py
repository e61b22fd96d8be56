"""Profiles workloads with a live PyTorch, and compares its own table with ours from its trace.

Not one of the usual tests, since it needs PyTorch: make check-pytorch PYTHON=path/to/python
"""

import inspect
import re
import sys
import threading
from collections import Counter

from harness import Case, main

try:
    import torch
    from torch.profiler import profile, record_function, schedule
except ImportError:
    sys.exit(f"{sys.executable} has no PyTorch; name another with PYTHON=")

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Our field, PyTorch's, and the factor between them.
FIELDS = (
    ("calls", "count", 1),
    ("self_cpu_ns", "self_cpu_time_total", 1000),
    ("cpu_total_ns", "cpu_time_total", 1000),
    ("self_device_ns", "self_device_time_total", 1000),
    ("device_total_ns", "device_time_total", 1000),
    ("cpu_mem_bytes", "cpu_memory_usage", 1),
    ("self_cpu_mem_bytes", "self_cpu_memory_usage", 1),
    ("device_mem_bytes", "device_memory_usage", 1),
    ("self_device_mem_bytes", "self_device_memory_usage", 1),
)


def averages(profiler, by_shape):
    """From 2.14 on, Python frames have rows only when they are asked for."""
    events = profiler.events()
    known = inspect.signature(events.key_averages).parameters
    frames = {"include_python_functions": True} if "include_python_functions" in known else {}
    return events.key_averages(by_shape, **frames)


def plain(name):
    """The exporter rewrites quotes and backslashes."""
    return name.replace('"', "'").replace("\\", "/")


def blur_last_digits(table):
    """PyTorch rounds floats, so a figure that ends on a half may go either way."""
    return re.sub(r"\d+\.\d+(?=(%|us|ms|s| [KMG]B)\s)", lambda m: "#" * len(m[0]), table).rstrip()


def train(model, inputs, profiler=None, steps=1):
    optimizer = torch.optim.Adam(model.to(DEVICE).parameters())
    for _ in range(steps):
        with record_function("forward"):
            loss = torch.cat([model(inputs.to(DEVICE))] * 2).square().mean()
        loss.backward()
        optimizer.step()
        if profiler:
            profiler.step()


class LivePyTorch(Case):
    def compare(self, profiler, by_shape=False):
        trace = self.folder / "trace.json"
        if not trace.exists():
            profiler.export_chrome_trace(str(trace))
        options = (trace, "--compat", "pytorch", *(("--group-by", "shape") if by_shape else ()))
        theirs, ours = Counter(), Counter()
        rows = averages(profiler, by_shape)
        for row in rows:
            shapes = str(row.input_shapes) if by_shape else None
            key = (plain(row.key), row.device_type != torch.autograd.DeviceType.CPU, shapes)
            for field, attribute, factor in FIELDS:
                theirs[key, field] += round(getattr(row, attribute) * factor)
        for row in self.report(*options)["rows"]:
            key = (plain(row["name"]), row["device"], row.get("shapes"))
            for field, _, _ in FIELDS:
                ours[key, field] += row.get(field, 0)
        self.assertGreater(len(rows), 1)
        differing = {key: (ours[key], theirs[key]) for key in ours.keys() | theirs.keys()}
        self.assertEqual({key: pair for key, pair in differing.items() if pair[0] != pair[1]}, {})
        self.maxDiff = None
        printed = self.scopetab("report", *options).stdout
        self.assertEqual(blur_last_digits(plain(printed)), blur_last_digits(plain(rows.table())))

    def test_scheduled_training_steps(self):
        layers = (torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8), torch.nn.ReLU())
        with profile(schedule=schedule(wait=1, warmup=1, active=3, repeat=1)) as profiler:
            train(torch.nn.Sequential(*layers), torch.randn(4, 3, 16, 16), profiler, steps=5)
        self.compare(profiler)

    def test_shapes_and_memory(self):
        with profile(record_shapes=True, profile_memory=True) as profiler:
            train(torch.nn.TransformerEncoderLayer(32, 4, 64), torch.randn(8, 2, 32))
        self.compare(profiler)
        self.compare(profiler, by_shape=True)

    def test_python_frames(self):
        model, inputs = torch.nn.Linear(8, 8).to(DEVICE), torch.randn(4, 8, device=DEVICE)
        with profile(with_stack=True) as profiler, record_function("step"):
            model(inputs).sum().backward()
        self.compare(profiler)

    def test_recursion(self):
        def descend(depth):
            with record_function("descend"):
                for _ in range(depth % 2 + 1 if depth else 0):
                    descend(depth - 1)
                if depth % 3 == 0:
                    torch.ones(4, device=DEVICE).sum()

        with profile() as profiler:
            descend(6)
        self.compare(profiler)

    def test_threads(self):
        config = torch._C._profiler._ExperimentalConfig(profile_all_threads=True)
        with profile(experimental_config=config) as profiler:
            workers = [threading.Thread(target=torch.ones(64, 64).det) for _ in range(3)]
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join()
        self.compare(profiler)


if __name__ == "__main__":
    main()
