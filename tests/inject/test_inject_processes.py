"""A tree of processes lands in one profile."""

import sys

from harness import PROGRAMS, main
from injected import CALLS, PLAIN, InjectedCase, needs_plain_build

POOL = """
import ctypes, multiprocessing, sys

def work(_=None):
    ctypes.CDLL(sys.argv[2]).library_entry()

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    work()
    children = [context.Process(target=work) for _ in range(3)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    with context.Pool(2) as pool:  # leaving this kills the workers
        pool.map(work, range(20))
"""


class Processes(InjectedCase):
    def calls_by_process(self, name):
        rows = self.report("out.sctab", "--view", "processes")["rows"]
        return {row["pid"]: row["calls"] for row in rows if row["depth"] and row["name"] == name}

    def test_a_forked_child_counts_only_its_own_calls(self):
        self.record(CALLS, "forks")
        expected = {"main": 1, "forks": 1, "in_child": 2, "middle": 3, "leaf": 30}
        self.assertEqual((self.calls, self.warnings), (expected, {}))
        self.assertEqual(list(self.calls_by_process("leaf").values()), [10, 10, 10])

    def test_both_sides_of_an_exec_are_kept(self):
        self.record(CALLS, "execs", PROGRAMS / "calls_unoptimised", "plain")
        self.assertEqual((self.calls["main"], self.calls["execs"], self.calls["leaf"]), (2, 1, 31))
        self.assertLess(self.rows["execs"]["cpu_total_ns"], self.totals["wall_ns"] - 20_000_000)

    def test_a_shell_script_gives_one_row_for_each_process_that_recorded(self):
        script = f"'{CALLS}' plain | cat; for i in 1 2 3; do '{CALLS}' plain & done; wait; exit 5"
        self.record("sh", "-c", script, status=5)
        self.assertEqual(self.calls, {name: 4 * calls for name, calls in PLAIN.items()})
        processes = self.subtotals("processes")
        self.assertEqual(len({row["pid"] for row in processes}), 4)
        self.assertEqual(sum(row["self_cpu_ns"] for row in processes), self.totals["self_cpu_ns"])

    @needs_plain_build
    def test_multiprocessing_by_each_method(self):
        (self.folder / "pool.py").write_text(POOL)
        for method in ["fork", "spawn", "forkserver"]:
            with self.subTest(method):
                self.record(sys.executable, "pool.py", method, PROGRAMS / "libcalls_first.so")
                self.assertEqual(self.calls, {"library_entry": 24, "in_first": 24})
                self.assertIn(len(self.calls_by_process("in_first")), (5, 6))


main()
