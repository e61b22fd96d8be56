"""What scopetab adds to PyTorch's operators and to Python's calls, beside their own profilers.

Usage: overhead.py LIBSCOPETAB SCOPETAB [operators|calls|long]...

All variants take turns in one process. Each figure is the lower quartile of the rounds, which
leaves out those that other programs disturbed.
"""

import contextlib
import cProfile
import ctypes
import importlib
import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

TORCH, SHAPES, MODULES, PYTHON_CALLS = 16, 32, 64, 128
ROUNDS = 60

Variant = Callable[[], AbstractContextManager[object]]

LONG_RUN = """
import time, torch
def resident_kib():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * 4
def step():
    with torch.profiler.record_function("step"):
        for _ in range(10_000):
            torch.add(x, x)
x = torch.ones(4)
step()
first = resident_kib()
for _ in range(999):
    step()
print(first, resident_kib(), time.time(), flush=True)
__import__("os")._exit(0)
"""


def session(flags: int, paused: bool = False) -> Variant:
    library = ctypes.PyDLL(sys.argv[1])

    @contextlib.contextmanager
    def recording() -> Iterator[None]:
        if library.sctab_start((ctypes.c_uint32 * 16)(64, flags)) != 0:
            sys.exit("sctab_start failed")
        if paused:  # PyTorch still makes the callbacks, which return at once
            library.sctab_pause()
        yield
        library.sctab_stop()

    return recording


def measure(work: Callable[[int], None], count: int, variants: dict[str, Variant]) -> None:
    """Prints what each variant adds to a call, and scopetab's share of the peer before it."""
    variants = {"plain": contextlib.nullcontext, **variants}
    times: dict[str, list[float]] = {name: [] for name in variants}
    for _ in range(ROUNDS):
        for name, variant in variants.items():
            with variant():
                work(count // 10)
                start = time.thread_time_ns()
                work(count)
                times[name].append((time.thread_time_ns() - start) / count)
    cost = {name: statistics.quantiles(values)[0] for name, values in times.items()}
    plain = peer = cost.pop("plain")
    print(f"  {'plain':34}{plain:8.0f} ns")
    for name, value in cost.items():
        ours = name.startswith("scopetab")
        ratio = f"  {(value - plain) / (peer - plain):.2f} x" if ours and peer > plain else ""
        print(f"  {name:34}{value - plain:+8.0f} ns{ratio}")
        peer = peer if ours else value


def operators() -> None:
    torch = importlib.import_module("torch")
    torch.set_num_threads(1)
    tensor, model, identity = torch.ones(4, 4), torch.nn.Linear(4, 4), torch.nn.Identity()
    variants: dict[str, Variant] = {
        "torch.profiler": torch.profiler.profile,
        "scopetab paused: a bare hook": session(TORCH, paused=True),
        "scopetab": session(TORCH),
        "torch.profiler with shapes": lambda: torch.profiler.profile(record_shapes=True),
        "scopetab --shapes, paused": session(SHAPES, paused=True),
        "scopetab --shapes": session(SHAPES),
    }

    def add(count: int) -> None:
        for _ in range(count):
            torch.add(tensor, tensor)

    def layer(count: int) -> None:
        for _ in range(count):
            model(tensor)

    def module(count: int) -> None:
        for _ in range(count):
            identity(tensor)

    print(f"torch.add, with PyTorch {torch.__version__}; torch.profiler's stop is not counted")
    measure(add, 2000, variants)
    print("nn.Linear, whose operator calls further operators")
    measure(layer, 200, variants)
    print("A call of a module that runs no operator")
    measure(module, 2000, {"scopetab --modules": session(MODULES)})


def calls() -> None:
    def nothing() -> None:
        pass

    def call(count: int) -> None:
        for _ in range(count):
            nothing()

    print(f"A call of an empty function, in Python {sys.version.split()[0]}")
    variants = {"cProfile": cProfile.Profile, "scopetab --python-calls": session(PYTHON_CALLS)}
    measure(call, 20000, variants)


def long() -> None:
    command = [sys.argv[2], "run", "--", sys.executable, "-c", LONG_RUN]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    finished = time.time()
    first_kib, last_kib, ended = (float(word) for word in result.stdout.split())
    if " 10000000" not in result.stderr:
        sys.exit(f"the table lacks the ten million calls:\n{result.stderr}")
    print("Ten million operators under `scopetab run`")
    print(f"  resident memory since the first step {last_kib - first_kib:+.0f} KiB")
    print(f"  from the last operator to the table  {finished - ended:.3f} s")


def main() -> None:
    os.environ["KINETO_LOG_LEVEL"] = "10"
    parts = {"operators": operators, "calls": calls, "long": long}
    for name in sys.argv[3:] or parts:
        if name == "calls" or importlib.util.find_spec("torch"):
            parts[name]()
        else:
            print(f"{name}: skipped; set SCOPETAB_TEST_PYTHON to a Python with PyTorch")


if __name__ == "__main__":
    main()
