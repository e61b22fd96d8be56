"""Small PyTorch programs that know nothing of scopetab: scenes.py SCENE... [--reference NAME].

Each prints its losses exactly. With --reference, torch.profiler watches, and its call counts go to
NAME.json and its trace to NAME.trace.json.
"""

import contextlib
import json
import os
import sys
from pathlib import Path

import torch
from torch import nn
from torch.profiler import record_function

STEPS = 3


def train(model, batches):
    optimizer = torch.optim.Adam(model.parameters())
    for inputs, labels in batches:
        optimizer.zero_grad()
        with record_function("forward"):
            loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        print(loss.item().hex() + "\n", end="")  # one write, since ranks share the pipe


def batches(*shape):
    return [(torch.randn(4, *shape), torch.randint(3, (4,))) for _ in range(STEPS)]


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 6, 3, stride=2, padding=1), nn.BatchNorm2d(6), nn.ReLU(), nn.MaxPool2d(2)
        )
        self.head = nn.Linear(48, 3)

    def forward(self, images):
        features = self.features(images).flatten(1)
        return self.head(torch.cat([features, features / 2], 1))


def cnn():
    train(Network(), batches(3, 8, 8))


def transformer():
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    model = nn.Sequential(nn.TransformerEncoder(layer, 2), nn.Flatten(), nn.Linear(40, 3))
    train(model, batches(5, 8))


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 4 * STEPS

    def __getitem__(self, index):
        return torch.full((5,), float(index)).sinh(), index % 3


def loader():
    Path("main.pid").write_text(str(os.getpid()), encoding="utf-8")
    workers = torch.utils.data.DataLoader(
        Samples(), batch_size=4, num_workers=2, multiprocessing_context="fork"
    )
    train(nn.Linear(5, 3), workers)


def ranks():
    torch.distributed.init_process_group(
        "gloo", f"file://{Path('store').resolve()}", rank=int(os.environ["RANK"]), world_size=2
    )
    train(nn.parallel.DistributedDataParallel(nn.Linear(5, 3)), batches(5))
    torch.distributed.destroy_process_group()


@contextlib.contextmanager
def reference():
    if "--reference" not in sys.argv:
        yield
        return
    name = sys.argv[-1] + os.environ.get("RANK", "")
    with torch.profiler.profile(record_shapes=True, profile_memory=True) as profile:
        yield
    counts = {row.key: row.count for row in profile.key_averages() if row.key != "[memory]"}
    Path(f"{name}.json").write_text(json.dumps(counts), encoding="utf-8")
    profile.export_chrome_trace(f"{name}.trace.json")


def compiled():
    """Only the steps after compilation are compared, since a cache decides what the first runs."""
    model = nn.Sequential(nn.Linear(5, 3), nn.Tanh())
    fast, inputs = torch.compile(model), torch.randn(4, 5)

    def steps():
        for _ in range(STEPS):
            loss = fast(inputs).sum()
            loss.backward()
            print(loss.item().hex())

    steps()
    with reference(), record_function("warm"):
        steps()
    counters = torch._dynamo.utils.counters
    print(counters["stats"]["unique_graphs"], "graphs", len(counters["graph_break"]), "breaks")


if __name__ == "__main__":
    torch.manual_seed(1)
    if sys.argv[1] == "compiled":
        compiled()
    else:
        with reference():
            for word in sys.argv[1:]:
                if word == "--reference":
                    break
                globals()[word]()
