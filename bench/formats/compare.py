"""Reads a large XSpace beside xprof, and a large pprof profile beside `go tool pprof -top`.

An absent peer is skipped: xprof must be in the Python that XPROF_PYTHON names, and go on PATH.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RECORDED = Path(__file__).resolve().parents[2] / "tests/formats/files/jax.xplane.pb"
COPIES, STACKS, FUNCTIONS, ROUNDS = 1000, 200_000, 5000, 3
# kernel_stats is the cheapest of xprof's tools that gives our kernels view. Its start is not timed.
XPROF = """
import sys, time
from xprof.convert import raw_to_tool_data
start = time.perf_counter()
options = {"use_saved_result": False}
data, _ = raw_to_tool_data.xspace_to_tool_data([sys.argv[1]], "kernel_stats", options)
assert "wrapped_tanh" in str(data)
print(time.perf_counter() - start)
"""


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def fields_of(data: bytes) -> list[tuple[int, int | bytes]]:
    """The fields of a protobuf message that holds only varints and bytes."""
    fields: list[tuple[int, int | bytes]] = []
    at = 0

    def take() -> int:
        nonlocal at
        number = shift = 0
        while True:
            number |= (data[at] & 127) << shift
            at, shift = at + 1, shift + 7
            if data[at - 1] < 128:
                return number

    while at < len(data):
        tag, value = take(), take()
        fields.append((tag >> 3, data[at : at + value] if tag & 7 == 2 else value))
        at += value if tag & 7 == 2 else 0
    return fields


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def line_repeated(line: bytes) -> bytes:
    """Each event (field 4) again every 40 ms. A later offset (field 2) replaces the first."""
    heading, events = b"", []
    for number, value in fields_of(line):
        if number == 4 and isinstance(value, bytes):
            events.append((value, dict(fields_of(value)).get(2, 0)))
        elif number != 9:
            heading += field(number, value)
    return heading + b"".join(
        field(4, event + field(2, int(offset_ps) + copy * 40 * 10**9))
        for copy in range(COPIES)
        for event, offset_ps in events
    )


def repeated(data: bytes, depth: int = 0) -> bytes:
    """The space's planes are its field 1, and a plane's lines its field 3."""
    parts = []
    for number, value in fields_of(data):
        if number == (1, 3)[depth] and isinstance(value, bytes):
            value = line_repeated(value) if depth else repeated(value, 1)
        parts.append(field(number, value))
    return b"".join(parts)


def folded_stacks() -> str:
    """Walks a call graph in which each function has three callees, 5 to 30 frames deep."""
    seeded = random.Random(1)
    lines = []
    for _ in range(STACKS):
        path = [0]
        for _ in range(seeded.randrange(5, 30)):
            path.append((path[-1] * 7 + seeded.choices((1, 2, 3), (16, 3, 1))[0]) % FUNCTIONS)
        lines.append(";".join(f"pkg.function{at}" for at in path) + " 10000000\n")
    return "".join(lines)


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def show(path: Path, ours: float, peer: str, theirs: float | None) -> None:
    size = f"{path.name}, {path.stat().st_size / 1e6:.0f} MB: {ours:.3f} s"
    ratio = f"{theirs:.3f} s, {theirs / ours:.1f} x (target: 5)" if theirs else "skipped: absent"
    print(f"{size}; {peer}: {ratio}", flush=True)


def main() -> None:
    scopetab = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        space, text, profile = (Path(scratch, name) for name in ("a.xplane.pb", "text", "a.pprof"))
        text.write_text(folded_stacks())
        seconds(scopetab, "report", text, "-o", profile)
        theirs = None
        if shutil.which("go"):
            theirs = min(seconds("go", "tool", "pprof", "-top", profile) for _ in range(ROUNDS))
        ours = min(seconds(scopetab, "report", profile) for _ in range(ROUNDS))
        show(profile, ours, "go tool pprof -top", theirs)

        space.write_bytes(repeated(RECORDED.read_bytes()))
        theirs = None
        if python := os.environ.get("XPROF_PYTHON"):
            command = [python, "-c", XPROF, str(space)]
            theirs = float(subprocess.run(command, check=True, capture_output=True).stdout)
        ours = min(seconds(scopetab, "report", space, "--view", "kernels") for _ in range(ROUNDS))
        show(space, ours, "xprof's kernel_stats", theirs)


if __name__ == "__main__":
    main()
