"""C++, Rust, Go and Python. Each test skips without its compiler or interpreter."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from harness import PROGRAMS, main, needs_sampling
from sampled import SOURCES, SampledCase, line_of


def pythons():
    """One interpreter for each of 3.10 to 3.14 that is installed, and the system's own.
    SCOPETAB_TEST_INTERPRETERS names more, with colons between."""
    paths = os.environ.get("SCOPETAB_TEST_INTERPRETERS", "").split(":")
    paths += [*Path.home().glob(".pyenv/versions/3.1[0-4].*/bin/python")]
    paths += [shutil.which(f"python3.{minor}") for minor in range(10, 15)]
    found = {}
    for path in filter(None, paths):
        command = [path, "-S", "-c", "import sys; print(sys.version_info[1], sys.executable)"]
        words = subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()
        if words:
            found.setdefault(f"3.{words[0]}", words[1])
    return {**found, "system": "/usr/bin/python3"} if os.path.exists("/usr/bin/python3") else found


@needs_sampling
class Languages(SampledCase):
    def compile(self, compiler, *arguments, **options):
        if not shutil.which(compiler):
            self.skipTest(f"{compiler} is not installed")
        if self.execute(compiler, *arguments, status=None, **options).returncode:
            self.skipTest(f"{compiler} cannot build the program")
        return self.folder / "app"

    def test_cpp_names_are_demangled(self):
        self.sample(PROGRAMS / "sampled_classes")
        self.assert_times({"solver::Grid<double>::relax(double)": 100})
        self.assert_whole()

    def test_rust_names_in_both_manglings(self):
        for flags, work in [
            ([], "<shares::Grid<T> as shares::Work>::work"),
            (["-Csymbol-mangling-version=v0"], "<shares::Grid<u8> as shares::Work>::work"),
        ]:
            self.sample(self.compile("rustc", "-O", *flags, "-o", "app", SOURCES / "shares.rs"))
            hottest = max(self.rows.values(), key=lambda row: row["self_cpu_ns"])["name"]
            self.assertIn(hottest, [work, work.replace("<T>", "<u8>")])  # v0 may be the default
            self.assert_called("shares::helper", hottest)
            self.assert_whole()
            self.assertEqual([name for name in self.rows if name.startswith(("_R", "_ZN"))], [])

    def test_a_stripped_static_go_program(self):
        self.require("perf")
        flags = ["build", "-ldflags=-s -w", "-o", "app", SOURCES / "shares.go"]
        self.sample(self.compile("go", *flags, env={"GOFLAGS": "", "GOTOOLCHAIN": "local"}))
        self.assertAlmostEqual(self.total_ms("main.(*grid).relax"), 360, delta=60)
        self.assertAlmostEqual(self.total_ms("main.helper"), 240, delta=60)
        self.assert_called("runtime.goexit", "runtime.main", "main.main", "main.(*grid).relax")
        self.assertEqual(Path(self.rows["main.spin"]["file"]).name, "shares.go")
        self.assert_whole()

    def test_python_frames_stand_in_for_the_interpreters(self):
        interpreters = pythons()
        if not interpreters:
            self.skipTest("no Python from 3.10 to 3.14")
        for version, python in interpreters.items():
            with self.subTest(version):
                used = json.loads(self.sample(python, "-S", SOURCES / "shares.py", 0.4).stdout)
                self.assert_times({name: seconds * 1000 for name, seconds in used.items()})
                self.assert_called("<module>", "timed", "outer", "outer.<locals>.größe")
                self.assert_called("Thread.run", "timed", "squeeze")
                self.assert_whole()
                self.assertEqual(
                    self.rows["Solver.relax"]["line"], line_of("shares.py", "the line of relax")
                )
                if any(row.get("library", "").startswith("libz.") for row in self.rows.values()):
                    self.assertTrue(any("squeeze" in s and "deflate" in s for s in self.stacks()))
                self.require("waits")
                self.load_samples("wait")
                self.assertGreater(self.total_ms("nap"), 100)


main()
