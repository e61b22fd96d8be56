"""pprof, folded stacks and the text of `perf script`, as samples; and writing pprof."""

import gzip
import shutil
import unittest

from harness import SOURCE, Case, by_name, main, warning_counts
from writers import FILES, FOLDED, PERF_SCRIPT, pprof

TRACE = SOURCE / "tests/import/traces/training.json"


def times(report):
    return {name: (r["self_cpu_ns"], r["cpu_total_ns"]) for name, r in by_name(report).items()}


class SamplesCase(Case):
    def read(self, content, *options):
        (self.folder / "input").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return self.report("input", *options)


class Pprof(SamplesCase):
    def test_a_go_profile_has_the_figures_of_gos_own_tool(self):
        report = self.report(FILES / "go-cpu.pprof")
        found = times(report)
        self.assertEqual(found["main.spin"], (400_000_000, 720_000_000))
        self.assertEqual(found["main.mix"], (50_000_000, 110_000_000))
        self.assertEqual(found["main.heavy"], (0, 530_000_000))
        self.assertEqual(report["totals"]["samples"], 72)

    def test_a_profile_of_blocking_is_waits(self):
        report = self.report(FILES / "go-block.pprof", "--samples", "wait")
        self.assertAlmostEqual(times(report)["sync.(*Mutex).Lock"][0], 50_880_000, delta=5000)
        self.assertEqual(self.report(FILES / "go-block.pprof"), report)

    def test_inlined_frames_units_lines_and_code_with_no_symbol(self):
        content = pprof([([10, 20], 2, 20), ([30, 20], 1, 5), ([10, 20], 1, 1), ([], 1, 2)])
        report = self.read(content)
        self.assertEqual(
            {name: (a // 10**6, b // 10**6) for name, (a, b) in times(report).items()},
            {
                "main": (0, 26),
                "outer": (0, 21),
                "inner": (21, 21),
                "[unknown]": (5, 5),
                "[no stack]": (2, 2),
            },
        )
        rows = by_name(report)
        self.assertEqual([rows["inner"][key] for key in ("samples", "file", "line")], [3, "a.c", 3])
        self.assertEqual(rows["[unknown]"]["library"], "libz.so")

    def test_negative_samples_are_counted(self):
        report = self.read(pprof([([20], 1, 4), ([20], -1, -3)]))
        self.assertEqual(warning_counts(report), {"negative_sample": 1})
        self.assertEqual(report["totals"]["self_cpu_ns"], 4_000_000)

    def test_damage_is_refused_with_the_cause(self):
        whole = pprof([([10, 20], 2, 20)])
        for content, words in (
            (whole[:-3], "cut off"),
            (gzip.compress(whole)[:-4], "cut off"),
            (pprof([([77], 1, 1)]), "no location 77"),
        ):
            (self.folder / "bad").write_bytes(content)
            self.assertRegex(self.scopetab("report", "bad", status=1).stderr, f"pprof.*{words}")

    def test_what_is_written_reads_back_and_is_gzip(self):
        for source in (FILES / "go-cpu.pprof", TRACE):
            self.scopetab("report", source, "-o", "out.pprof")
            self.assertIn(b"nanoseconds", gzip.decompress((self.folder / "out.pprof").read_bytes()))
            expected, found = (
                {name: own for name, (own, _) in times(self.report(path)).items() if own}
                for path in (source, "out.pprof")
            )
            self.assertEqual(found, expected)

    def test_a_file_of_several_gzip_blocks_reads_back(self):
        self.read("".join(f"main;function {at} {at}\n" for at in range(1, 5000)))
        self.scopetab("report", "input", "-o", "out.pprof")
        self.assertGreater((self.folder / "out.pprof").stat().st_size, 3 * 65536)
        self.assertEqual(times(self.report("out.pprof")), times(self.report("input")))

    @unittest.skipUnless(shutil.which("go"), "Go is absent")
    def test_go_reads_what_is_written(self):
        self.scopetab("report", FILES / "go-cpu.pprof", "-o", "out.pprof")
        top = self.execute("go", "tool", "pprof", "-top", "out.pprof", env={"GOTOOLCHAIN": "local"})
        self.assertRegex(top.stdout, r"400ms +55.56% +55.56% +720ms +100% +main.spin")


class Folded(SamplesCase):
    def test_counts_are_samples_and_the_footer_says_that_they_are_no_times(self):
        for text in (FOLDED, FOLDED.replace("\n", "\r\n"), "\ufeff# a note\n" + FOLDED.rstrip()):
            report = self.read(text)
            self.assertEqual(
                times(report),
                {
                    "main": (0, 30),
                    "parse": (3, 21),
                    "read": (18, 18),
                    "parser": (4, 4),
                    "layer 1": (5, 5),
                },
            )
            self.assertEqual((by_name(report)["read"]["samples"], report["warnings"]), (18, []))
            self.assertIn("need not be times", " ".join(report["notes"]))

    def test_a_first_frame_in_brackets_or_a_very_long_line_is_no_json(self):
        self.assertEqual(times(self.read("[unknown];f 2\n"))["f"], (2, 2))
        self.assertEqual(times(self.read("a;" * 200_000 + "f 2\n"))["f"], (2, 2))

    def test_a_bad_line_costs_only_itself(self):
        report = self.read(FOLDED + "main;cut\nmain 1\n")
        self.assertEqual(warning_counts(report), {"bad_line": 1})
        self.assertIn("line 6", report["warnings"][0]["message"])
        self.assertEqual(report["totals"]["samples"], 31)

    def test_logs_and_exports_in_a_folder_add_nothing(self):
        shutil.copy(TRACE, self.folder / "trace.json")
        (self.folder / "progress").write_text("epoch 1\nepoch 2\n")
        self.scopetab("report", TRACE, "-o", "flame.folded")
        self.assertEqual(self.report("."), self.report(TRACE))


class PerfScript(SamplesCase):
    def test_frames_threads_and_periods(self):
        report = self.read(PERF_SCRIPT)
        find = "std::map<int, int>::find(int const&) const"
        self.assertEqual(
            {name: (a // 10**6, b // 10**6) for name, (a, b) in times(report).items()},
            {"main": (0, 4), "wrapper": (0, 1), find: (1, 1), "[unknown]": (3, 3)},
        )
        row = by_name(report)[find]
        self.assertEqual((row["file"], row["line"], report["warnings"]), ("map.h", 12, []))
        self.assertIn("my app (tid 42)", by_name(self.report("input", "--view", "threads")))

    def test_cycles_share_out_the_time_between_samples(self):
        lines = [
            f"     app 7 1.00{at}000: {period} cycles:P:  4011 {name}+0x1 (/app)\n"
            for at, (name, period) in enumerate([("a", 100), ("a", 500), ("b", 100), ("b", 100)])
        ]
        self.assertEqual(
            times(self.read("".join(lines))), {"a": (3 * 10**6,) * 2, "b": (10**6,) * 2}
        )

    def test_other_events_and_a_cut_are_counted(self):
        other = PERF_SCRIPT.replace("cpu-clock", "page-faults")
        report = self.read(PERF_SCRIPT + other + PERF_SCRIPT[:70])
        self.assertEqual(warning_counts(report), {"other_events": 2, "truncated": 1})
        self.assertEqual(report["totals"]["samples"], 2)


if __name__ == "__main__":
    main()
