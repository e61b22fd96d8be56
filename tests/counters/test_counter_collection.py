"""Collection against the test double. There a kernel of D ns runs 100 D ffma, 10 D fadd and
30 D dmul, moves 8 D bytes, has D / 64 for any percentage, and 3 D for other sums."""

import json
import subprocess
import unittest

from harness import BUILD, PROGRAMS, SCOPETAB, Case, by_name, main, warning_counts

DOUBLE = BUILD / "double"
BYTES, HITS = "dram__bytes.sum", "lts__t_sector_hit_rate.pct"
GEMM = "gemm(float*)"


def can_collect():
    """It takes the toolkit, and one whose CUPTI has the range profiler."""
    library = DOUBLE / "libcuda.so.1"
    chips = subprocess.run([SCOPETAB, "counters", "chips"], capture_output=True, check=False)
    return chips.returncode == 0 and b"cuptiRangeProfilerEnable" in library.read_bytes()


@unittest.skipUnless(can_collect(), "needs the CUDA toolkit, 12.6 Update 2 or later")
class Collection(Case):
    def environment(self, faults=""):
        return {"LD_LIBRARY_PATH": str(DOUBLE), "DOUBLE_FAULTS": faults}

    def collect(self, counters, *flags, scene="layers", faults="", status=0):
        command = ["run", "-o", "out.sctab", "--counters", counters, *flags, "--"]
        result = self.scopetab(
            *command,
            PROGRAMS / "counter_scenes",
            scene,
            env=self.environment(faults),
            status=status,
        )
        if status == 0:
            self.replayed = int(result.stdout)
            self.read()
        return result

    def read(self):
        self.ops = self.report("out.sctab")
        self.rows = by_name(self.ops)
        self.warnings = {
            code: count for code, count in warning_counts(self.ops).items() if "counters" in code
        }

    def column(self, key):
        return {name: row[key] for name, row in self.rows.items() if key in row}

    def test_values_belong_to_the_kernel_and_to_the_scope_that_launched_it(self):
        result = self.collect("cuda:::dram__bytes:stat=sum")
        self.assertEqual(self.column(BYTES), {"forward": 32000, "activate": 1600, "backward": 8000})
        kernels = by_name(self.report("out.sctab", "--view", "kernels"))
        self.assertEqual(sorted(kernels), [GEMM, "relu"])
        self.assertEqual((kernels[GEMM][BYTES], kernels[GEMM]["calls"]), (40000, 3))
        self.assertEqual((self.ops["totals"][BYTES], self.warnings), (41600, {}))
        self.assertIn("distorts times", result.stderr)

    def test_a_measured_kernel_keeps_its_call_and_its_time(self):
        self.collect(BYTES, "--counter-kernels", "gemm")
        kernels = self.report("out.sctab", "--view", "kernels")
        found = {row["name"]: (row["calls"], row["self_device_ns"]) for row in kernels["rows"]}
        self.assertEqual(found, {GEMM: (3, 5000), "relu": (1, 200)})
        self.assertEqual((self.rows["forward"]["self_device_ns"], kernels["warnings"]), (4000, []))

    def test_a_measured_kernel_with_no_values_is_counted_as_untimed(self):
        self.collect(BYTES, faults="extra-range")
        self.assertEqual(warning_counts(self.ops), {"counters_lost": 4, "device_untimed": 4})

    def test_a_ratio_is_weighted_by_duration_and_keeps_its_fraction(self):
        self.collect(HITS)
        self.assertEqual(self.rows["activate"][HITS], 3.125)
        self.assertEqual(self.rows["forward"][HITS], (1000 * 1000 + 3000 * 3000) / 64 / 4000)

    def test_an_exported_timeline_reads_back_with_its_counters(self):
        self.collect(f"roofline,{HITS}", "--timeline", "--counter-launches=3")
        self.scopetab("report", "out.sctab", "--format=chrome", "-o", "out.json")
        back = self.report("out.json")
        self.assertEqual(back["totals"]["counted_launches"], 3)
        for part in "rows", "totals", "warnings":
            self.assertEqual(back[part], self.ops[part])

    def test_the_default_stat_shows_in_the_column(self):
        self.collect("dram__bytes_read")
        self.assertEqual(self.rows["activate"]["dram__bytes_read.avg"], 12.5)

    def test_roofline_derives_rates_and_intensity(self):
        self.collect("roofline,flops")
        row = self.rows["forward"]
        self.assertEqual((row["flops"], row["flops_per_byte"]), (240 * 4000, 30))
        self.assertEqual((row["flops_per_second"], row["bytes_per_second"]), (240e9, 8e9))

    def test_the_tensor_cores_have_fields_of_their_own(self):
        self.collect("roofline")
        row, types = self.rows["forward"], 5  # on an H100: fp64, tf32, bf16, fp16 and fp8
        self.assertEqual((row["flops"], row["tensor_flops"]), (240 * 4000, types * 3 * 4000))
        self.assertEqual(row["tensor_flops_per_second"], types * 3e9)
        self.assertEqual(row["tensor_flops_per_byte"], types * 3 / 8)

    def test_only_kernels_that_match_are_replayed(self):
        self.collect(BYTES, "--counter-kernels", "gemm(float")
        self.assertEqual(self.column(BYTES), {"forward": 32000, "backward": 8000})
        self.assertEqual((self.replayed, self.warnings), (3, {}))
        self.collect(BYTES, "--counter-kernels", "conv")
        self.assertEqual((self.replayed, self.warnings), (0, {"counters_no_match": 1}))

    def test_launches_past_the_limit_are_timed_and_counted(self):
        self.collect(BYTES, "--counter-launches", "1")
        row = self.rows["forward"]
        self.assertEqual((row[BYTES], row["counted_launches"], row["calls"]), (8000, 1, 2))
        self.assertEqual((self.replayed, self.warnings), (1, {"counters_limit": 3}))

    def test_other_threads_kernels_stay_out_of_a_range(self):
        self.collect(BYTES, "--counter-kernels", "gemm", scene="threads", faults="slow-launch")
        self.assertEqual(self.column(BYTES), {"wanted": 600 * 8000})
        self.assertEqual((self.replayed, self.warnings), (600, {}))

    def test_graphs_collectives_failures_pauses_and_resets_are_left_alone(self):
        self.collect(BYTES, scene="awkward")
        self.assertEqual((self.column(BYTES), self.replayed), ({"plain": 16000}, 2))
        self.assertEqual(self.warnings, {"counters_in_graph": 2, "counters_collective": 1})

    def test_a_name_counts_on_every_device_unless_it_names_one(self):
        self.collect(f"{BYTES},{BYTES}:device=0,lts__t_bytes.sum:device=1", scene="devices")
        self.assertEqual(self.column(BYTES), {"first": 8000, "second": 24000})
        self.assertEqual(self.column("lts__t_bytes.sum"), {"second": 9000})

    def test_unlike_chips_each_count_what_they_have(self):
        self.collect("memory", scene="devices", faults="mixed-chips")
        self.assertEqual(self.column("dram__bytes_read.sum"), {"first": 3000})
        self.assertEqual(self.column("dram__bytes_op_read.sum"), {"second": 9000})
        self.assertEqual(self.warnings, {})
        self.collect("dram__bytes_read.sum", scene="devices", faults="mixed-chips")
        self.assertEqual(self.warnings, {"counters_not_on_device": 1})

    def test_a_counter_of_the_whole_device_is_collected_too(self):
        self.collect("pcie__read_bytes.sum")
        self.assertEqual(self.rows["activate"]["pcie__read_bytes.sum"], 600)

    def test_a_refusal_says_how_to_mend_it_and_timing_goes_on(self):
        for counters, fault, advice in [
            (BYTES, "no-permission", "NVreg_RestrictProfilingToAdminUsers=0"),
            (BYTES, "counters-busy", "dcgmi profile --pause"),
            (BYTES, "mig", "nvidia-smi -mig 0"),
            (BYTES, "vgpu", "enable_profiling=1"),
            ("ctc__rx_bytes.sum", "", "leave out any ctc metric"),
        ]:
            with self.subTest(advice):
                result = self.collect(counters, faults=fault)
                self.assertIn(advice, result.stderr)
                self.assertNotIn("distorts", result.stderr)
                self.assertEqual(self.warnings, {"counters_unavailable": 1})
                self.assertGreater(self.rows["forward"]["self_device_ns"], 0)

    def test_one_devices_refusal_leaves_the_others(self):
        for fault in "mig", "old-card":
            self.collect(BYTES, scene="devices", faults=fault)
            self.assertEqual(self.column(BYTES), {"second": 24000})

    def test_doubtful_values_are_counted_and_never_shown(self):
        self.collect(BYTES, faults="extra-range")
        self.assertEqual((self.column(BYTES), self.warnings), ({}, {"counters_lost": 4}))
        self.collect(HITS, faults="nan")
        self.assertEqual((self.column(HITS), self.warnings), ({}, {"counters_not_a_number": 4}))
        self.collect(BYTES, faults="decode-fails")
        self.assertEqual(self.column(BYTES), {"forward": 8000})
        self.assertEqual(self.warnings, {"counters_unavailable": 1})

    def test_a_fatal_error_of_cupti_keeps_the_values_so_far(self):
        self.collect(BYTES, scene="fatal")
        self.assertEqual(self.column(BYTES), {"before": 8000})
        self.assertIn("cuda_failed", warning_counts(self.ops))

    def test_names_are_checked_before_the_program_starts(self):
        for counters, faults, reason in [
            ("dram__bytse.sum", "", "did you mean dram__bytes.sum"),
            ("dram__bytse.sum", "no-device", "did you mean dram__bytes.sum"),
            ("dram__bytes_op_read.sum", "", "no counter of GH100"),
            (f"{BYTES}:device=2", "", "there is no device 2"),
            ("dram__bytes_read:device=1", "mixed-chips", "the devices with it are 0"),
        ]:
            result = self.collect(counters, faults=faults, status=2)
            self.assertIn(reason, result.stderr)
            self.assertEqual(result.stdout, "")

    def test_sessions_stop_and_start_while_a_thread_launches(self):
        self.execute(PROGRAMS / "counter_scenes", "sessions", env=self.environment())
        self.read()
        self.assertEqual((self.column(BYTES), self.column("flops")), ({"late": 24000}, {}))

    def test_a_sessions_unknown_name_is_a_warning_with_suggestions(self):
        self.execute(PROGRAMS / "counter_scenes", "misspelt", env=self.environment())
        self.read()
        self.assertEqual(self.warnings, {"counters_unavailable": 1})
        self.assertIn("did you mean dram__bytes.sum", str(self.ops["warnings"]))

    def test_without_a_chip_the_catalogue_is_that_of_the_devices(self):
        def info(name):
            command = ["counters", "info", name, "--format", "json"]
            found = json.loads(self.scopetab(*command, env=self.environment("mixed-chips")).stdout)
            return found["device"], found["chip"], found["devices"]

        self.assertEqual(info(BYTES), (0, "GH100", "0, 1"))
        self.assertEqual(info("dram__bytes_op_read"), (1, "GB202", "1"))

    def test_doctor_tries_each_device(self):
        found = self.scopetab("doctor", env=self.environment("mig")).stdout
        self.assertRegex(found, r"counters +missing +device 0: .*nvidia-smi -mig 0")
        self.assertRegex(found, r"counters +ok +device 1")


if __name__ == "__main__":
    main()
