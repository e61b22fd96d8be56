"""The guides' training script. It knows nothing of scopetab, and its data loader is slow."""

import argparse
from collections import OrderedDict

import torch
from torch import nn
from torch.utils.data import DataLoader

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fast-loader", action="store_true", help="scale images with one operator")
parser.add_argument("--leak", action="store_true", help="keep a tensor from every step")
arguments = parser.parse_args()


def scale(image: torch.Tensor) -> torch.Tensor:
    if arguments.fast_loader:
        return image / 255
    return torch.tensor([[[pixel / 255 for pixel in row] for row in p] for p in image.tolist()])


def collate(indexes: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.stack([scale(images[index]) for index in indexes]), labels[indexes]


torch.manual_seed(0)
images = torch.randint(256, (640, 3, 64, 64), dtype=torch.uint8)
labels = torch.randint(10, (640,))
model = nn.Sequential(
    OrderedDict(
        stem=nn.Sequential(nn.Conv2d(3, 16, 4, stride=4), nn.ReLU()),
        body=nn.Sequential(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU()),
        head=nn.Sequential(nn.Flatten(), nn.Linear(32 * 16 * 16, 10)),
    )
)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
history = []
for batch, targets in DataLoader(range(640), batch_size=16, collate_fn=collate):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(batch), targets)
    loss.backward()
    optimizer.step()
    if arguments.leak:
        history.append(batch.clone())
