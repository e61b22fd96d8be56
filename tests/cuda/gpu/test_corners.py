"""Graphs, captures, threads, waits and steps on a real GPU, with kernels of known duration."""

from harness import PROGRAMS, by_name
from on_gpu import GpuCase

MS = 1_000_000
TOO_OLD = 77


class Corners(GpuCase):
    def play(self, scene, *flags):
        command = ["run", "-o", "out.sctab", *flags, "--", PROGRAMS / "gpu_corners", scene]
        self.result = self.scopetab(*command, status=None)
        if self.result.returncode == TOO_OLD:
            self.skipTest("the toolkit is too old for this scene")
        self.assertEqual(self.result.returncode, 0, self.result.stderr)
        return by_name(self.view())

    def check_times(self, rows, **expected_ms):
        for name, ms in expected_ms.items():
            self.assertAlmostEqual(
                rows[name]["self_device_ns"], ms * MS, delta=0.02 * ms * MS, msg=name
            )

    def test_captured_scopes_own_the_replays(self):
        self.check_times(
            self.play("captured", "--graph-owner=capture"), attention=30, mlp=90, replay=0
        )

    def test_a_whole_graph_is_one_row(self):
        self.check_times(self.play("captured", "--whole-graphs"), replay=120)
        self.assertEqual(by_name(self.view("kernels"))["[CUDA graph]"]["calls"], 3)

    def test_whole_graphs_is_suggested_for_short_nodes_and_costs_them_little(self):
        plain_ns = int(self.execute(PROGRAMS / "gpu_corners", "short_nodes").stdout)
        self.play("short_nodes")
        self.assertIn("--whole-graphs", self.result.stderr)
        traced_ns = int(self.result.stdout)
        self.play("short_nodes", "--whole-graphs")
        whole_ns = int(self.result.stdout)
        print(f"ns a node: {plain_ns} alone, {traced_ns} traced, {whole_ns} with --whole-graphs")
        self.assertLess(whole_ns - plain_ns, (traced_ns - plain_ns) / 2)

    def test_a_conditional_body_belongs_to_its_launch(self):
        self.check_times(self.play("conditional"), first=30, second=30)

    def test_300_launching_threads(self):
        self.play("crowd")
        self.assertEqual(by_name(self.view("kernels"))["spin(int)"]["calls"], 301)

    def test_work_after_a_capturing_stream_is_destroyed(self):
        self.check_times(self.play("abandon"), after=100)

    def test_a_batch_of_copies_has_all_its_bytes(self):
        self.assertGreater(self.play("batch")["upload"]["self_device_ns"], 0)
        self.assertEqual(
            sum(row.get("moved_bytes", 0) for row in self.view("kernels")["rows"]), 8 << 20
        )

    def test_a_timeline_links_a_wait_to_its_event(self):
        self.play("waits", "--timeline")
        critical_ns = by_name(self.view("critical"))["spin(int)"]["critical_ns"]
        self.assertAlmostEqual(critical_ns, (200 + 100) * MS, delta=6 * MS)

    def test_one_step_in_20_is_traced_whole_and_no_other(self):
        self.check_times(self.play("steps", "--device-every", "20"), forward=5 * 5, replay=5 * 2)
        self.assertEqual(self.view()["totals"]["device_traced_steps"], 5)
