"""scopetab report and scopetab merge, as a user runs them."""

import csv
import fcntl
import io
import itertools
import json
import os
import pty
import resource
import struct
import subprocess
import termios
import xml.etree.ElementTree as ElementTree

from harness import PROGRAMS, SCOPETAB, Case, by_name, main, warning_counts

AWKWARD = [
    "<script>alert('x')</script> & \"so\"",
    "=SUM(A1:A9)",
    " @cmd, more",
    "\x1b[2Jclear\x07",
    "two\nlines|and;frames",
    "中文 \U0001f600",
]


def span(name, start, length, tid=1):
    return {"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": start, "dur": length}


class Report(Case):
    def setUp(self):
        super().setUp()
        self.write_trace([span("outer", 0, 100), span("inner", 10, 30), span("other", 0, 5, 2)])

    def text(self, *arguments, **options):
        return self.scopetab("report", *arguments, **options).stdout

    def many_names(self, count):
        return self.write_trace([span(f"name{i}", 10 * i, 5) for i in range(count)], "many.json")

    def test_options_stand_before_or_after_files_and_dash_is_standard_input(self):
        first = self.text("--view", "tree", "trace.json")
        self.assertIn("\n  inner ", first)
        self.assertEqual(self.text("trace.json", "--view=tree"), first)
        piped = (self.folder / "trace.json").read_text()
        self.assertEqual(self.text("-", "--view", "tree", input=piped), first)

    def test_wrong_usage_exits_2_and_names_the_cause(self):
        for arguments, cause in [
            (["--view", "forest"], "the views are ops, tree"),
            (["--format", "yaml"], "the formats are table, json"),
            (["--limit", "many"], "--limit 'many'"),
            (["--sort", "speed"], "--sort 'speed'"),
            (["--view", "callers"], "needs --name"),
            (["--view", "ranks", "--device-time", "span"], "takes no --device-time"),
            (["--bogus"], "unknown option '--bogus'"),
            (["-z"], "unknown option '-z'"),
            (["--strict=1"], "--strict takes no value"),
            (["--limit"], "--limit needs a value"),
            (["-o", "x.sctab", "--compat", "pytorch"], "default rules"),
        ]:
            with self.subTest(arguments):
                result = self.scopetab("report", "trace.json", *arguments, status=2)
                self.assertIn(cause, result.stderr)
        self.assertIn("no file", self.scopetab("report", status=2).stderr)

    def test_help_lists_options_views_and_formats_within_100_columns(self):
        text = self.text("--help-all")
        for word in ["--sort KEY", "-o, --output FILE", "--strict", "callees", "folded"]:
            self.assertIn(word, text)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_help_fits_a_screen_and_points_to_the_rest(self):
        for command in ["run", "report", "diff"]:
            text = self.scopetab(command, "--help").stdout
            self.assertLessEqual(len(text.splitlines()), 45, command)
            self.assertIn("--help-all", text)
            self.assertNotIn("--time-unit", text)
            self.assertIn("--time-unit", self.scopetab(command, "--help-all").stdout)

    def spans(self, *spans):
        fields = "name", "ts", "dur", "cat"
        events = [dict(zip(fields, s, strict=False), ph="X", pid=1, tid=1) for s in spans]
        return self.write_trace(events, "spans.json")

    def test_a_number_that_ends_a_folded_frame_is_no_second_count(self):
        text = self.text(self.spans(("layer 1", 0, 9), ("a 2 b", 0, 4)), "--format=folded")
        self.assertEqual(text, "layer\\x201 5000\nlayer\\x201;a 2 b 4000\n")

    def test_marks_that_reorder_text_are_escaped_in_tables_and_warnings(self):
        marks = "\u061c\u200e\u200f\u202e\u2067"
        trace = self.spans((f"a{marks}", 0, 9), (f"b{marks}", 5, 9))
        for form in "table", "markdown", "csv", "xml", "json", "folded":
            result = self.scopetab("report", trace, "--format", form)
            self.assertIn("\\u061c\\u200e\\u200f", result.stdout)
            self.assertIn("\\u061c\\u200e\\u200f", result.stderr)
            self.assertFalse(set(marks) & set(result.stdout + result.stderr), form)

    def test_addresses_do_not_split_python_stacks_but_stay_in_names(self):
        frames = [(f"<method to of T at 0x7f{n}a>", 10 * n, 9, "python_function") for n in (1, 2)]
        trace = self.spans(*frames, ("op", 11, 2, "cpu_op"), ("op", 21, 2, "cpu_op"))
        rows = self.report(trace, "--group-by=python:1", "--sort=name")["rows"]
        self.assertEqual(
            [(row["name"], row["python_stack"], row["calls"]) for row in rows],
            [(frames[0][0], "", 1), (frames[1][0], "", 1), ("op", "<method to of T>", 2)],
        )

    def test_run_fits_a_log_and_loses_no_column(self):
        program = PROGRAMS / "long_names"
        log = self.scopetab("run", "--columns=stats,memory,cuda,p1,p2,p3,p4", "--", program).stderr
        self.assertLessEqual(max(map(len, log.splitlines())), 200)
        for heading in "Calls", "p99", "p4", "Peak":
            self.assertIn(heading, log)
        self.assertIn("have a total but no self time", " ".join(log.split()))
        self.assertIn("a" * 999, self.scopetab("run", "--width=0", "--", program).stderr)
        message = self.scopetab("run", "--", "absent " * 40, status=126).stderr
        self.assertLessEqual(max(map(len, message.splitlines())), 200)
        self.assertEqual(message.count("absent"), 40)

    def test_memory_that_was_not_tracked_is_not_shown_as_zero(self):
        arguments = {"Bytes": 4096, "Device Type": 1}
        event = dict(ph="i", name="[memory]", pid=1, tid=1, ts=2, args=arguments)
        trace = self.write_trace([dict(ph="X", name="a", pid=1, tid=1, ts=0, dur=9), event])
        text = self.text(trace, "--columns=memory")
        self.assertIn("CUDA memory peak: 4.00 KiB", text)
        self.assertNotRegex(text, "CPU [Mm]em")

    def test_a_share_sorts_without_its_unit(self):
        trace = self.spans(("a", 0, 9))
        self.assertEqual(len(self.report(trace, "--view=ranks", "--sort=imbalance")["rows"]), 1)

    def test_text_shows_50_rows_and_data_formats_all(self):
        trace = self.many_names(120)
        self.assertIn("\n70 more rows hidden", self.text(trace))
        self.assertEqual(self.text(trace, "--limit", 0).count("\nname"), 120)
        self.assertEqual(self.text(trace, "--compat", "pytorch").count(" name"), 100)
        self.assertEqual(len(self.report(trace)["rows"]), 120)
        self.assertEqual(len(self.text(trace, "--format", "csv").splitlines()), 121)
        self.assertEqual(self.report(trace, "--limit", 7)["hidden_rows"], 113)

    def test_json_csv_and_xml_hold_the_same_fields(self):
        for view in ["ops", "tree", "threads", "processes", "ranks"]:
            options = ["trace.json", "--view", view, "--columns", "stats,memory", "--format"]
            rows = json.loads(self.text(*options, "json"), parse_float=str)["rows"]
            rows = [
                {k: v if isinstance(v, str) else json.dumps(v) for k, v in r.items()} for r in rows
            ]
            self.assertGreaterEqual(len(rows), 3)
            lines = csv.DictReader(io.StringIO(self.text(*options, "csv")))
            self.assertEqual([{k: v for k, v in line.items() if v} for line in lines], rows)
            root = ElementTree.fromstring(self.text(*options, "xml"))
            self.assertEqual([row.attrib for row in root.iter("row")], rows)

    def test_names_stay_text_in_every_format(self):
        trace = self.write_trace([span(name, 10 * i, 9 - i) for i, name in enumerate(AWKWARD)])
        out = {
            name: self.text(trace, "--format", name)
            for name in ["table", "json", "csv", "markdown", "xml", "folded"]
        }
        for name, text in out.items():
            self.assertNotRegex(text, r"[\x00-\x09\x0b-\x1f]", name)
        self.assertEqual([row["name"] for row in json.loads(out["json"])["rows"]], AWKWARD)
        names = [row.get("name") for row in ElementTree.fromstring(out["xml"]).iter("row")]
        self.assertEqual(names, [*AWKWARD[:3], "\\x1b[2Jclear\\x07", *AWKWARD[4:]])
        names = [row["name"] for row in csv.DictReader(io.StringIO(out["csv"]))]
        self.assertEqual(names[:3], [AWKWARD[0], "'=SUM(A1:A9)", "' @cmd, more"])
        self.assertNotIn("<", out["markdown"])
        for line in out["markdown"].splitlines()[:8]:
            self.assertEqual(line.replace("\\|", "").count("|"), 8)
        self.assertEqual(len(out["folded"].splitlines()), len(AWKWARD))
        self.assertNotIn(";", out["folded"])

    def test_a_terminal_gets_a_table_that_fits(self):
        trace = self.write_trace([span("x" * 300 + end, 10 * i, 5) for i, end in enumerate("ab")])
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        subprocess.run([SCOPETAB, "report", trace], stdout=terminal, check=True)
        text = b""
        while b"Wall time" not in text:
            text += os.read(reader, 4096)
        lines = text.decode().splitlines()
        self.assertEqual(max(map(len, lines)), 80)
        self.assertEqual([line.split()[0][-2:] for line in lines if "x" * 3 in line], ["xa", "xb"])
        self.assertIn("x" * 300 + "a", self.text(trace))

    def test_a_closed_pipe_ends_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        result = subprocess.run(
            [SCOPETAB, "report", self.many_names(2000), "--format", "json"],
            stdout=writer,
            stderr=subprocess.PIPE,
            check=False,
        )
        self.assertEqual((result.returncode, result.stderr), (0, b""))

    def test_a_failed_write_is_an_error_and_leaves_the_earlier_file(self):
        def small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        trace = self.many_names(2000)
        for name in ["out.csv", "out.sctab"]:
            (self.folder / name).write_text("earlier")
            result = self.scopetab("report", trace, "-o", name, status=1, preexec_fn=small_files)
            self.assertIn(f"{name}: File too large", result.stderr)
            self.assertEqual((self.folder / name).read_text(), "earlier")
        self.assertEqual(list(self.folder.glob(".*")), [])
        result = self.scopetab("report", trace, "-o", "/dev/full", status=1)
        self.assertIn("No space left", result.stderr)

    def test_the_output_extension_names_the_format(self):
        self.assertEqual(self.text("trace.json", "-o", "out.md"), "")
        self.assertTrue((self.folder / "out.md").read_text().startswith("| Name |"))

    def test_a_saved_trace_reports_the_same_and_keeps_events_on_request(self):
        self.text("trace.json", "-o", "plain.sctab")
        for view in ["ops", "tree", "threads"]:
            options = ["--view", view, "--columns", "stats"]
            self.assertEqual(
                self.report("plain.sctab", *options), self.report("trace.json", *options)
            )
        self.assertIn(
            "--timeline", self.scopetab("report", "plain.sctab", "--view", "gpu", status=1).stderr
        )
        self.text("trace.json", "-o", "events.sctab", "--timeline")
        self.assertEqual(self.report("events.sctab", "--view", "gpu")["view"], "gpu")
        self.assertEqual(
            self.text("plain.sctab", "--compat", "pytorch", "--sort", "cpu_time_total"),
            self.text("trace.json", "--compat", "pytorch", "--sort", "cpu_time_total"),
        )

    def test_strict_fails_on_a_warning_after_printing(self):
        self.text("trace.json", "--strict")
        trace = self.write_trace([span("a", 0, 10), span("b", 5, 10)])
        self.assertIn("warning: 1 x ", self.scopetab("report", trace).stderr)
        result = self.scopetab("report", trace, "--strict", status=1)
        self.assertIn("\na ", result.stdout)
        self.assertIn("trace.json", result.stderr)


