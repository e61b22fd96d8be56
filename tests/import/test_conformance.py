"""The conformance cases that lie beside the checkout, and figures known for its public traces."""

import sys

from harness import SCOPETAB, SHARED, Case, main, needs_shared

CASES = SHARED / "conformance"


@needs_shared
class Conformance(Case):
    def test_every_case_passes(self):
        result = self.execute(sys.executable, CASES / "check", SCOPETAB, status=None)
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_real_traces_report_the_same_once_saved(self):
        for name in ("public/amd", "public/counters", "pytorch/transformer-shapes-memory"):
            trace = CASES / name / "trace.json.gz"
            self.scopetab("report", trace, "-o", "saved.sctab")
            for view in ("ops", "tree", "kernels", "threads"):
                with self.subTest(name=name, view=view):
                    options = ("--view", view, "--columns", "stats,memory")
                    saved = self.report("saved.sctab", *options)
                    self.assertEqual(saved, self.report(trace, *options))

    def test_each_counter_range_pairs_with_a_launch(self):
        report = self.report(CASES / "public/counters/trace.json.gz", "--view", "kernels")
        self.assertEqual(sum(row["calls"] for row in report["rows"]), 77)
        metric = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"
        self.assertEqual(sum(row[metric] for row in report["rows"]), 39_142_369_720)
        self.assertEqual(report["warnings"], [])


if __name__ == "__main__":
    main()
