"""Each rank writes its own file, and the files merge in any order."""

import csv
import os
import shutil
import unittest

from harness import SCOPETAB, by_name, main
from injected import CALLS, PLAIN, InjectedCase

RUN = [SCOPETAB, "run", "-o"]


class Ranks(InjectedCase):
    def names(self, pattern):
        return sorted(path.name for path in self.folder.glob(pattern))

    def launch(self, count):
        """As srun would. Rank N recurses 10 * (N + 1) deep."""
        for rank in range(count):
            env = {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(count)}
            self.execute(*RUN, "out/", CALLS, "deep", 10 * (rank + 1), env=env)

    def mpirun(self, *command):
        """mpirun listens on every address, whatever it is told, and looks for X displays. So it
        gets a network of its own, with nothing but loopback."""
        unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c"]
        isolated = [*unshare, 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "sh"]
        if self.execute(*isolated, "true", status=None).returncode != 0:
            self.skipTest("cannot make a network namespace")
        flags = "--allow-run-as-root --oversubscribe --host localhost:4 -n 4 --bind-to none"
        env = {"OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_plm": "isolated"}
        return [*isolated, "mpirun", *flags.split(), *command], env | {"HWLOC_COMPONENTS": "-gl"}

    @unittest.skipUnless(shutil.which("mpirun"), "Open MPI is absent")
    def test_open_mpi_gives_one_file_a_rank_and_one_table(self):
        command, env = self.mpirun(*RUN, "out/", "--", CALLS, "plain")
        result = self.execute(*command, env=env)
        self.assertEqual(self.names("out/*"), [f"rank-{rank}.sctab" for rank in range(4)])
        self.assertEqual(result.stderr.count("# of Calls"), 1)
        self.load("out")
        self.assertEqual(self.calls, {name: 4 * calls for name, calls in PLAIN.items()})
        self.assertEqual(
            sorted(row["rank"] for row in self.subtotals("processes", "out")), [0, 1, 2, 3]
        )

    @unittest.skipUnless(shutil.which("mpirun"), "Open MPI is absent")
    def test_a_launcher_under_run_gives_one_profile_with_ranks(self):
        command, env = self.mpirun(CALLS, "plain")
        self.record(*command, env=env)
        row = by_name(self.report("out.sctab", "--view", "ranks"))["leaf"]
        self.assertEqual((row["ranks"], row["calls"]), (4, 4 * PLAIN["leaf"]))

    def test_the_innermost_launcher_gives_the_rank(self):
        slurm = {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}
        mpi = {"OMPI_COMM_WORLD_RANK": "5", "OMPI_COMM_WORLD_SIZE": "8"}
        torchrun = {"RANK": "11", "WORLD_SIZE": "16"}
        for env in [slurm, slurm | mpi, slurm | mpi | torchrun]:
            self.execute(*RUN, "p.sctab", CALLS, "twins", env=env)
        self.assertEqual(self.names("p.*"), [f"p.rank-{rank}.sctab" for rank in (1, 11, 5)])

    def test_runs_in_a_slurm_shell_do_not_overwrite_each_other(self):
        batch = {"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}
        interactive = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1", "SLURM_PTY_PORT": "1"}
        for env in [batch, batch, interactive, interactive]:
            self.execute(*RUN, "out/", CALLS, "deep", 10, env=env)
        self.load("out")
        self.assertEqual((self.calls["descend"], self.names("out/rank*")), (40, []))
        self.execute(*RUN, "p.sctab", CALLS, "twins", env=batch)
        self.assertEqual(self.names("p.*"), ["p.sctab"])

    def test_ranks_under_one_slurm_task_do_not_overwrite_each_other(self):
        daemon = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}
        for variable in ["PMI_ID", "PALS_RANKID", "FLUX_TASK_RANK", "PMIX_RANK"]:
            for rank in "012":
                self.execute(*RUN, f"{variable}/", CALLS, "twins", env=daemon | {variable: rank})
            self.assertEqual(self.names(f"{variable}/*"), [f"rank-{n}.sctab" for n in range(3)])

    def test_run_sorts_the_ranks_view_by_imbalance(self):
        script = 'RANK=0 WORLD_SIZE=2 "$0" plain; RANK=1 WORLD_SIZE=2 "$0" twins'
        flags = ["--view", "ranks", "--sort", "imbalance", "--format", "csv"]
        result = self.scopetab("run", *flags, "sh", "-c", script, CALLS)
        shares = [
            float(row["imbalance_percent"]) for row in csv.DictReader(result.stderr.splitlines())
        ]
        self.assertEqual(shares, sorted(shares, reverse=True))
        self.assertGreater(len(set(shares)), 1)

    def test_merging_in_stages_and_in_any_order_gives_the_same_figures(self):
        self.launch(4)
        files = [f"out/rank-{rank}.sctab" for rank in range(4)]
        self.scopetab("merge", "-o", "whole.sctab", "out")
        self.scopetab("merge", "-o", "a.sctab", files[3], files[0])
        self.scopetab("merge", "-o", "b.sctab", files[2], "a.sctab")
        self.scopetab("merge", "-o", "staged.sctab", files[1], "b.sctab")
        for view in ["ops", "tree", "ranks", "processes"]:
            options = ["--view", view] + (["--columns", "stats,p50,p99"] if view != "ranks" else [])
            expected = self.report("out", *options)
            self.assertEqual(self.report("whole.sctab", *options), expected)
            self.assertEqual(self.report("staged.sctab", *options), expected)
        self.load("staged.sctab")
        self.assertEqual(self.calls["descend"], 10 + 20 + 30 + 40)

    def test_the_ranks_view_agrees_with_each_rank_alone(self):
        self.launch(3)
        totals = [
            by_name(self.report(f"out/rank-{rank}.sctab"))["deep"]["cpu_total_ns"]
            for rank in range(3)
        ]
        row = by_name(self.report("out", "--view", "ranks"))["deep"]
        self.assertEqual((row["min_ns"], row["max_ns"]), (min(totals), max(totals)))
        self.assertEqual(row["slowest_rank"], totals.index(max(totals)))

    def test_an_unreadable_rank_is_named_and_the_rest_are_merged(self):
        self.launch(3)
        damaged = self.folder / "out" / "rank-1.sctab"
        damaged.write_bytes(damaged.read_bytes()[:-9])
        self.assertIn(
            "rank-1.sctab", self.scopetab("merge", "-o", "m.sctab", "out", status=1).stderr
        )
        self.load("m.sctab")
        self.assertEqual((self.calls["descend"], self.warnings), (40, {"unreadable_file": 1}))


main()
