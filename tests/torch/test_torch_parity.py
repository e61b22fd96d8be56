"""Unedited programs under `scopetab run`, against the same programs under torch.profiler."""

import collections
import json
import socket
from concurrent.futures import ThreadPoolExecutor

from harness import by_name, main, warning_counts
from with_torch import HERE, TorchCase, calls, needs_torch

SCENES = HERE / "scenes.py"
STEPS = 3


@needs_torch
class Parity(TorchCase):
    maxDiff = None

    def reference(self, name="ref"):
        return json.loads((self.folder / f"{name}.json").read_text(encoding="utf-8"))

    def assert_same_calls(self, counted, expected):
        if self.release() < (2, 4):
            # Its profiler nests by whole microseconds, so it may count a second dispatch as a call.
            for name in {"aten::div", "aten::div_", "aten::sum", "aten::mul"} & {*expected}:
                if counted[name] < expected[name] <= 2 * counted[name]:
                    expected = {**expected, name: counted[name]}
        self.assertEqual(counted, expected)

    def shaped_calls(self, path):
        rows = self.report(path, "--group-by", "shape")["rows"]
        return {(row["name"], row["shapes"]): row["calls"] for row in rows if "::" in row["name"]}

    def test_a_cnn_and_a_transformer_with_shapes_modules_and_memory(self):
        plain = self.plain(SCENES, "cnn", "transformer", "--reference", "ref")
        flags = ["--shapes", "--modules", "--memory", "--timeline"]
        profiled = self.profiled("-I", SCENES, "cnn", "transformer", flags=flags)
        self.assertEqual(profiled.stdout, plain.stdout)
        self.assertEqual(len(plain.stdout.split()), 2 * STEPS)
        self.assertEqual(profiled.stderr, "")

        report = self.report("out.sctab")
        counted, expected = calls(report), self.reference()
        self.assert_same_calls({name: counted.pop(name, 0) for name in expected}, expected)
        self.assertEqual(counted.pop("[step]"), 2 * STEPS)
        self.assertEqual(len(self.report("out.sctab", "--view", "steps")["rows"]), 2 * STEPS)
        # What is left are the modules.
        self.assertEqual(set(counted.values()), {STEPS})
        self.assertLessEqual({"Network", "features.0", "head", "0.layers.1.self_attn"}, {*counted})
        self.assertIn(("forward", "Network", "features", "features.0", "aten::conv2d"), self.tree())

        if self.release() >= (2, 4):  # earlier traces give no shapes for a list of tensors
            self.assertEqual(self.shaped_calls("out.sctab"), self.shaped_calls("ref.trace.json"))
        convolution = "[[4, 3, 8, 8], [6, 3, 3, 3], [6], [], [], [], []]"
        self.assertEqual(self.shaped_calls("out.sctab")["aten::conv2d", convolution], STEPS)

        # The convolution makes 4 x 6 x 4 x 4 values from 3 x 3 x 3 each. Going back, `head` takes
        # two products of 4 x 48 x 3.
        modules = by_name(self.report("out.sctab", "--view", "modules"))
        self.assertEqual(modules["features.0"]["forward_flops"], STEPS * 2 * 384 * 27)
        self.assertEqual(modules["head"]["backward_flops"], STEPS * 2 * 2 * 576)

        events = json.loads((self.folder / "ref.trace.json").read_bytes())["traceEvents"]
        levels = [e["args"]["Total Allocated"] for e in events if e.get("name") == "[memory]"]
        self.assertEqual(report["totals"]["cpu_tensor_peak_bytes"], max(levels))

    def test_a_data_loader_and_its_workers(self):
        plain = self.plain(SCENES, "loader", "--reference", "ref")
        self.assertEqual(self.profiled(SCENES, "loader").stdout, plain.stdout)
        self.assertEqual(calls(self.report("out.sctab"))["aten::sinh"], 4 * STEPS)
        main_thread = (self.folder / "main.pid").read_text(encoding="utf-8")
        report = self.report("out.sctab", "--thread", main_thread)
        self.assert_same_calls(calls(report), {**self.reference(), "[step]": STEPS})
        self.assertEqual(warning_counts(report), {})

    def test_two_ranks_under_torchrun(self):
        def rank(number):
            return self.plain(SCENES, "ranks", "--reference", "ref", env={"RANK": number}).stdout

        with ThreadPoolExecutor(2) as pool:
            plain = "".join(pool.map(rank, "01"))
        (self.folder / "store").unlink(missing_ok=True)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        launcher = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1"]
        profiled = self.profiled(*launcher, f"--master_port={port}", SCENES, "ranks")
        self.assertEqual(sorted(profiled.stdout.split()), sorted(plain.split()))
        expected = collections.Counter(self.reference("ref0")) + collections.Counter(
            self.reference("ref1")
        )
        self.assertEqual(expected["gloo:all_reduce"], 2 * STEPS)
        counted = calls(self.report("out.sctab"))
        if self.release() < (2, 13):  # its profiler may miss what gloo's own threads run
            for name in (
                "aten::select",
                "aten::view",
                "aten::as_strided",
                "aten::copy_",
                "aten::empty",
            ):
                self.assertGreaterEqual(counted.pop(name), expected.pop(name))
        self.assert_same_calls(counted, {**expected, "[step]": 2 * STEPS})

    def test_torch_compile_has_the_same_graphs_and_ranges(self):
        plain = self.plain(SCENES, "compiled", "--reference", "ref")
        profiled = self.profiled(SCENES, "compiled", flags=["--modules"])
        self.assertEqual(profiled.stdout, plain.stdout)
        self.assertIn("1 graphs 0 breaks", profiled.stdout)
        tree, warm = self.tree(), collections.Counter()
        for path, row in tree.items():
            # A tree also lists an operator's second dispatch.
            if path[0] == "warm" and path[-2:] != ("aten::sum", "aten::sum"):
                warm[path[-1]] += row["calls"]
        self.assert_same_calls(dict(warm), {**self.reference(), "warm": 1, "Sequential": STEPS})
        self.assertFalse({"0", "1", "GraphModule"} & {path[-1] for path in tree})


if __name__ == "__main__":
    main()
