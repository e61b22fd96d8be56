"""The CUDA back end, driven by the test double through the scenes of cuda_scenes.c."""

import json
import subprocess
import unittest

from harness import BUILD, PROGRAMS, SANITIZE, by_name, main, warning_counts
from with_double import DOUBLE, DoubleCase, device_times

MS = 1_000_000
SCALE = "void scale<float>(float*, int)"


def loader_finds_cupti_12():
    return b"libcupti.so.12" in subprocess.check_output(["/sbin/ldconfig", "-p"])


class Scenes(DoubleCase):
    def injected(self, scene, flags=(), status=0, **settings):
        self.result = self.run_program(
            "cuda_scenes", scene, flags=flags, status=status, settings=settings
        )
        return self.view()

    def in_session(self, scene, **settings):
        environment = self.environment(**settings)
        self.result = self.execute(
            PROGRAMS / "cuda_scenes", scene, "out.sctab", env=environment, status=None
        )
        if self.result.returncode == 77:
            self.skipTest("the CUDA headers are too old for this scene")
        self.assertEqual(self.result.returncode, 0, self.result.stderr)
        return self.view()


class Attribution(Scenes):
    def check_nested(self, report):
        self.assertEqual(
            device_times(report), {"step": 400, "forward": 120 * MS, "fused": 200 * MS}
        )
        self.assertEqual(by_name(report)["step"]["device_total_ns"], 320 * MS + 400)
        self.assertEqual(warning_counts(report), {})

    def test_work_belongs_to_the_scope_that_launched_it_with_no_synchronisation(self):
        self.check_nested(self.injected("nested"))
        self.assertEqual(self.result.stderr.count("Self CUDA %"), 1)
        self.check_nested(self.in_session("nested"))

    def test_the_driver_injects_the_copy_that_the_program_links_statically(self):
        self.run_program("cuda_scenes_static", "nested")
        self.check_nested(self.view())

    def test_kernels_have_demangled_names(self):
        self.injected("nested")
        expected = {SCALE: 120 * MS, "triton_fused_0": 200 * MS, "tiny": 400}
        self.assertEqual(device_times(self.view("kernels")), expected)

    def test_only_the_outermost_call_is_a_row(self):
        calls = {row["name"]: row["calls"] for row in self.injected("nested")["rows"]}
        scopes = {"step": 40, "forward": 40, "fused": 40}
        self.assertEqual(calls, {**scopes, "cudaLaunchKernel": 80, "cuLaunchKernel": 40})

    def test_a_nested_driver_call_may_have_an_id_of_its_own(self):
        self.check_nested(self.injected("nested", DOUBLE_FAULTS="nested-ids"))

    def test_ids_may_wrap(self):
        self.check_nested(self.injected("nested", DOUBLE_LAST_ID=2**32 - 50))

    def test_every_cupti_of_cuda_12_and_13_is_accepted(self):
        for version in (18, 28, 130200):
            self.check_nested(self.injected("nested", DOUBLE_CUPTI_VERSION=version))

    def test_the_driver_may_inject_from_inside_the_start(self):
        library = BUILD / "libscopetab.so"
        settings = {"DOUBLE_FAULTS": "subscribe-initialises", "CUDA_INJECTION64_PATH": library}
        self.check_nested(self.in_session("nested", **settings))

    def test_copies_and_memsets_have_bytes_and_bandwidth(self):
        self.injected("transfers")
        rows = by_name(self.view("kernels"))
        self.assertEqual(
            {name: (row["moved_bytes"], row["self_device_ns"]) for name, row in rows.items()},
            {
                "Memcpy HtoD (Pageable -> Device)": (2_000_000, 202_000),
                "Memcpy DtoH (Device -> Pinned)": (20_000, 3_000),
                "Memcpy PtoP (Device -> Device)": (300, 1_030),
                "Memset (Device)": (4_000, 1_400),
            },
        )
        self.assertAlmostEqual(rows["Memcpy DtoH (Device -> Pinned)"]["gb_per_s"], 20 / 3, 3)

    def test_a_graph_belongs_to_its_launch_and_not_its_capture(self):
        report = self.injected("graph")
        once = 8 * MS + 1400
        self.assertEqual(device_times(report), {"early": 50 * once, "late": 20 * once})
        self.assertEqual(warning_counts(report), {})

    def test_work_outlives_its_thread_on_every_device(self):
        report = self.injected("threads")
        expected = {f"worker {n}": 300 * (n + 1) * 100 * MS for n in range(6)}
        self.assertEqual(device_times(report), expected)
        self.assertEqual(warning_counts(report), {})

    def test_the_timeline_has_a_track_for_each_stream_on_our_clock(self):
        self.check_timeline()

    def test_the_timeline_is_right_where_cupti_keeps_its_own_clock(self):
        self.check_timeline(DOUBLE_FAULTS="own-clock")

    def check_timeline(self, **settings):
        self.injected("threads", flags=["--timeline"], **settings)
        trace = json.loads(self.scopetab("report", "--format", "chrome", "out.sctab").stdout)
        kernels = [event for event in trace["traceEvents"] if event.get("cat") == "kernel"]
        places = {(event["args"]["device"], event["args"]["stream"]) for event in kernels}
        self.assertEqual(places, {(n % 2, 10 + n) for n in range(6)})
        self.assertEqual(len({(event["pid"], event["tid"]) for event in kernels}), 6)
        calls = [event for event in trace["traceEvents"] if event.get("name") == "cudaLaunchKernel"]
        first_us = min(event["ts"] for event in kernels)
        self.assertTrue(any(c["ts"] - 100 <= first_us <= c["ts"] + c["dur"] + 100 for c in calls))

    def test_allocations_fill_the_memory_columns(self):
        report = self.injected("memory")
        rows = by_name(report)
        net = {name: row["self_device_mem_bytes"] for name, row in rows.items()}
        self.assertEqual(
            {name: size for name, size in net.items() if size},
            {"load": 6120, "unload": -1000, "reset": -5120},
        )
        scratch = by_name(self.view("ops", "--columns", "memory"))["scratch"]
        self.assertEqual(scratch["device_allocated_bytes"], 79_000)
        self.assertEqual(scratch["device_peak_bytes"], 70_000)
        self.assertEqual(device_times(report), {"reset": 60_000 * MS})

    def test_mapped_memory_lasts_until_it_is_both_released_and_unmapped(self):
        net = {row["name"]: row["self_device_mem_bytes"] for row in self.injected("mapped")["rows"]}
        self.assertEqual(
            {name: size for name, size in net.items() if size},
            {"grow": 8192, "shrink": -8192, "share": 1000, "release": -1000},
        )

    def test_a_program_that_is_not_linked_and_never_synchronises(self):
        result = self.run_program("cuda_unlinked", status=5)
        self.assertEqual(result.stdout, "launched\n")
        self.assertIn("step(float*)", result.stderr)
        expected = {"step(float*)": 60_000 * MS, "Memset (Device)": 1400}
        self.assertEqual(device_times(self.view("kernels")), expected)
        self.assertEqual(by_name(self.view())["cudaLaunchKernel"]["calls"], 30)

    def test_no_cuda_leaves_it_alone(self):
        report = self.injected("nested", flags=["--no-cuda"])
        self.assertEqual(set(by_name(report)), {"step", "forward", "fused"})
        self.assertEqual(device_times(report), {})


