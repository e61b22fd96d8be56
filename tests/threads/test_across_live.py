"""--across-threads on running programs: thread pools, OpenMP and autograd."""

import os
import shutil
import sys
import unittest

from across import AcrossCase
from harness import BUILD, CAN_SAMPLE, PROGRAMS, SANITIZE, SOURCE, by_name, main

WORKER = "[OpenMP worker]"
TORCH_PYTHON = os.environ.get("SCOPETAB_TEST_PYTHON", "")
PACKAGE = {"PYTHONPATH": str(BUILD / "python")}
needs_package = unittest.skipUnless(
    (BUILD / "python/scopetab/_record.abi3.so").exists(), "this build has no Python package"
)


class LiveCase(AcrossCase):
    def record(self, *command, flags=(), env=None):
        self.scopetab("run", "-q", "-o", "out.sctab", *flags, "--", *command, env=env)


class Pools(LiveCase):
    def test_tasks_go_to_their_causes(self):
        self.record(PROGRAMS / "thread_pool")
        tree = self.tree("out.sctab", "--across-threads")
        self.assertEqual(
            {path: row["calls"] for path, row in tree.items()},
            {
                "load": 1,
                "load;task": 2,
                "load;task;further": 1,
                "save": 1,
                "save;at once": 1,
                "save;task": 1,
                "worker loop": 6,
                "worker loop;stale": 1,
                "worker loop;no cause": 1,
            },
        )
        for path, row in tree.items():
            inside = [below for name, below in tree.items() if f"{name};".startswith(f"{path};")]
            self.assertEqual(row["cpu_total_ns"], sum(below["self_cpu_ns"] for below in inside))
        self.assertEqual(self.tree("out.sctab")["worker loop;task"]["calls"], 3)
        self.assert_only_totals_move("out.sctab")

    @needs_package
    def test_python_carries_a_scope_into_a_pool(self):
        script = """if True:
            import concurrent.futures, scopetab
            with scopetab.profile(cuda=False) as p, concurrent.futures.ThreadPoolExecutor() as pool:
                with scopetab.scope("load"):
                    assert list(pool.map(scopetab.carry(abs), [-1, -2, 3])) == [1, 2, 3]
            print([(r["name"], r["calls"]) for r in p.rows(view="callees", name="load", **MORE)])"""
        for more, rows in ("{}", "[]"), ("{'across_threads': True}", "[('abs', 3)]"):
            result = self.execute(sys.executable, "-c", script.replace("MORE", more), env=PACKAGE)
            self.assertEqual(result.stdout.strip(), rows)


@unittest.skipIf(SANITIZE, "the OpenMP runtimes are built without the sanitizer")
class Openmp(LiveCase):
    PASSIVE = (("OMP_WAIT_POLICY", "passive"),)

    def build(self, compiler, *more):
        (self.folder / "probe.c").write_text("#include <omp.h>\nint main(void) { return 0; }\n")
        if not shutil.which(compiler) or (
            self.execute(compiler, "-fopenmp", "probe.c", status=None).returncode
        ):
            self.skipTest(f"there is no {compiler} with OpenMP")
        link = f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lscopetab"
        source = SOURCE / "tests/threads/regions.c"
        self.execute(compiler, "-O2", "-fopenmp", f"-I{SOURCE}/include", source, *more, *link)
        return self.folder / "a.out"

    def assert_region_is_whole(self):
        tree = self.tree("out.sctab", "--across-threads", "--columns", "imbalance")
        region, workers = tree["uneven"], tree[f"uneven;{WORKER}"]
        self.assertEqual((workers["calls"], tree[f"kinds;{WORKER}"]["calls"]), (2, 4))
        self.assertGreaterEqual(workers["cpu_total_ns"], 275_000_000)
        self.assertEqual(region["cpu_total_ns"], region["self_cpu_ns"] + workers["cpu_total_ns"])
        self.assertGreaterEqual(region["busiest_thread_ns"], 235_000_000)
        # The mean is of three threads: the one that began the region counts too.
        master_ns = 3 * region["mean_thread_ns"] - workers["cpu_total_ns"]
        self.assertTrue(39_000_000 <= master_ns <= region["self_cpu_ns"], master_ns)
        expected = 100 * (region["busiest_thread_ns"] / region["mean_thread_ns"] - 1)
        self.assertAlmostEqual(region["imbalance_percent"], expected, delta=0.01)
        self.assert_only_totals_move("out.sctab")

    def check_program(self, compiler, *more):
        self.record(self.build(compiler, *more), env=dict(self.PASSIVE))
        self.assert_region_is_whole()
        if CAN_SAMPLE:
            plain = by_name(self.report("out.sctab", "--samples", "cpu"))
            across = by_name(self.report("out.sctab", "--samples", "cpu", "--across-threads"))
            self.assertLess(plain["uneven"]["cpu_total_ns"], 120_000_000)
            self.assertGreater(across["_start"]["cpu_total_ns"], 250_000_000)

    def test_gcc(self):
        self.check_program("gcc")

    def test_clang_with_slots_that_are_read_only(self):
        self.check_program("clang", "-Wl,-z,now,-z,relro")

    @needs_package
    def test_a_library_that_python_loads_privately(self):
        script = """if True:
            import ctypes, sys, scopetab
            library = ctypes.CDLL(sys.argv[1])
            assert not hasattr(ctypes.CDLL(None), "GOMP_parallel")
            scopetab.scope("a name that is new")
            sys.exit(library.regions_run())"""
        library = self.build("gcc", "-shared", "-fPIC")
        self.record(sys.executable, "-c", script, library, env={**dict(self.PASSIVE), **PACKAGE})
        self.assert_region_is_whole()


@unittest.skipUnless(TORCH_PYTHON and not SANITIZE, "SCOPETAB_TEST_PYTHON names no PyTorch")
class Autograd(LiveCase):
    def test_autograds_own_thread_works_for_the_caller_of_backward(self):
        # On a CPU, autograd moves to a thread of its own once 60 calls of backward are nested.
        script = """if True:
            import torch
            class Nest(torch.autograd.Function):
                @staticmethod
                def forward(context, x, left):
                    context.left = left
                    return x.clone()
                @staticmethod
                def backward(context, gradient):
                    with torch.enable_grad():
                        x = torch.ones(1, requires_grad=True)
                        (Nest.apply(x, context.left - 1) if context.left else x.sin()).backward()
                    return gradient, None
            with torch.profiler.record_function("train"):
                Nest.apply(torch.ones(1, requires_grad=True), 65).backward()"""
        self.record(TORCH_PYTHON, "-c", script, flags=["--no-sample"], env={"OMP_NUM_THREADS": "1"})
        for more, inside in ((), False), (("--across-threads",), True):
            paths = [path for path in self.tree("out.sctab", *more) if path.endswith("aten::cos")]
            self.assertEqual([path.startswith("train;") for path in paths], [inside])
        self.assert_only_totals_move("out.sctab")


if __name__ == "__main__":
    main()
