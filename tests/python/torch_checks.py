"""Run by test_python_torch.py, in an interpreter that has PyTorch. torch.profiler is the oracle."""

import gzip
import json
import unittest
from collections import Counter
from pathlib import Path

import scopetab
import scopetab.torch as ours
import torch
import torch.profiler as theirs

CPU = [theirs.ProfilerActivity.CPU]
MODEL = torch.nn.Sequential(
    torch.nn.Conv2d(3, 4, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(144, 2)
)
BATCH = torch.randn(2, 3, 8, 8)


def infer(profiler, **options):
    with profiler.profile(activities=CPU, **options) as prof:
        with profiler.record_function("inference"):
            MODEL(BATCH)
    return prof


def counts(averages):
    found = Counter()
    for average in averages:
        if average.key != "[memory]":
            found[average.key, str(average.input_shapes or [])] += average.count
    return found


def cycles(profiler, steps, **options):
    found = []

    def ready(prof):
        found.append((prof.step_num, counts(prof.key_averages())))

    with profiler.profile(activities=CPU, on_trace_ready=ready, **options) as prof:
        for _ in range(steps):
            MODEL(BATCH)
            prof.step()
    return found


class StandIn(unittest.TestCase):
    def test_keys_counts_and_shapes_are_pytorchs(self):
        for by_shape in (False, True):
            got, expected = (
                counts(infer(profiler, record_shapes=True).key_averages(by_shape))
                for profiler in (ours, theirs)
            )
            self.assertEqual(got, expected)

    def test_the_table_has_pytorchs_headings_and_widths(self):
        for recording, widths in (
            ({}, {"max_name_column_width": 12}),
            ({"profile_memory": True}, {}),
        ):
            got, expected = (
                infer(profiler, **recording)
                .key_averages()
                .table(sort_by="cpu_time_total", row_limit=3, header="Title", **widths)
                .splitlines()
                for profiler in (ours, theirs)
            )
            self.assertEqual(got[:5], expected[:5])
            self.assertEqual(got[5].split()[0], expected[5].split()[0])

    def test_memory_of_an_operator_is_pytorchs(self):
        got, expected = (
            {a.key: a.cpu_memory_usage for a in infer(profiler, profile_memory=True).key_averages()}
            for profiler in (ours, theirs)
        )
        self.assertEqual(got["aten::addmm"], 16)
        for name in ("aten::conv2d", "aten::relu", "aten::addmm"):
            self.assertEqual(got[name], expected[name])

    def test_a_schedule_gives_pytorchs_cycles(self):
        plan = theirs.schedule(skip_first=1, wait=1, warmup=1, active=2, repeat=2)
        expected = cycles(theirs, 12, schedule=plan)
        self.assertEqual([step for step, _ in expected], [5, 9])
        self.assertEqual(cycles(ours, 12, schedule=plan), expected)
        summed = cycles(ours, 12, schedule=plan, acc_events=True)
        self.assertEqual(summed[1][1], expected[0][1] + expected[1][1])

    def test_stacks_lead_to_this_file(self):
        prof = infer(ours, with_stack=True)
        averages = prof.key_averages(group_by_stack_n=20)
        (conv,) = (average for average in averages if average.key == "aten::conv2d")
        self.assertIn("conv.py", conv.stack[0])
        self.assertIn("conv.py", averages.table(sort_by="self_cuda_time_total"))
        prof.export_stacks("stacks.txt")
        self.assertRegex(Path("stacks.txt").read_text(), r"(?m);aten::conv2d \d+$")

    def test_flops(self):
        averages = infer(ours, with_flops=True).key_averages()
        self.assertEqual([a.flops for a in averages if a.key == "aten::addmm"], [2 * 2 * 144 * 2])

    def test_an_export_reads_back(self):
        prof = infer(ours, profile_memory=True)
        prof.export_chrome_trace("trace.json.gz")
        prof.export_memory_timeline("memory.html")
        with gzip.open("trace.json.gz") as file:
            self.assertIn("aten::relu", {e.get("name") for e in json.load(file)["traceEvents"]})
        self.assertEqual(scopetab.load("trace.json.gz").rows(), prof.figures.rows())
        infer(ours, on_trace_ready=ours.tensorboard_trace_handler("logs"))
        self.assertTrue(scopetab.load("logs").rows(filter="aten::relu"))

    def test_what_it_cannot_do_raises(self):
        unsupported = scopetab.UnsupportedError
        self.assertRaisesRegex(unsupported, "key_averages", infer(ours).events)
        with self.assertRaisesRegex(unsupported, "XPU"):
            ours.profile(activities=[theirs.ProfilerActivity.XPU])


class Blocks(unittest.TestCase):
    def test_operators_nest_under_scopes_and_modules_have_paths(self):
        with scopetab.profile(modules=True) as p, scopetab.scope("forward"):
            MODEL(BATCH).sum().backward()
        tops = [row["name"] for row in p.rows(view="tree") if row["depth"] == 0]
        self.assertEqual(tops, ["forward"])
        linear = [row for row in p.rows(view="modules") if row["name"].endswith("3")]
        self.assertGreater(linear[0]["backward_ns"], 0)

    def test_a_data_frame_has_the_rows(self):
        with scopetab.profile() as p:
            MODEL(BATCH)
        frame = p.to_pandas().set_index("name")
        self.assertEqual(frame.loc["aten::conv2d", "calls"], 1)
        self.assertEqual(frame["self_cpu_ns"].sum(), frame.attrs["self_cpu_ns"])


if __name__ == "__main__":
    unittest.main()
