"""FLOPs against torch.utils.flop_counter, and findings on real PyTorch runs with planted faults."""

import json
import os
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Case, by_name, main

PYTHON = os.environ.get("SCOPETAB_TEST_PYTHON")
SCENES = Path(__file__).with_name("torch_scenes.py")
ENV = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}


@unittest.skipUnless(PYTHON, "SCOPETAB_TEST_PYTHON names no Python with PyTorch")
class WithPyTorch(Case):
    def scene(self, *words):
        return self.execute(PYTHON, SCENES, *words, env=ENV)

    def live(self, options, *words):
        self.scopetab("run", "-q", "-o", "run.sctab", *options, PYTHON, SCENES, *words, env=ENV)
        return "run.sctab"

    def codes(self, path):
        found = json.loads(self.scopetab("explain", path, "--format=json").stdout)["findings"]
        self.first = found[0] if found else {}
        return [finding["code"] for finding in found]

    def assert_flops(self, path, counts):
        total = sum(count["total"] for count in counts)
        forward = sum(count["forward"] for count in counts)
        report = self.report(path, "--columns", "flops")
        self.assertEqual(report["totals"]["operator_flops"], total)
        for name in {name for count in counts for name in count["operators"]}:
            expected = sum(count["operators"].get(name, 0) for count in counts)
            self.assertEqual(by_name(report)[name]["operator_flops"], expected, name)
        tops = self.report(path, "--view", "modules", "--depth", "1")["rows"]
        self.assertEqual(sum(row["forward_flops"] for row in tops), forward)
        self.assertEqual(sum(row["backward_flops"] for row in tops), total - forward)

    def test_flops_equal_those_of_flop_counter(self):
        counts = json.loads(self.scene("count").stdout)
        for name, count in counts.items():
            with self.subTest(name):
                self.assert_flops(f"{name}.json", [count])
        self.assert_flops(self.live(["--shapes", "--modules"], "model", *counts), counts.values())

    def test_planted_faults_in_traces(self):
        faults = {"input": "input_bound", "hiccup": "slow_steps", "leak": "memory_growth"}
        self.scene("traces", "none", *faults)
        for fault, code in faults.items():
            self.assertEqual(self.codes(f"{fault}.json")[0], code)
        # A loaded machine can make any step slow.
        self.assertIn(self.codes("none.json"), (["cpu_bound"], ["slow_steps"]))

    def test_a_slow_loader_in_a_default_run(self):
        self.assertEqual(self.codes(self.live([], "loop", "input"))[0], "input_bound")

    def test_two_ranks(self):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda rank: self.scene("rank", rank, "late", "even", "large"), (0, 1)))
        self.assertEqual(self.codes("late")[0], "straggler")
        self.assertEqual(self.first["rank"], 1)
        self.assertIn("checkpoint", self.first["message"])
        self.assertNotIn("straggler", self.codes("even"))
        self.assertIn("exposed_communication", self.codes("large"))


if __name__ == "__main__":
    main()
