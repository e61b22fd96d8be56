"""--columns flops and the modules view. test_explain_torch.py compares with PyTorch's own count."""

import json

from harness import by_name, main
from traces import TraceCase, allocation, span
from training import launched, operator

MM = [[128, 64], [64, 32]]
MM_FLOPS = 2 * 128 * 64 * 32
QUERY, KEY = [2, 4, 16, 8], [2, 4, 32, 8]
SCORES = 2 * 4 * 16 * 32


class Flops(TraceCase):
    def flops(self, events, *options, device=None):
        path = self.folder / "trace.json"
        devices = [{"id": 0, "name": device}] if device else []
        path.write_text(json.dumps({"traceEvents": events, "deviceProperties": devices}))
        self.result = self.report(path, "--columns", "flops", *options)
        return by_name(self.result)

    def test_each_formula(self):
        image, weight, output = [2, 6, 9, 9], [8, 3, 3, 3], [2, 8, 5, 5]
        forward = 2 * 2 * (8 * 3 * 3 * 3) * 5 * 5
        settings = "[2, 2];[1, 1];[1, 1];False;[0, 0];2"
        attention = "_scaled_dot_product_efficient_attention"
        cases = {
            "mm": (MM, None, MM_FLOPS),
            "addmm": ([[32], *MM, [], []], None, MM_FLOPS),
            "baddbmm": ([[], [3, 128, 64], [3, 64, 32]], None, 3 * MM_FLOPS),
            "convolution": ([image, weight], ";;;" + settings, forward),
            "cudnn_convolution": ([image, weight], ";;[1, 1];[2, 2];[1, 1];2", forward),
            "_convolution": ([output, weight], ";;;[2];[1];[1];True;[0];2", forward),
            # flop_counter counts the weight's gradient as if there were one group, and not two.
            "convolution_backward": (
                [output, image, weight],
                f";;;[8];{settings};[True, True, True]",
                3 * forward,
            ),
            attention: ([QUERY, KEY, KEY], None, 2 * 2 * SCORES * 8),
            attention + "_backward": ([QUERY, QUERY, KEY, KEY], None, 5 * 2 * SCORES * 8),
            "_flash_attention_forward": (
                [[2, 16, 4, 8], [2, 32, 4, 8], [2, 32, 4, 8]],
                None,
                2 * 2 * SCORES * 8,
            ),
            "bmm": ([[3, 4, 5], [3, 6, 7]], None, None),
            "relu": ([[4]], None, None),
        }
        rows = self.flops(
            [
                operator("aten::" + name, 10 * at, 5, shapes, values=values)
                for at, (name, (shapes, values, _)) in enumerate(cases.items())
            ]
        )
        found = {name: rows["aten::" + name].get("operator_flops") for name in cases}
        self.assertEqual(found, {name: case[2] for name, case in cases.items()})

    def autocast(self):
        return [
            operator("aten::linear", 0, 100),
            operator("aten::mm", 10, 80, [[4096, 4096], [4096, 4096]]),
            operator("aten::to", 12, 5),
            operator("aten::mm", 20, 60, [[4096, 4096], [4096, 4096]], "c10::BFloat16"),
            *launched(30, "gemm", 40, 500),
            operator("aten::relu", 100, 10),
            *launched(102, "relu", 540, 500),
        ]

    def test_nested_operators_count_once_in_the_type_that_they_compute_in(self):
        rows = self.flops(self.autocast(), device="NVIDIA A100-SXM4-80GB")
        count = 2 * 4096**3
        for name in ("aten::mm", "aten::linear"):
            self.assert_fields(rows[name], operator_flops=count, operator_bytes=3 * 2 * 4096**2)
            self.assertEqual(rows[name]["operator_flops_per_second"], count * 2000)
            self.assertAlmostEqual(rows[name]["roofline_percent"], count / 312e12 / 5e-6, 2)
        self.assertNotIn("operator_flops", rows["aten::relu"])
        self.assert_fields(self.result["totals"], operator_flops=count, flops_covered_percent=50)

    def test_the_roof_is_the_lower_of_compute_and_memory(self):
        share = self.flops(self.autocast(), "--peak", "1000,400")["aten::mm"]["roofline_percent"]
        self.assertAlmostEqual(share, 3 * 2 * 4096**2 / 400e9 / 5e-6, 2)
        share = self.flops(self.autocast(), "--peak", "H100")["aten::mm"]["roofline_percent"]
        self.assertAlmostEqual(share, 2 * 4096**3 / 989.5e12 / 5e-6, 2)

    def test_an_unknown_device_has_no_roofline_and_says_so(self):
        rows = self.flops(self.autocast(), device="NVIDIA RTX A1000")
        self.assertNotIn("roofline_percent", rows["aten::mm"])
        self.assertRegex(" ".join(self.result["notes"]), "RTX A1000.*--peak")
        refused = self.scopetab("report", "trace.json", "--peak", "fast", status=2)
        self.assertIn("H100 SXM", refused.stderr)

    def test_a_saved_profile_and_a_window_keep_the_device(self):
        self.flops(self.autocast(), device="Tesla V100-SXM2-32GB")
        saved = self.saved("trace.json", "--timeline")
        for window in ([], ["--to", "1s"]):
            notes = self.report(saved, "--columns", "flops", *window)["notes"]
            self.assertIn("V100 SXM2", " ".join(notes))

    def test_counts_beyond_64_bits(self):
        shapes = [[2**21, 2**21], [2**21, 2**21]]
        rows = self.flops([operator("aten::mm", 10 * at, 5, shapes) for at in range(4)])
        self.assertAlmostEqual(rows["aten::mm"]["operator_flops"] / 2**66, 1)

    def test_missing_shapes_are_named(self):
        self.assertNotIn("operator_flops", self.flops([operator("aten::mm", 0, 5)])["aten::mm"])
        self.assertIn("record_shapes", " ".join(self.result["notes"]))


