"""The Python programs of whole_programs.py. Usage: programs.py training|script PEER"""

import cProfile
import importlib
import json
import pstats
import sys
import time
from collections.abc import Callable


def training() -> Callable[[], None]:
    torch = importlib.import_module("torch")
    torch.set_num_threads(1)
    layers = (torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 10))
    model = torch.nn.Sequential(*layers)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch, labels = torch.randn(32, 64), torch.randint(10, (32,))

    def steps(count: int = 500) -> None:
        for _ in range(count):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(batch), labels).backward()
            optimizer.step()

    steps(10)
    return steps


def script() -> Callable[[], None]:
    def descend(depth: int) -> list[int]:
        return descend(depth - 1) if depth else sorted(json.loads(json.dumps(list(range(100)))))

    def turns() -> None:
        for _ in range(20_000):
            descend(30)

    return turns


def timed(work: Callable[[], None]) -> None:
    start = time.perf_counter()
    work()
    print("work:", time.perf_counter() - start, time.time(), flush=True)


def main() -> None:
    work = training() if sys.argv[1] == "training" else script()
    if sys.argv[2] == "torch.profiler":
        with importlib.import_module("torch.profiler").profile() as profiler:
            timed(work)
        print(profiler.key_averages().table())
    elif sys.argv[2] == "cProfile":
        with cProfile.Profile() as calls:
            timed(work)
        pstats.Stats(calls).print_stats()
    else:
        timed(work)


if __name__ == "__main__":
    main()
