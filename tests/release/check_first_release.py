"""Programs, scripts and files of the first release still work, and it still opens today's files.

This builds that release from the project's history, so only `make check-release` runs it.
"""

import json
import re
import subprocess
import unittest

from harness import BUILD, PROGRAMS, SCOPETAB, SOURCE, Case, by_name
from test_old_programs import CC, release_unpack

OLD_SOURCE = BUILD / "first-release"
OLD_BUILD = OLD_SOURCE / "build"
OLD = OLD_BUILD / "scopetab"
TRACE = SOURCE / "tests/import/traces/training.json"
REPORTS = [
    "--columns stats,memory,cuda",
    "--group-by shape --sort self_cuda",
    "--view callers --name aten::sum",
    *(f"--view {view}" for view in "tree kernels threads processes ranks steps gpu".split()),
]


def setUpModule():
    if OLD.exists():
        return
    OLD_SOURCE.mkdir(exist_ok=True)
    release_unpack(OLD_SOURCE, ".")
    options = ["-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1", "-DSCOPETAB_WITH_CUDA=OFF"]
    for command in (["-S", OLD_SOURCE, "-B", OLD_BUILD, *options], ["--build", OLD_BUILD, "-j2"]):
        subprocess.run(["cmake", *command], check=True, stdout=subprocess.DEVNULL)


class FirstRelease(Case):
    def old_report(self, *arguments):
        return json.loads(self.execute(OLD, "report", "--format", "json", *arguments).stdout)

    def assert_holds(self, new, old):
        """Fields may have been added."""
        self.assertEqual(len(new["rows"]), len(old["rows"]))
        pairs = [(new["totals"], old["totals"]), *zip(new["rows"], old["rows"], strict=True)]
        for now, then in pairs:
            self.assertEqual({field: now.get(field) for field in then}, then)

    def assert_both_report_alike(self, path, reports=REPORTS):
        for options in reports:
            with self.subTest(path=path, options=options):
                old = self.old_report(path, *options.split())
                self.assertTrue(old["rows"])
                self.assert_holds(self.report(path, *options.split()), old)

    def test_a_trace_and_the_files_that_either_release_saves_of_it(self):
        self.assert_both_report_alike(TRACE)
        for name, command in (("old.sctab", OLD), ("new.sctab", SCOPETAB)):
            self.execute(command, "report", TRACE, "--timeline", "-o", name)
            self.assert_both_report_alike(name)

    def test_a_recording_opens_in_the_first_release_with_or_without_new_data(self):
        for flags in (["--no-sample"], ["--memory"]):
            self.scopetab("run", "-q", "-o", "new.sctab", *flags, "--", PROGRAMS / "indexer")
            self.assert_both_report_alike("new.sctab", ["--columns stats", "--view tree"])

    def test_a_program_linked_with_it_is_recorded_with_either_library(self):
        source = OLD_SOURCE / "tests/release/consumer/consumer.c"
        self.execute(CC, source, f"-I{OLD_SOURCE}/include", f"-L{OLD_BUILD}", "-lscopetab", "-oapp")
        for library in (BUILD, OLD_BUILD):
            with self.subTest(library=library):
                env = {"LD_LIBRARY_PATH": str(library)}
                self.assertRegex(
                    self.execute("./app", "print", env=env).stdout, r"(?m)^inner .* 7$"
                )
                self.scopetab("run", "-q", "-o", "app.sctab", "--", "./app", env=env)
                self.assertEqual(by_name(self.report("app.sctab"))["inner"]["calls"], 7)

    def test_every_command_option_view_and_variable_is_still_there(self):
        words = r"--[a-z][a-z-]+|SCOPETAB_[A-Z_]+|(?<=\n  )[a-z]+(?=  )"
        commands = re.findall(r"(?m)^  ([a-z]+)  ", self.execute(OLD, "--help").stdout)
        self.assertIn("recover", commands)
        for command in commands:
            old = set(re.findall(words, self.execute(OLD, command, "--help").stdout))
            new = set(re.findall(words, self.scopetab(command, "--help-all").stdout))
            self.assertEqual(old - new, set(), command)

    def test_ranks_of_a_trace_and_of_a_file_with_no_timeline_pass_strict(self):
        kernel = {"ph": "X", "cat": "kernel", "name": "ncclKernel", "pid": 0, "tid": 7, "dur": 5}
        for rank in (0, 1):
            trace = {"distributedInfo": {"rank": rank}, "traceEvents": [{**kernel, "ts": 1}]}
            (self.folder / f"{rank}.json").write_text(json.dumps(trace))
        self.execute(OLD, "merge", "-o", "1.sctab", "1.json")
        for command in (OLD, SCOPETAB):
            self.execute(command, "report", "--view", "ranks", "--strict", "0.json", "1.sctab")

    def test_csv_columns_keep_their_places(self):
        for options in REPORTS:
            old, new = (
                self.execute(command, "report", TRACE, "--format=csv", *options.split())
                .stdout.splitlines()[0]
                .split(",")
                for command in (OLD, SCOPETAB)
            )
            self.assertEqual(new[: len(old)], old, options)


if __name__ == "__main__":
    # A copy without the history skips, which is no failure of `make`.
    unittest.main(verbosity=2)