class Losses(Scenes):
    def test_untimed_and_unattributed_work_is_shown(self):
        report = self.injected("strays")
        self.assertEqual(device_times(report), {"[unattributed]": 3 * MS, "scope": 77})
        self.assertEqual(warning_counts(report), {"device_untimed": 3})
        self.assertIn("[unnamed kernel]", by_name(self.view("kernels")))

    def test_dropped_records_are_counted(self):
        settings = {"DOUBLE_FAULTS": "hold-buffers", "DOUBLE_RECORDS_A_BUFFER": 1}
        report, buffers = self.injected("many", LAUNCHES=5000, **settings), 128 + 4096
        self.assertEqual(device_times(report), {"many": buffers * 10})
        self.assertEqual(warning_counts(report), {"cuda_dropped": 5000 - buffers})

    def test_a_record_that_comes_too_late_is_unattributed(self):
        report = self.injected(
            "many", LAUNCHES=2**18 + 7, DOUBLE_FAULTS="hold-buffers", DOUBLE_RECORDS_A_BUFFER=0
        )
        self.assertEqual(device_times(report), {"many": 2**18 * 10, "[unattributed]": 70})
        self.assertEqual(warning_counts(report), {"cuda_launch_unknown": 7})

    @unittest.skipIf(SANITIZE, "sanitizers hold on to memory")
    def test_memory_stays_flat_over_millions_of_launches(self):
        report = self.injected("many", LAUNCHES=3_000_000, DOUBLE_RECORDS_A_BUFFER=1000)
        self.assertEqual(device_times(report), {"many": 30_000_000})
        # Remembering each launch of the second half would take 35,000 KiB.
        self.assertLess(int(self.result.stdout), 4000)

    def test_an_unreadable_buffer_keeps_what_came_before(self):
        report = self.injected("transfers", DOUBLE_FAULTS="unreadable-memset")
        self.assertEqual(device_times(report), {"move": 206_030})
        self.assertEqual(warning_counts(report), {"cuda_unreadable": 1})

    def test_records_that_another_profiler_takes_are_counted(self):
        self.assertEqual(warning_counts(self.injected("rival")), {"cuda_unreported": 5})

    def test_a_fatal_error_of_cupti_keeps_the_work_so_far(self):
        report = self.in_session("fatal")
        self.assertEqual(device_times(report), {"before": 3 * MS})
        self.assertEqual(by_name(report)["after"]["calls"], 1)
        self.assertIn("no device memory", json.dumps(report["warnings"]))


