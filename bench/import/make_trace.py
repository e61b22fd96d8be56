"""Writes a Chrome trace of about the given size, the same for the same arguments.

Shapes:
  training   steps of operators, launches, kernels and flows, laid out as PyTorch does
  thread     one thread of short nested spans, each written when it ends
  recursion  one call inside another, as deep as the trace is long
  names      every span has a name of its own
"""

import argparse
import random
from collections.abc import Callable, Iterator
from itertools import count

EPOCH_NS = 1_700_000_000_000_000_000
OPERATORS = [f"aten::{verb}_{n}" for verb in ("addmm", "convolution", "view") for n in range(20)]
TEMPLATE = (
    "at::native::vectorized_elementwise_kernel<4, at::native::Functor<float>, Array<char*, 3>"
)


def microseconds(nanoseconds: int) -> str:
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03}"


def span(cat: str, name: str, tid: int, start: int, length: int, args: str) -> str:
    return (
        f'  {{\n    "ph": "X", "cat": "{cat}", "name": "{name}", "pid": {4000 * (tid > 7)}, '
        f'"tid": {tid},\n    "ts": {microseconds(EPOCH_NS + start)}, '
        f'"dur": {microseconds(length)},\n    "args": {{\n      {args}\n    }}\n  }}'
    )


def flow(phase: str, number: int, tid: int, start: int) -> str:
    return (
        f'  {{\n    "ph": "{phase}", "id": {number}, "pid": {4000 * (tid > 7)}, "tid": {tid}, '
        f'"ts": {microseconds(EPOCH_NS + start)},\n    "cat": "ac2g", "name": "ac2g"\n  }}'
    )


def operator(name: str, number: int, start: int, length: int, tid: int = 4000) -> str:
    args = f'"External id": {number},"Sequence number": {number // 3}, "Ev Idx": {number}'
    return span("cpu_op", name, tid, start, length, args)


def training(_size: int) -> Iterator[str]:
    """A step lists its operators, and then its device work, as Kineto does."""
    rng = random.Random(1)
    layers = [rng.sample(OPERATORS, rng.randint(1, 5)) for _ in range(300)]
    numbers, now = count(1), 0
    for step in count():
        step_start = now
        later = []
        for index, layer in enumerate(layers * 4):
            tid = 4000 + index // 600
            length = rng.randrange(30_000, 90_000)
            for depth, name in enumerate(layer):
                number = next(numbers)
                yield operator(name, number, now + depth * 900, length - depth * 2100, tid)
            ids = f'"External id": {number}, "correlation": {number + 500_000}'
            launch = span("cuda_runtime", "cudaLaunchKernel", tid, now + 6000, length // 9, ids)
            later += [launch, flow("s", number, tid, now + 6000)]
            if index % 2:
                args = ids + ', "device": 0, "stream": 7, "grid": [64, 1, 1], "warps per SM": 2.5'
                name = f"void {TEMPLATE}, {index % 50}>(int, Array<char*, 3>)"
                later += [span("kernel", name, 7, now + 20_000, length // 2, args)]
                later += [flow("f", number, 7, now + 20_000)]
            now += length + 1000
        args = f'"External id": {next(numbers)}'
        name = f"ProfilerStep#{step}"
        yield span("user_annotation", name, 4000, step_start, now - step_start, args)
        yield from later


def thread(_size: int) -> Iterator[str]:
    for call in count():
        for depth in (3, 2, 1, 0):
            name = OPERATORS[(call + depth * 7) % len(OPERATORS)]
            yield operator(name, call * 4 + depth, call * 9000 + depth * 100, 8000 - depth * 1000)


def recursion(size: int) -> Iterator[str]:
    for depth in count():
        yield span("user_annotation", "descend", 4000, depth, 2 * (size - depth), '"Ev Idx": 0')


def names(_size: int) -> Iterator[str]:
    for number in count():
        yield operator(f"request {number}", number, number * 2000, 1000 + number % 977)


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    shape.__name__: shape for shape in (training, thread, recursion, names)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("megabytes", type=int)
    parser.add_argument("output")
    arguments = parser.parse_args()
    size = arguments.megabytes * 10**6
    with open(arguments.output, "w", encoding="ascii") as out:
        written = out.write('{\n  "schemaVersion": 1,\n  "traceEvents": [\n')
        for event in SHAPES[arguments.shape](size):
            written += out.write(event)
            if written >= size:
                break
            written += out.write(",\n")
        out.write("\n  ]\n}\n")


if __name__ == "__main__":
    main()
