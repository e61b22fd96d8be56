"""Nsight Systems' SQLite exports."""

import gzip

from harness import Case, by_name, main, warning_counts
from writers import nsight


class Nsight(Case):
    def setUp(self):
        super().setUp()
        self.path = nsight(self.folder / "report.sqlite")
        if "without SQLite" in self.scopetab("report", self.path, status=None).stderr:
            self.skipTest("this build has no SQLite")

    def test_work_goes_to_the_range_of_its_own_process(self):
        report = self.report(self.path)
        self.assertEqual(
            {name: row["self_device_ns"] for name, row in by_name(report).items() if row["calls"]},
            {
                "aten::mm": 500,
                "other": 30,
                "data:load": 40,
                "request": 0,
                "tick": 0,
                "cudaLaunchKernel": 0,
                "cudaMemcpyAsync": 0,
                "[unattributed]": 5,
            },
        )
        self.assertEqual(by_name(report)["request"]["cpu_total_ns"], 890)
        self.assertEqual((report["totals"]["self_cpu_ns"], report["warnings"]), (400, []))

    def test_names_shapes_and_bytes(self):
        copy = by_name(self.report(self.path, "--view", "kernels"))[
            "Memcpy HtoD (Pageable -> Device)"
        ]
        self.assertEqual(copy["moved_bytes"], 4096)
        shaped = by_name(self.report(self.path, "--group-by", "shape"))
        self.assertEqual(shaped["aten::mm"]["shapes"], "[[2, 3]]")
        self.assertIn("server (pid 12)", by_name(self.report(self.path, "--view", "processes")))
        self.assertIn(
            "worker (tid 1, pid 11)", by_name(self.report(self.path, "--view", "threads"))
        )

    def test_a_compressed_export_reads_the_same(self):
        (self.folder / "report.gz").write_bytes(gzip.compress(self.path.read_bytes()))
        self.assertEqual(self.report("report.gz"), self.report(self.path))

    def test_a_row_that_ends_before_it_starts_is_counted(self):
        more = "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (9, 1, 0, 1, 2, 0, 7);"
        report = self.report(nsight(self.folder / "odd.sqlite", more))
        self.assertEqual(warning_counts(report), {"untimed_event": 1})

    def test_what_cannot_be_read_is_refused_with_the_cause(self):
        (self.folder / "cut.sqlite").write_bytes(self.path.read_bytes()[:1500])
        nsight(self.folder / "other.db", "DROP TABLE StringIds;")
        nsight(self.folder / "old.sqlite", "ALTER TABLE PROCESSES RENAME name TO title;")
        (self.folder / "a.nsys-rep").write_bytes(b"NVIDIA Tegra Profiler Report 2024\n\0")
        for name, words in (
            ("cut.sqlite", "damaged or cut off"),
            ("other.db", "not an export of Nsight"),
            ("old.sqlite", "PROCESSES: no such column: name"),
            ("a.nsys-rep", "nsys export --type sqlite"),
        ):
            self.assertRegex(self.scopetab("report", name, status=1).stderr, f"{name}: .*{words}")

    def test_in_a_folder_the_report_beside_its_export_is_no_loss(self):
        (self.folder / "report.nsys-rep").write_bytes(b"NVIDIA Tegra Profiler Report 2024\n\0")
        self.assertEqual(self.report("."), self.report(self.path))


if __name__ == "__main__":
    main()