class Lifetime(Scenes):
    def test_the_timer_saves_work_from_a_crash(self):
        report = self.injected("killed", status=-9, SCOPETAB_SPOOL_DIR=self.folder)
        self.assertEqual(device_times(report), {"before": 3 * MS})
        self.assertNotIn("cuda_pending", warning_counts(report))

    def test_work_that_an_abrupt_end_loses_is_shown(self):
        report = self.injected("vanishes")
        self.assertEqual((device_times(report), warning_counts(report)), ({}, {"cuda_pending": 1}))

    def test_a_kernel_that_never_ends_does_not_hang_the_exit(self):
        report = self.injected("endless")
        self.assertEqual(device_times(report), {"finite": 10})
        self.assertEqual(warning_counts(report), {"cuda_busy": 1, "device_untimed": 1})

    def test_a_program_that_only_starts_cuda_leaves_cupti_alone_at_exit(self):
        for play in (self.injected, self.in_session):
            report = play("no_work")
            self.assertEqual((set(by_name(report)), warning_counts(report)), ({"ask"}, {}))

    def test_reset_pause_and_snapshot(self):
        report = self.in_session("controls")
        self.assertEqual(device_times(report), {"kept": 3 * MS})
        self.assertEqual(warning_counts(report), {"paused": 1})

    def test_a_stop_leaves_nothing_behind_and_can_be_followed_by_a_start(self):
        report = self.in_session("restart", DOUBLE_CUPTI_VERSION=130001)
        self.assertEqual(device_times(report), {"inside": 3 * MS})

    def test_sessions_come_and_go_while_a_thread_launches(self):
        times = device_times(self.in_session("restart_while_busy"))
        self.assertLessEqual(set(times), {"busy", "[unattributed]"})

    def test_an_old_cupti_is_not_detached(self):
        for version, expected in ((23, "attached\n"), (24, "detached\n")):
            self.in_session("stop", DOUBLE_CUPTI_VERSION=version)
            self.assertEqual(self.result.stdout, expected)

    def test_a_stop_does_not_break_a_capture(self):
        self.assertEqual(device_times(self.in_session("stop_in_capture")), {"before": 10})

    def test_the_timer_does_not_flush_during_a_capture(self):
        report = self.injected("long_capture", DOUBLE_FAULTS="fragile-capture")
        self.assertEqual(device_times(report), {"before": 10})

    def test_a_forked_child_leaves_the_parents_work_alone(self):
        report = self.injected("fork")
        self.assertEqual(device_times(report), {"parent": 120_000 * MS})
        self.assertEqual(by_name(report)["child"]["calls"], 1)
        self.assertEqual(warning_counts(report), {})


