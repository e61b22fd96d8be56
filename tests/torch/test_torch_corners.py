"""Ranges that do not nest, odd tensors, steps, sessions in the process, and unknown releases."""

from harness import BUILD, main, warning_counts
from with_torch import HERE, PYTHON, TorchCase, calls, needs_torch

CORNERS = HERE / "corners.py"
LIBRARY = {"LIBSCOPETAB": str(BUILD / "libscopetab.so")}


@needs_torch
class Corners(TorchCase):
    def shapes(self, path="out.sctab"):
        rows = self.report(path, "--group-by", "shape")["rows"]
        return {row["name"]: row["shapes"] for row in rows}

    def test_unusual_programs(self):
        scenes = "threads handed_over overlapping failing odd_tensors root_never_called"
        flags = ["--shapes", "--modules", "--timeline"]
        self.profiled(CORNERS, *scenes.split(), "numbered_steps", "fast_ranges", flags=flags)
        report, tree, shapes = self.report("out.sctab"), self.tree(), self.shapes()
        counted = calls(report)
        self.assertEqual(warning_counts(report), {})
        for path in (
            ("aten::cosh",),
            ("handed_over", "aten::tan"),
            ("overlapping", "second", "aten::atan"),
            ("failing", "aten::erf"),
            ("root_never_called", "blocks.1", "aten::abs"),
        ):
            self.assertIn(path, tree)
        self.assertEqual([counted[name] for name in ("handed", "first", "second")], [1, 1, 1])
        self.assertEqual(counted["fast"], 3)
        self.assertEqual(shapes["aten::log1p"], "[[1, 2, 1, 2, 1, 2, 3]]")
        self.assertEqual(shapes["aten::expm1"], "[[4]]")
        self.assertEqual(shapes["aten::hstack"], "[[]]")

        self.assertEqual(counted["ProfilerStep*"], 2)
        self.assertNotIn("[step]", counted)
        steps = self.report("out.sctab", "--view", "steps")["rows"]
        self.assertEqual([row["name"] for row in steps], ["Step 7", "Step 8"])

    def test_shapes_give_way_to_operators_near_the_cap(self):
        script = "import torch\nfor n in range(200): torch.empty(n).sin()"
        self.profiled("-c", script, flags=["--shapes", "--max-names", "100"])
        report = self.report("out.sctab")
        self.assertEqual(calls(report)["aten::sin"], 200)
        self.assertEqual({*warning_counts(report)}, {"shapes_cap"})

    def test_no_torch_records_no_operator(self):
        script = "import torch; torch.ones(2)"
        result = self.scopetab("run", "--no-torch", "--", PYTHON, "-c", script)
        self.assertNotIn("aten::ones", result.stderr)

    def test_sessions_in_the_process_turn_each_feature_on_and_off(self):
        self.assertEqual(self.plain(CORNERS, "sessions", env=LIBRARY).stderr, "")
        report = self.report("all.sctab")
        self.assertEqual(warning_counts(report), {})
        self.assertEqual(self.shapes("all.sctab")["aten::linear"], "[[250, 4], [4, 4], [4]]")
        self.assertEqual(calls(report)["Linear"], 1)
        self.assertTrue(any(name.endswith(": work") for name in calls(report)))
        self.assertEqual(report["totals"]["cpu_tensor_peak_bytes"], 2 * 250 * 4 * 4)
        self.assertEqual(report["totals"]["cpu_peak_bytes"], 2 * 250 * 4 * 4)
        self.assertEqual(report["totals"]["cpu_mem_bytes"], 0)
        self.assertEqual(self.report("none.sctab")["rows"], [])
        shapes = self.shapes("operators.sctab")
        self.assertEqual(shapes["aten::linear"], "[]")
        self.assertTrue(all(name.startswith("aten::") for name in shapes))

    def test_an_unknown_release_or_a_wrong_layout_gives_names_alone(self):
        for release in ("9.0.0", "2.0.1" if self.release() >= (2, 3) else "2.16.0"):
            self.plain(CORNERS, "unknown_release", env={**LIBRARY, "RELEASE": release})
            self.assertEqual(warning_counts(self.report("unknown.sctab")), {"torch_unknown": 1})
            self.assertEqual(self.shapes("unknown.sctab")["aten::tanh"], "[]")
            self.assertIn(("Tanh", "aten::tanh"), self.tree("unknown.sctab"))


if __name__ == "__main__":
    main()
