"""Loading, saving, comparing and explaining from Python give what the command gives."""

import json
import os
import pickle
import threading

from harness import SOURCE, main
from package import ScriptCase, calls, needs_package, scopetab

TRACE = SOURCE / "tests/import/traces/training.json"


def spans(duration_us):
    return [
        {"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": 10**5 * at, "dur": duration_us + at}
        for at in range(200)
    ]


@needs_package
class Profiles(ScriptCase):
    def test_rows_and_totals_are_the_commands(self):
        loaded = scopetab.load(TRACE)
        for keywords, flags in (
            ({}, ""),
            ({"view": "kernels", "limit": 2}, "--view kernels --limit 2"),
            ({"columns": ["memory", "p99"]}, "--columns memory,p99"),
            ({"group_by": "shape", "sort": "self_cuda"}, "--group-by shape --sort self_cuda"),
            ({"compat": "pytorch"}, "--compat pytorch"),
            ({"from_": "1us"}, "--from 1us"),
            ({"view": "steps"}, "--view steps"),
            ({"view": "critical"}, "--view critical"),
        ):
            with self.subTest(flags):
                expected = self.report(TRACE, *flags.split())
                self.assertTrue(expected["rows"])
                self.assertEqual(loaded.rows(**keywords), expected["rows"])
                self.assertEqual(loaded.totals(**keywords), expected["totals"])

    def test_the_table_is_the_commands(self):
        expected = self.scopetab("report", TRACE, "--limit", "3").stdout
        self.assertEqual(scopetab.load(TRACE).table(limit=3), expected)

    def test_findings_are_the_commands(self):
        path = SOURCE / "tests/formats/files/jax.xplane.pb"
        expected = json.loads(self.scopetab("explain", path, "--format", "json").stdout)
        explanation = scopetab.load(path).explain()
        self.assertTrue(expected["findings"])
        self.assertEqual(
            [(finding["code"], finding["at_stake_ns"]) for finding in explanation.findings],
            [(finding["code"], finding["at_stake_ns"]) for finding in expected["findings"]],
        )
        self.assertIn(expected["findings"][0]["code"], explanation)

    def test_the_extension_picks_what_is_saved(self):
        loaded = scopetab.load(TRACE)
        for name in ("run.sctab", "run.other", "run.html", "run.csv"):
            loaded.save(self.folder / name)
        self.assertEqual(self.report("run.sctab")["rows"], loaded.rows())
        self.assertEqual(self.report("run.other")["rows"], loaded.rows())
        self.assertIn("<html", (self.folder / "run.html").read_text())
        self.assertTrue((self.folder / "run.csv").read_text().startswith("name,"))

    def test_several_inputs_add_up_and_a_profile_can_be_pickled(self):
        paths = [self.write_trace(spans(5 + at), f"{at}.json") for at in range(2)]
        copy = pickle.loads(pickle.dumps(scopetab.load(*paths)))
        self.assertEqual(calls(copy), {"work": 400})

    def test_diff_takes_profiles_files_and_lists(self):
        before, after = (self.write_trace(spans(us), f"{us}.json") for us in (10_000, 20_000))
        flags = ("diff", before, after, "--format", "json")
        expected = json.loads(self.scopetab(*flags).stdout)["rows"]
        self.assertEqual(scopetab.diff(before, scopetab.load(after)).rows(), expected)
        self.assertIn("work", scopetab.diff([before] * 3, [after] * 3).regression)
        self.assertIsNone(scopetab.diff([before] * 3, [after] * 3, fail_above="200%").regression)

    def test_errors_name_the_cause(self):
        loaded = scopetab.load(TRACE, timeline=False)
        (self.folder / "notes.txt").write_text("{not a trace")
        for kind, words, action in (
            (OSError, "absent.json", lambda: scopetab.load("absent.json")),
            (scopetab.FileError, "notes.txt", lambda: scopetab.load(self.folder / "notes.txt")),
            (scopetab.FileError, "nowhere", lambda: loaded.save(self.folder / "nowhere/a.sctab")),
            (ValueError, "'sort_by'.* group_by", lambda: loaded.table(sort_by="calls")),
            (scopetab.OptionError, "sideways", lambda: loaded.rows(view="sideways")),
            (scopetab.OptionError, "timeline", lambda: loaded.rows(view="steps")),
            (scopetab.OptionError, "at least one", lambda: scopetab.diff([], loaded)),
            (scopetab.OptionError, "columns", lambda: scopetab.diff(loaded, loaded, columns=3)),
        ):
            with self.subTest(words):
                self.assertRaisesRegex(kind, words, action)

    def test_other_threads_run_while_it_reads(self):
        """The writer needs the GIL, and the reader waits for the writer."""
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        writer = threading.Timer(0.1, pipe.write_bytes, [TRACE.read_bytes()])
        writer.start()
        self.assertEqual(scopetab.load(pipe).rows(), scopetab.load(TRACE).rows())
        writer.join()


if __name__ == "__main__":
    main()