class Modules(TraceCase):
    def model(self):
        def module(name, ts, dur):
            return span("nn.Module: " + name, ts, dur, "python_function")

        def backward(number, ts, dur):
            link = {"Sequence number": number, "Fwd thread id": 1}
            name = "autograd::engine::evaluate_function: MmBackward0"
            return [
                operator(name, ts, dur, tid=2, **link),
                operator("aten::mm", ts + 1, 8, MM, tid=2),
            ]

        def forward(number, ts):
            return operator(
                "aten::mm", ts, 20, MM, **{"Sequence number": number, "Fwd thread id": 0}
            )

        return [
            module("Net_0", 0, 100),
            module("Linear_0", 10, 30),
            forward(1, 15),
            allocation(20, 4096),
            module("Linear_1", 50, 40),
            forward(2, 55),
            forward(3, 110),
            *backward(3, 200, 15),
            *backward(2, 220, 20),
            *backward(1, 250, 70),
        ]

    def rows(self, events, *options):
        self.result = self.report(self.write_trace(events), "--view", "modules", *options)
        fields = "name", "depth", "forward_ns", "backward_ns"
        return [tuple(row[field] for field in fields) for row in self.result["rows"]]

    def test_a_backward_function_goes_to_the_module_of_its_forward_operator(self):
        expected = [
            ("Net_0", 0, 100000, 90000),
            ("Net_0.Linear_0", 1, 30000, 70000),
            ("Net_0.Linear_1", 1, 40000, 20000),
        ]
        self.assertEqual(self.rows(self.model()), expected)
        top = self.result["rows"][0]
        self.assert_fields(top, forward_flops=2 * MM_FLOPS, operator_flops=4 * MM_FLOPS)
        self.assert_fields(top, cpu_mem_bytes=4096, calls=1)
        self.assert_fields(self.result["totals"], backward_outside_ns=15000, outside_ns=20000)

    def test_with_a_device_times_are_its_own(self):
        events = [*self.model(), *launched(16, "k", 20, 5), *launched(252, "k", 260, 7, tid=2)]
        self.assertEqual(self.rows(events)[1], ("Net_0.Linear_0", 1, 5000, 7000))

    def test_options_choose_and_order_rows(self):
        self.assertEqual(self.rows(self.model(), "--sort", "forward")[1][0], "Net_0.Linear_1")
        self.assertEqual(len(self.rows(self.model(), "--depth", "1")), 1)
        self.assertEqual(self.rows([operator("aten::mm", 0, 5)]), [])
        self.assertIn("--modules", " ".join(self.result["notes"]))


if __name__ == "__main__":
    main()
