"""Corners that an H100 showed, --whole-graphs and --device-every, through cuda_more_scenes.c."""

import json
import sys
import unittest

from harness import PROGRAMS, SANITIZE, by_name, main, warning_counts
from with_double import DoubleCase, device_times

SLOW_NS = 60_000_000_000


class Scenes(DoubleCase):
    def play(self, scene, *flags, **settings):
        self.result = self.run_program("cuda_more_scenes", scene, flags=flags, settings=settings)
        return self.view()

    def check(self, report, times):
        self.assertEqual((device_times(report), warning_counts(report)), (times, {}))


class Corners(Scenes):
    def test_300_threads_each_hold_a_buffer(self):
        self.check(
            self.play("crowd", "--max-threads", "400"), {"busy": SLOW_NS, "crowd": 300 * 800}
        )

    def test_destroying_a_stream_ends_its_capture_and_no_other(self):
        self.check(self.play("abandon"), {"after": SLOW_NS})
        self.check(self.play("other_stream_destroyed"), {"before": 800})

    def test_a_block_inside_a_session_has_exactly_its_own_kernels(self):
        self.check(self.play("block"), {"before": SLOW_NS, "inside": SLOW_NS})
        self.check(self.report("block.sctab"), {"inside": SLOW_NS})

    def test_a_block_adds_cuda_to_a_session_that_a_variable_started(self):
        environment = self.environment(SCOPETAB_OUTPUT="out.sctab")
        self.execute(PROGRAMS / "cuda_more_scenes", "block", env=environment)
        self.check(self.report("block.sctab"), {"inside": SLOW_NS})

    def test_only_a_timeline_pays_for_the_records_of_waits_and_events(self):
        for flags, kinds in ([], "4\n"), (["--timeline"], "6\n"):
            self.play("kinds", *flags)
            self.assertEqual(self.result.stdout, kinds)

    def test_a_resource_callback_may_lack_its_data(self):
        report = self.play("absent_data", "--graph-owner", "capture")
        self.check(report, {"after": SLOW_NS})
        self.assertEqual(report["totals"]["device_mem_bytes"], 1000)

    def test_a_program_with_its_own_profiler_is_told_why_that_has_no_cuda_time(self):
        report = self.play("own_profiler")
        self.assertEqual(self.result.stdout, "39\n")
        self.assertEqual(device_times(report), {"before": 800, "after": 800})
        self.assertEqual(warning_counts(report), {"cuda_other_profiler": 1})
        self.assertRegex(self.result.stderr, "torch.profiler.*no CUDA time.*--no-cuda")
        self.check(self.play("own_profiler", "--no-cuda"), {})
        self.assertEqual(self.result.stdout, "0\n")

    @unittest.skipIf(SANITIZE, "a sanitized library cannot go into Python")
    def test_that_profiler_may_be_in_a_library_that_python_loads(self):
        arguments = "(ctypes.c_char_p * 2)(b'', b'own_profiler')"
        script = f"import ctypes, sys; ctypes.CDLL(sys.argv[1]).main(2, {arguments})"
        command = ["--", sys.executable, "-c", script, PROGRAMS / "libcuda_plugin.so"]
        for flags, answer in ([], "39\n"), (["--no-cuda"], "0\n"):
            result = self.scopetab("run", *flags, *command, env=self.environment())
            self.assertEqual(result.stdout, answer)
            self.assertEqual("cuda_other_profiler" in result.stderr, not flags)


class Graphs(Scenes):
    def test_whole_graphs_is_suggested_only_for_short_nodes(self):
        self.check(self.play("short_nodes"), {"replay": 2000 * 800})
        self.assertIn("--whole-graphs", self.result.stderr)
        self.play("long_nodes")
        self.assertNotIn("--whole-graphs", self.result.stderr)

    def test_whole_graphs_times_each_launch_once(self):
        for flags, settings in (["--whole-graphs"], {}), ([], {"SCOPETAB_WHOLE_GRAPHS": 1}):
            self.check(self.play("short_nodes", *flags, **settings), {"replay": 2000 * 800})
            rows = self.view("kernels")["rows"]
            self.assertEqual([(row["name"], row["calls"]) for row in rows], [("[CUDA graph]", 200)])
            self.assertNotIn("--whole-graphs", self.result.stderr)

    def test_bad_choices_are_refused(self):
        for flags, reason in [
            (["--whole-graphs", "--graph-owner=capture"], "needs the time of each node"),
            (["--graph-owner=me"], "capture"),
            (["--device-every=0"], "device-every"),
        ]:
            self.assertIn(reason, self.scopetab("run", *flags, "--", "true", status=2).stderr)