class Finding(Scenes):
    """The double's own folder has only CUPTI 13, which a driver for CUDA 12 cannot serve."""

    def check_found_in(self, folder, **settings):
        (self.folder / folder).mkdir(parents=True)
        (self.folder / folder / "libcupti.so.12").symlink_to(DOUBLE / "libcuda.so.1")
        report = self.injected("transfers", DOUBLE_DRIVER_VERSION=12080, **settings)
        self.assertEqual(device_times(report), {"move": 207_430})

    def setUp(self):
        super().setUp()
        if loader_finds_cupti_12():
            self.skipTest("the loader finds CUPTI 12 on this machine")

    def test_under_cuda_home(self):
        self.check_found_in("extras/CUPTI/lib64", CUDA_HOME=self.folder)

    @unittest.skipIf(SANITIZE, "a sanitizer must be the first library")
    def test_beside_the_runtime_in_nvidias_python_packages(self):
        runtime = self.folder / "nvidia/cuda_runtime/lib/libcudart.so.12"
        runtime.parent.mkdir(parents=True)
        self.execute("cc", "-shared", "-x", "c", "/dev/null", "-o", runtime)
        self.check_found_in("nvidia/cuda_cupti/lib", LD_PRELOAD=runtime, CUDA_HOME=self.folder)


class Failures(Scenes):
    def check_runs_on(self, reason, **settings):
        for play in (self.injected, self.in_session):
            report = play("nested", **settings)
            calls = {row["name"]: row["calls"] for row in report["rows"]}
            self.assertEqual(calls, {"step": 40, "forward": 40, "fused": 40})
            self.assertEqual(warning_counts(report), {"cuda_unavailable": 1})
            shown = self.scopetab("report", "out.sctab").stderr.splitlines()
            lines = [line for line in shown if "CUDA columns are missing" in line]
            self.assertEqual(len(lines), 1, shown)
            self.assertIn(reason, lines[0])

    def test_a_stub_driver(self):
        self.check_runs_on("is a stub", DOUBLE_FAULTS="stub")

    def test_an_old_driver(self):
        self.check_runs_on("only CUDA 11.8", DOUBLE_DRIVER_VERSION=11080)

    def test_no_cupti(self):
        if loader_finds_cupti_12():
            self.skipTest("the loader finds CUPTI 12 on this machine")
        self.check_runs_on("libcupti.so.12", DOUBLE_DRIVER_VERSION=12040, CUDA_HOME=self.folder)

    def test_an_unknown_version(self):
        for version in (17, 140000):
            self.check_runs_on(f"unknown version {version}", DOUBLE_CUPTI_VERSION=version)

    def test_a_cupti_that_does_not_suit_the_driver(self):
        self.check_runs_on("CUPTI_ERROR_NOT_INITIALIZED", DOUBLE_FAULTS="mismatch")

    def test_another_profiler(self):
        self.check_runs_on("another profiler is attached", DOUBLE_FAULTS="other-profiler")

    def test_a_refused_kind_of_record(self):
        self.check_runs_on("CUPTI_ERROR_NOT_COMPATIBLE", DOUBLE_FAULTS="enable-refused")

    def test_a_program_that_is_not_linked_still_gets_the_line(self):
        settings = {"DOUBLE_FAULTS": "other-profiler"}
        result = self.run_program("cuda_unlinked", status=5, settings=settings)
        self.assertEqual(result.stderr.count("another profiler is attached"), 1)

    def test_the_line_survives_a_reset(self):
        report = self.injected("reset", DOUBLE_FAULTS="other-profiler")
        self.assertEqual(warning_counts(report), {"cuda_unavailable": 1})

    def test_a_child_forked_after_the_start_says_why_it_has_no_cuda_time(self):
        report = self.in_session("fork_and_launch")
        self.assertEqual(warning_counts(report), {"cuda_unavailable": 1})
        self.assertIn("forked", json.dumps(report["warnings"]))

    def test_a_program_without_cuda_hears_nothing_of_it(self):
        self.injected("no_cuda", DOUBLE_FAULTS="stub")
        self.assertNotIn("CUDA", self.result.stderr)


if __name__ == "__main__":
    main()
