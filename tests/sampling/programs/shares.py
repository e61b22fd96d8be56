"""Python functions with known shares of the CPU time, which it prints; and a known wait."""

import json
import sys
import threading
import time
import zlib

SECONDS = float(sys.argv[1])
used = {}


def timed(name, function, share):
    start = time.thread_time()
    function(start + SECONDS * share)
    used[name] = time.thread_time() - start


class Solver:
    """A docstring whose lines must not be taken for code:
def decoy():
    """  # fmt: skip

    @staticmethod
    def relax(end):
        while time.thread_time() < end:
            for _ in range(20000): pass  # the line of relax  # noqa: E701  # fmt: skip


def outer(end):
    def größe():
        while time.thread_time() < end:
            sorted([3, 1, 2] * 300, key=lambda number: -number)

    größe()


def squeeze(end):
    data = bytes(range(256)) * 2000
    while time.thread_time() < end:
        zlib.compress(data)


def nap():
    time.sleep(0.2)


timed("Solver.relax", Solver.relax, 0.5)
timed("outer.<locals>.größe", outer, 0.2)
thread = threading.Thread(target=timed, args=("squeeze", squeeze, 0.3))
thread.start()
thread.join()
nap()
print(json.dumps(used))