class DeviceEvery(Scenes):
    TRACED = (0, 5, 10, 15, 20)

    def test_only_one_step_in_n_has_records_and_callbacks(self):
        report = self.play("steps", "--device-every", "5")
        self.assertEqual(self.result.stdout, "1000010000100001000010")
        self.check(report, {"forward": sum(1000 * (step + 1) for step in self.TRACED)})
        rows = by_name(report)
        self.assertEqual((rows["forward"]["calls"], rows["cudaLaunchKernel"]["calls"]), (22, 5))

    def test_memory_is_followed_in_every_step(self):
        totals = self.play("steps", "--device-every", "5")["totals"]
        self.assertEqual((totals["device_mem_bytes"], totals["device_peak_bytes"]), (1000, 1000))

    def test_a_capture_delays_the_switch(self):
        self.check(self.play("step_in_capture", "--device-every", "4"), {"forward": 1000 + 6000})

    def test_a_call_on_another_thread_is_never_left_open(self):
        report = self.play("steps_beside_a_thread", "--device-every", "2")
        # A launch that is under way when tracing begins has a record, and no callback.
        self.assertLessEqual(set(warning_counts(report)), {"cuda_launch_unknown"})
        self.assertGreater(device_times(report)["busy"], 0)

    def test_the_table_says_what_it_covers_and_has_no_false_average(self):
        report = self.play("steps", "--device-every", "5")
        self.assertIn("CUDA columns cover 5 of 22 steps: one in 5", self.result.stderr)
        keys = ("device_every", "device_traced_steps", "device_untraced_steps")
        self.assertEqual([report["totals"][key] for key in keys], [5, 5, 17])
        self.assertIsNone(by_name(report)["forward"].get("device_avg_ns"))
        self.assertEqual(by_name(self.view("kernels"))["product"]["device_avg_ns"], 11_000)
        report = self.play("steps")
        self.assertNotIn("device_traced_steps", report["totals"])
        self.assertEqual(by_name(report)["forward"]["device_avg_ns"], 11_500)

    def test_the_table_says_so_even_if_no_untraced_step_has_ended(self):
        report = self.play("one_step", "--device-every", "5")
        self.assertEqual(device_times(report), {"forward": 800})
        self.assertIsNone(by_name(report)["forward"].get("device_avg_ns"))
        self.assertIn("Work after the last step's end was not traced", self.result.stderr)

    def test_an_untraced_step_has_no_cuda_time_and_is_not_idle(self):
        self.play("steps", "--device-every", "5", "--timeline")
        times = {row["step"]: row.get("device_total_ns") for row in self.view("steps")["rows"]}
        expected = {n: 1000 * (n + 1) if n in self.TRACED else None for n in range(22)}
        self.assertEqual(times, expected)
        traced_ns = sum(
            r["duration_ns"] for r in self.view("steps")["rows"] if r["step"] in self.TRACED
        )
        gpu = self.view("gpu")
        self.assertLessEqual(gpu["rows"][0]["span_ns"], traced_ns)
        self.assertEqual(gpu["totals"]["device_traced_steps"], 5)
        self.assertEqual(self.view("ops", "--step", "3")["totals"]["device_traced_steps"], 0)

    def test_diff_refuses_to_compare_the_cuda_time_of_unlike_coverage(self):
        self.play("steps", "--device-every", "5")
        (self.folder / "out.sctab").rename(self.folder / "some.sctab")
        self.play("steps")
        command = ["diff", "some.sctab", "out.sctab", "--format", "json"]
        self.assertIn("device_coverage", warning_counts(json.loads(self.scopetab(*command).stdout)))
        self.assertIn("cannot judge", self.scopetab(*command, "--fail-above=5", status=1).stderr)
        self.assertIn("5 traced steps", self.scopetab("diff", "some.sctab", "some.sctab").stdout)


if __name__ == "__main__":
    main()