class Merge(Case):
    def setUp(self):
        super().setUp()
        for rank in range(3):
            events = [span("step", 100 * i, 10 + 7 * i * (rank + 1)) for i in range(4)]
            events += [span(f"tie{(rank + i) % 3}", 1000 + 10 * i, 5) for i in range(3)]
            trace = {"distributedInfo": {"rank": rank}, "traceEvents": events}
            (self.folder / f"{rank}.json").write_text(json.dumps(trace))

    def views(self, path):
        views = ["ops", "tree", "threads", "processes", "ranks"]
        return [self.report(path, "--view", view, "--columns", "stats") for view in views]

    def test_any_order_and_any_stages_give_the_same_report(self):
        self.scopetab("merge", "-o", "all.sctab", "0.json", "1.json", "2.json")
        expected = self.views("all.sctab")
        step = by_name(expected[-1])["step"]
        self.assertEqual((step["min_ns"], step["max_ns"], step["slowest_rank"]), (82000, 166000, 2))
        for a, b, c in itertools.permutations(["0.json", "1.json", "2.json"]):
            self.scopetab("merge", a, b, "-o", "part.sctab")
            self.scopetab("merge", c, "part.sctab", "-o", "part.sctab")
            self.assertEqual(self.views("part.sctab"), expected)

    def test_an_unreadable_file_is_named_and_the_rest_kept(self):
        (self.folder / "bad.json").write_text("not a trace")
        result = self.scopetab("merge", "-o", "m.sctab", "0.json", "bad.json", "2.json", status=1)
        self.assertIn("bad.json", result.stderr)
        report = self.report("m.sctab")
        self.assertEqual(by_name(report)["step"]["calls"], 8)
        self.assertEqual(warning_counts(report), {"unreadable_file": 1})

    def test_nothing_readable_writes_nothing(self):
        self.assertIn(
            "gone.json", self.scopetab("merge", "-o", "m.sctab", "gone.json", status=1).stderr
        )
        self.assertFalse((self.folder / "m.sctab").exists())
        self.assertIn("-o FILE", self.scopetab("merge", "0.json", status=2).stderr)


if __name__ == "__main__":
    main()
