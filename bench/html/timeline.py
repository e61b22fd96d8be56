"""The size and the frame times of the HTML timeline, for ten thousand events and for a million.

usage: timeline.py SCOPETAB [EVENTS...]
"""

import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from browser import CHROMIUM, Browser
from open_report import milliseconds

THREADS, DEPTH = 4, 6

# Zooms in, moves and zooms out. Gives the milliseconds that each frame took to paint, with
# rasterising, which reading a pixel forces.
FRAMES = """(() => {
    const times = [], target = document.querySelector('.timeline .scroller');
    const context = document.querySelector('canvas').getContext('2d');
    const request = window.requestAnimationFrame;
    let paint;
    window.requestAnimationFrame = (callback) => ((paint = callback), 1);
    for (const key of 'wwwwdddd' + 'w'.repeat(16) + 'aaaa' + 's'.repeat(20)) {
        const start = performance.now();
        target.dispatchEvent(new KeyboardEvent('keydown', {key}));
        paint();
        context.getImageData(0, 0, 1, 1);
        times.push(performance.now() - start);
    }
    window.requestAnimationFrame = request;
    return times;
})()"""


def write_trace(path: Path, count: int) -> None:
    """Calls nested six deep on four threads, which fill the window."""
    chance = random.Random(3)
    now = [0] * THREADS
    with path.open("w") as out:
        for first in range(0, count, DEPTH):
            tid = first // DEPTH % THREADS
            length, kind = chance.randrange(2000, 40000), chance.randrange(50)
            for depth in range(min(DEPTH, count - first)):
                start, duration = now[tid] + 100 * depth, length - 200 * depth
                out.write(
                    f'{"," if first or depth else "["}{{"ph":"X","name":"call{kind}.{depth}",'
                    f'"pid":1,"tid":{tid + 1},"ts":{start / 1000},"dur":{duration / 1000}}}'
                )
            now[tid] += length + chance.randrange(5000)
        out.write("]")


def measure(scopetab: str, browser: Browser, folder: Path, count: int) -> list[float]:
    trace, page = folder / "trace.json", folder / "report.html"
    write_trace(trace, count)
    subprocess.run([scopetab, "report", str(trace), "-o", str(page)], check=True)
    opening = milliseconds(lambda: browser.open(page))
    showing = milliseconds(lambda: browser.press("5"))
    frames = browser.evaluate(FRAMES)
    status, capped = browser.each(".status"), browser.each(".capped")
    faults = [fault for fault in browser.faults if "readback" not in str(fault)]  # FRAMES's own
    if faults or (status != [f"{count:,} events"] and not capped):
        sys.exit(f"the page failed: {status} {faults}")
    if capped:
        print(*status, *capped)
    slow = statistics.quantiles(frames, n=10)[-1]
    return [page.stat().st_size / 1e6, opening, showing, slow, statistics.median(frames)]


def main() -> None:
    if not CHROMIUM:
        print("HTML timeline: skipped, since Chromium is not installed")
        return
    headings = ["events", "MB", "open", "show", "frame p90", "median", "over first"]
    print("HTML timeline at 1440 x 900, ms (target: a frame within 16.7 ms)")
    print("".join(f"{heading:>11}" for heading in headings))
    browser = Browser()
    try:
        browser.resize(1440, 900)
        first = 0.0
        for count in [int(word) for word in sys.argv[2:]] or [10_000, 1_000_000]:
            with tempfile.TemporaryDirectory() as folder:
                figures = measure(sys.argv[1], browser, Path(folder), count)
            first = first or figures[-1]
            cells = "".join(f"{figure:11.1f}" for figure in figures)
            print(f"{count:11,}{cells}{figures[-1] / first:10.1f}x", flush=True)
    finally:
        browser.close()


if __name__ == "__main__":
    main()
