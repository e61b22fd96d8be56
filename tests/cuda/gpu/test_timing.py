"""CUDA timing on a real GPU, against CUDA's own events."""

import json

from harness import PROGRAMS, by_name
from on_gpu import GpuCase

MS = 1_000_000


def measured(text):
    return {name: int(value) for name, value in map(str.split, text.splitlines())}


class Timing(GpuCase):
    def run_program(self, name, *arguments):
        command = ["run", "-o", "out.sctab", "--timeline", "--", PROGRAMS / name, *arguments]
        return self.scopetab(*command).stdout

    def check_against_events(self, scene, *scopes):
        events = measured(self.run_program("gpu_scenes", scene))
        rows = by_name(self.view())
        for scope in scopes:
            ours, theirs = rows[scope]["self_device_ns"], events[scope]
            self.assertAlmostEqual(ours, theirs, delta=0.02 * theirs, msg=scope)
        return rows

    def test_kernels_of_known_duration(self):
        rows = self.check_against_events("known", "brief", "lengthy")
        self.assertAlmostEqual(rows["lengthy"]["self_device_ns"], 200 * MS, delta=4 * MS)
        self.assertLess(rows["lengthy"]["cpu_total_ns"], 20 * MS, "the launch waited")

    def test_streams_of_two_threads_still_overlap(self):
        self.check_against_events("streams", "left", "right")
        (device,) = self.view("gpu")["rows"]
        self.assertLess(device["busy_ns"], 900 * MS)

    def test_a_session_that_starts_after_cuda_has_work_on_our_clock(self):
        self.execute(PROGRAMS / "gpu_scenes", "late")
        trace = json.loads(self.scopetab("report", "--format", "chrome", "out.sctab").stdout)
        starts_us = {event["name"]: event.get("ts") for event in trace["traceEvents"]}
        self.assertAlmostEqual(starts_us["spin(int)"], starts_us["cudaLaunchKernel"], delta=50_000)
        self.assertAlmostEqual(
            by_name(self.view())["late"]["self_device_ns"], 100 * MS, delta=2 * MS
        )

    def test_a_graph(self):
        rows = self.check_against_events("graph", "replay")
        self.assertEqual(rows["capture"]["device_total_ns"], 0)
        self.assertEqual(by_name(self.view("kernels"))["spin(int)"]["calls"], 1 + 12)

    def test_copies_allocations_and_a_device_reset(self):
        self.run_program("gpu_scenes", "memory")
        rows, work = by_name(self.view()), by_name(self.view("kernels"))
        self.assertEqual(rows["fill"]["self_device_mem_bytes"], 64 << 20)
        self.assertEqual(rows["empty"]["self_device_mem_bytes"], -(64 << 20))
        self.assertEqual(work["Memcpy HtoD (Pageable -> Device)"]["moved_bytes"], 64 << 20)
        self.assertEqual(work["Memset (Device)"]["moved_bytes"], 64 << 20)

    def test_injection_into_a_program_that_exits_without_synchronising(self):
        self.assertNotIn("libscopetab", self.execute("ldd", PROGRAMS / "gpu_unlinked").stdout)
        self.run_program("gpu_unlinked")
        spin = by_name(self.view("kernels"))["spin(int)"]
        self.assertEqual(spin["calls"], 5)
        self.assertAlmostEqual(spin["self_device_ns"], 500 * MS, delta=10 * MS)

    def test_a_second_session_works_and_a_stop_leaves_no_overhead(self):
        cost_ns = measured(self.execute(PROGRAMS / "gpu_scenes", "sessions").stdout)
        print(f"ns a launch, around a session: {cost_ns}")
        self.assertEqual(by_name(self.view("kernels"))["spin(int)"]["calls"], 25_000)
        self.assertLess(cost_ns["after"], 1.1 * cost_ns["before"])

    def test_the_example(self):
        self.assertEqual(self.run_program("pipeline"), "first value: 0.3660\n")
        report = self.view()
        self.assertGreater(by_name(report)["smooth"]["self_device_ns"], 0)
        self.assertEqual(report["totals"]["unattributed_device_ns"], 0)
