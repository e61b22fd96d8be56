"""Several files, folders, saving as .sctab, and progress on a terminal."""

import gzip
import json
import os
import pty
import select
import shutil
import subprocess
import unittest

from events import TRACES, TraceCase, calls, half, span
from harness import SCOPETAB, main


class Files(TraceCase):
    def rank(self, number, name):
        trace = {"traceEvents": [span("op", 0, number + 1)], "distributedInfo": {"rank": number}}
        (self.folder / name).parent.mkdir(exist_ok=True)
        text = json.dumps(trace).encode()
        return self.write(gzip.compress(text) if name.endswith(".gz") else text, name)

    def test_traces_and_profiles_add_up_in_natural_order(self):
        for number in range(12):
            self.rank(number, f"run/rank-{number}" + (".json", ".json.gz", ".out")[number % 3])
        self.scopetab("report", self.rank(12, "last.json"), "-o", "run/rank-12.sctab")
        self.assertEqual(self.report("run")["totals"]["self_cpu_ns"], 91_000)
        self.assertEqual(self.report("run/", "--view", "ranks")["rows"][0]["slowest_rank"], 12)

    def test_a_folders_other_files_are_passed_over(self):
        self.rank(0, "run/trace.json")
        self.rank(1, "run/.hidden.json")
        self.rank(2, "run/older/trace.json")
        others = {"train.log": "[INFO] go", "config.json": '{"lr": 1}', "labels.json": '["a", "b"]'}
        others |= {"et.json": '{"nodes": []}', "empty.txt": "", "list.json": "[]", "w.pt": "PK\3\4"}
        for name, content in others.items():
            self.write(content, "run/" + name)
        os.mkfifo(self.folder / "run/control")
        self.scopetab("report", "run", "--format", "json", "-o", "run/report.json")
        self.assertEqual(calls(self.report("run", "--strict")), {"op": 1})

    def test_a_broken_profile_in_a_folder_is_named(self):
        self.rank(0, "run/good.json")
        broken = {"a.sctab": "junk", "b.json": "", "c.json.gz": "junk", "d": '{"traceEvents": [?'}
        for name, content in broken.items():
            path = self.write(content, "run/" + name)
            self.assertIn(f"run/{name}: ", self.scopetab("report", "run", status=1).stderr)
            path.unlink()

    def test_a_trace_in_a_folder_that_cannot_be_read_warns(self):
        self.rank(0, "run/good.json")
        unreadable = {"b.json.bz2": b"BZh91AY", "z.pftrace": b"\n\x04\x40\x01\x50\x01" * 9}
        unreadable |= {"lines.json": b'{"ph": "X"}\n{"ph": "X"}', "r1.trace.json": b'{"a": 1}'}
        for name, content in unreadable.items():
            path = self.write(content, "run/" + name)
            report = self.report("run")
            self.assertEqual(calls(report), {"op": 1})
            self.assert_warnings(report, unreadable_file=1)
            self.assertIn(f"run/{name}: ", report["warnings"][0]["message"])
            self.assertIn(name, self.scopetab("diff", "run", "run/good.json").stderr)
            path.unlink()

    def test_a_link_does_not_count_its_file_twice(self):
        trace = self.rank(0, "run/rank-0.json")
        self.rank(1, "other/rank-1.json")
        (self.folder / "run/rank-00.json").symlink_to(trace)
        for name in ("rank-1.json", "rank-01.json"):
            (self.folder / "run" / name).symlink_to("../other/rank-1.json")
        for paths in (["run"], ["run", "other"], sorted((self.folder / "run").iterdir())):
            self.assertEqual(calls(self.report(*paths, "--strict")), {"op": 2})

    def test_a_second_copy_in_a_folder_is_left_out_and_counted(self):
        self.rank(0, "run/trace.json")
        self.rank(0, "run/perfetto_trace.json.gz")
        self.assertEqual(calls(self.report("run", "--strict")), {"op": 1})
        (self.folder / "run/perfetto_trace.json.gz").unlink()
        self.rank(0, "run/trace.json.gz")
        self.scopetab("report", "run/trace.json", "-o", "run/saved.sctab")
        report = self.report("run")
        self.assertEqual(calls(report), {"op": 1})
        self.assert_warnings(report, duplicate_file=2)

    @unittest.skipUnless(shutil.which("zstd"), "zstd is not installed")
    def test_zstd_works_wherever_gzip_does(self):
        def packed(data):
            return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout

        trace = TRACES / "training.json"
        text, expected = trace.read_bytes(), self.report(trace)
        whole = self.write(packed(text), "whole")
        if "without libzstd" in self.scopetab("report", whole, status=None).stderr:
            self.skipTest("built without libzstd")
        self.scopetab("report", trace, "-o", "saved.sctab")
        skippable = b"\x50\x2a\x4d\x18\4\0\0\0skip"
        frames = packed(text[:999]) + packed(text[999:])
        saved = packed((self.folder / "saved.sctab").read_bytes())
        for content in (packed(text), frames, skippable + frames, saved):
            self.assertEqual(self.read(content), expected)
        self.assert_warnings(self.read(frames[:-2]), truncated=1)
        self.assertIn("zstd data is damaged", self.refusal(frames[:-4] + bytes(4)))

    def test_the_memory_peak_is_given_as_the_rise_and_as_the_allocators_total(self):
        def record(ts, size, total, device):
            arguments = {"Bytes": size, "Total Allocated": total, "Device Id": device}
            return half("i", ts, "[memory]", args=arguments | {"Device Type": 1})

        events = [span("op", 0, 9), record(1, 4, 404, 0), record(2, -4, 400, 0)]
        path = self.write_trace([*events, record(3, -10, 90, 1)])
        self.scopetab("report", path, "-o", "saved.sctab")
        for source in (path, "saved.sctab"):
            totals = self.report(source)["totals"]
            self.assertEqual(totals["device_peak_bytes"], 4)
            self.assertEqual(totals["device_total_allocated_peak_bytes"], 404 + 100)

    def test_paths_that_give_nothing_are_errors(self):
        (self.folder / "none").mkdir()
        self.assertIn("none: no trace", self.scopetab("report", "none", status=1).stderr)
        self.assertIn("gone: No such file", self.scopetab("report", "gone", status=1).stderr)
        self.assertIn("only once", self.scopetab("report", "-", "-", status=1, input="[]").stderr)

    def test_among_several_files_a_warning_names_the_first(self):
        paths = [self.rank(0, "a.json"), *(self.write('{"traceEvents": [', n) for n in "bc")]
        warning = self.report(*(path.name for path in paths))["warnings"][0]
        self.assertEqual((warning["code"], warning["count"]), ("truncated", 2))
        self.assertIn("(in b)", warning["message"])

    def test_a_saved_trace_reports_the_same_with_its_warnings(self):
        views = [("--view", view) for view in ("ops", "tree", "kernels", "threads", "processes")]
        for trace in sorted(TRACES.iterdir()):
            self.scopetab("report", trace, "-o", "saved.sctab")
            self.write(gzip.compress((self.folder / "saved.sctab").read_bytes()), "packed")
            self.assertEqual(self.report("packed"), self.report(trace))
            for options in [*views, ("--group-by", "shape", "--columns", "stats,memory,p90")]:
                with self.subTest(trace=trace.name, options=options):
                    saved = self.report("saved.sctab", *options)
                    self.assertEqual(saved, self.report(trace, *options))

    def test_an_input_is_replaced_only_by_a_merge_that_holds_it(self):
        trace = self.write_trace([span("op", 0, 1)])
        (self.folder / "link.json").symlink_to(trace)
        self.scopetab("merge", "-o", "all.sctab", trace)
        self.scopetab("merge", "-o", "all.sctab", "all.sctab", trace)
        self.assertEqual(calls(self.report("all.sctab")), {"op": 2})
        self.write(b"torn", "torn.sctab")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for command in (
            ("report", trace, "-o", trace),
            ("report", trace, "-o", "link.json"),
            ("report", ".", "-o", "all.sctab"),
            ("diff", "all.sctab", trace, "-o", trace),
            ("merge", trace, "-o", trace),
            ("merge", "torn.sctab", trace, "-o", "torn.sctab"),
        ):
            self.assertIn("is also an input", self.scopetab(*command, status=1).stderr)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_a_slow_read_shows_progress_on_a_terminal_and_wipes_it(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        command = [SCOPETAB, "report", "-", "-o", self.folder / "table.txt"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs) as process:
            process.stdin.write(b"[" + json.dumps(span("op", 0, 1)).encode() + b",")
            for _ in range(600):
                process.stdin.write(b" " * 300_000)
                if select.select([ours], [], [], 0.1)[0]:
                    break
        os.write(theirs, b"END")
        os.close(theirs)
        shown = b""
        while not shown.endswith(b"END"):
            shown += os.read(ours, 4096)
        self.assertRegex(shown, rb"^(\rscopetab: reading, \d+ MB so far)+\r +\rEND$")


if __name__ == "__main__":
    main()
