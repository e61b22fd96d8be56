"""What `with scopetab.scope(name)` costs, beside the cheapest `with` that Python has."""

import contextlib
import threading
import timeit

import scopetab

ROUNDS, CALLS = 40, 20_000


def cost_ns(statement: str) -> float:
    names = {"scopetab": scopetab, "lock": threading.Lock(), "contextlib": contextlib}
    return min(timeit.repeat(statement, globals=names, repeat=ROUNDS, number=CALLS)) / CALLS * 1e9


def main() -> None:
    loop_ns = cost_ns("pass")
    scope = "with scopetab.scope('name'): pass"
    costs = {
        "with lock (the floor: two calls into C)": cost_ns("with lock: pass"),
        "with contextlib.nullcontext()": cost_ns("with contextlib.nullcontext(): pass"),
        "with scope, off": cost_ns(scope),
    }
    with scopetab.profile(cuda=False) as profile:
        costs["with scope, recording (target: 150 ns)"] = cost_ns(scope)
    assert profile.rows()[0]["calls"] == ROUNDS * CALLS
    floor_ns = next(iter(costs.values())) - loop_ns
    for name, total_ns in costs.items():
        print(f"{name:42}{total_ns - loop_ns:7.1f} ns {(total_ns - loop_ns) / floor_ns:6.2f} x")


if __name__ == "__main__":
    main()
