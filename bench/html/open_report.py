"""How long the HTML report takes to open and to answer, for 100,000 call paths of three shapes.

usage: open_report.py SCOPETAB
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from browser import CHROMIUM, Browser

PATHS = 100_000
CALLS = 4  # of each path, with different durations, so that each has statistics and a histogram
RUNS = 5

# Each gives the names and depths of the call paths, depth first.
Shape = Iterator[tuple[str, int]]


def function_name(number: int) -> str:
    return f"module{number % 40}::function_{number}"


def bushy(count: int) -> Shape:
    chance, depth = random.Random(1), 0
    last = [0] * 31  # the number of each level's latest name; siblings count on from it
    for _ in range(count):
        last[depth] += 1
        yield function_name((last[depth] + 167 * depth) % 5000), depth
        depth = chance.randint(max(0, depth - 1), min(depth + 1, 30))


def wide(count: int) -> Shape:
    return ((function_name(path), 0) for path in range(count))


def deep(count: int) -> Shape:
    return (("descend", path) for path in range(count))


def write_trace(path: Path, paths: list[tuple[str, int]]) -> None:
    chance, now = random.Random(2), 0
    events = []
    for _ in range(CALLS):
        stack: list[tuple[str, int]] = []
        for name, depth in [*paths, ("", 0)]:
            while len(stack) > depth:
                now += int(chance.lognormvariate(8, 1.5)) + 1
                ended, start = stack.pop()
                times = f'"ts":{start / 1000:.3f},"dur":{(now - start) / 1000:.3f}'
                events.append(f'{{"ph":"X","name":"{ended}","pid":1,"tid":1,{times}}}')
            now += 1
            stack.append((name, now))
    path.write_text(f"[{','.join(events)}]")


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def one_visit(browser: Browser, page: Path) -> list[float]:
    blank = page.with_name("blank.html")  # so that leaving the last visit's page is not timed
    blank.touch()
    browser.open(blank)
    return [
        milliseconds(lambda: browser.open(page)),
        milliseconds(lambda: browser.press("2")),
        milliseconds(lambda: browser.press("3")),
        milliseconds(lambda: browser.click(".head button", "Self CPU")),
        milliseconds(lambda: browser.press("/", "e")),
        milliseconds(lambda: browser.press("Escape", "4")),
    ]


def measure(scopetab: str, browser: Browser, folder: Path, shape: Shape) -> list[float]:
    paths = list(shape)
    count = len(paths)
    trace, page = folder / "trace.json", folder / "report.html"
    write_trace(trace, paths)
    command = [scopetab, "report", str(trace), "--format", "html", "-o", str(page)]
    writing = milliseconds(lambda: subprocess.run(command, check=True))
    visits = [one_visit(browser, page) for _ in range(RUNS)]
    browser.press("3")
    status = browser.each(".status")
    if browser.faults or status != [f"{count:,} call paths"]:
        sys.exit(f"the page failed: {status} {browser.faults}")
    return [page.stat().st_size / 1e6, writing, *map(statistics.median, zip(*visits, strict=True))]


def main() -> None:
    if not CHROMIUM:
        print("HTML report: skipped, since Chromium is not installed")
        return
    cases = {
        "10 paths": bushy(10),
        "bushy, 5,000 names": bushy(PATHS),
        "100,000 names": wide(PATHS),
        "100,000 deep": deep(PATHS),
    }
    headings = ["MB", "write", "open", "table", "tree", "sort", "search", "flame", "open/small"]
    print(f"HTML report, ms until painted, median of {RUNS} (target: open within 1000 ms)")
    print(" " * 20 + "".join(f"{heading:>11}" for heading in headings))
    browser = Browser()
    try:
        browser.resize(1440, 900)
        small = 0.0
        for label, shape in cases.items():
            with tempfile.TemporaryDirectory() as folder:
                size, *times = measure(sys.argv[1], browser, Path(folder), shape)
            small = small or times[1]
            cells = "".join(f"{ms:11.0f}" for ms in times)
            print(f"{label:20}{size:11.1f}{cells}{times[1] / small:10.1f}x", flush=True)
    finally:
        browser.close()


if __name__ == "__main__":
    main()
