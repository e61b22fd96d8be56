"""--python-calls, and how scopetab gets into a Python. These need no PyTorch.

They use the Python that SCOPETAB_TEST_PYTHON names, or else the one that runs them.
"""

import os
import shutil
import sys
import unittest

from harness import BUILD, SANITIZE, Case, main, warning_counts
from with_torch import calls, paths

PYTHON = os.environ.get("SCOPETAB_TEST_PYTHON") or sys.executable
FREE_THREADED = shutil.which("python3.14t") or shutil.which("python3.13t")

PROGRAM = """\
import sys
def leaf(): pass
def down(n): return down(n - 1) if n else leaf()
def numbers():
    yield 1
    yield 2
def fail(): raise KeyError
def work():
    for _ in range(5): down(3)
    list(numbers())
    try: fail()
    except KeyError: leaf()
import helper, decimal, threading
work()
thread = threading.Thread(target=work); thread.start(); thread.join()
"""

# Functions of a PyDLL are called with the GIL held, and the long interval keeps it in between.
C_THREAD = """\
import ctypes, sys
library, holding_gil, thread = ctypes.CDLL(sys.argv[1]), ctypes.PyDLL(None), ctypes.c_ulong()
sys.setswitchinterval(1000)
for function in library.sctab_start, library.sctab_stop:
    holding_gil.pthread_create(ctypes.byref(thread), None, function, None)
    holding_gil.pthread_join(thread, None)
print("done")
"""

STATE = """\
import sys
print(sorted(sys.modules), sys.path, len(sys.meta_path), sys.getprofile(), sys.gettrace())
print(sys.builtin_module_names, sys.flags)
import broken
"""


@unittest.skipIf(SANITIZE, "Python cannot load a library that was built with a sanitizer")
class PythonCalls(Case):
    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def record(self, *command, flags=()):
        self.scopetab("run", "-q", "-o", "out.sctab", "--python-calls", *flags, "--", *command)
        return self.report("out.sctab")

    def setUp(self):
        super().setUp()
        self.write("program.py", PROGRAM)
        self.write("helper.py", "def prepare(): pass\nprepare()\n")

    def test_counts_are_exact_on_every_thread(self):
        report = self.record(PYTHON, "program.py")
        own = {name: count for name, count in calls(report).items() if name.startswith("program.")}
        expected = {"(1): <module>": 1, "(2): leaf": 12, "(3): down": 40, "(4): numbers": 6}
        expected |= {"(7): fail": 2, "(8): work": 2}
        self.assertEqual(own, {f"program.py{name}": count for name, count in expected.items()})
        self.assertEqual(warning_counts(report), {})
        tree = paths(self.report("out.sctab", "--view", "tree"))
        after_exception = ("program.py(1): <module>", "program.py(8): work", "program.py(2): leaf")
        self.assertEqual(tree[after_exception]["calls"], 1)

    def test_an_import_is_one_row_but_for_the_programs_own_modules(self):
        counted = calls(self.record(PYTHON, "program.py"))
        self.assertEqual(counted["helper.py(1): prepare"], 1)
        self.assertEqual([name for name in counted if "decimal" in name or "site" in name], [])

    def test_every_way_of_starting_python(self):
        self.write("wrapper.sh", f'"{PYTHON}" "$@"\n')
        for command in (
            [PYTHON, "-I", "-S", "helper.py"],
            [PYTHON, "-E", "-X", "dev", "-m", "helper"],
            [PYTHON, "-c", "import helper"],
            ["sh", "wrapper.sh", "helper.py"],
        ):
            names = calls(self.record(*command))
            self.assertEqual([names[n] for n in names if n.endswith("helper.py(1): prepare")], [1])

    def test_the_program_sees_no_difference_and_keeps_its_sitecustomize(self):
        self.write("state.py", STATE)
        self.write("broken.py", "raise ValueError('in an import')\n")
        self.write("sitecustomize.py", "print('customised')\n")
        options = {"status": 1, "env": {"PYTHONPATH": str(self.folder)}}
        plain = self.execute(PYTHON, "state.py", **options)
        self.assertIn("customised", plain.stdout)
        flags = ["-q", "--python-calls", "--modules", "--shapes"]
        profiled = self.scopetab("run", *flags, "--", PYTHON, "state.py", **options)
        self.assertEqual((profiled.stdout, profiled.stderr), (plain.stdout, plain.stderr))

    def test_calls_near_the_cap_are_counted_in_a_warning(self):
        self.write("deep.py", "def down(n): return n and down(n - 1)\ndown(99)\n")
        report = self.record(PYTHON, "-S", "deep.py", flags=["--max-paths", "40"])
        self.assertEqual(calls(report)["deep.py(1): down"], 29)
        self.assertGreaterEqual(warning_counts(report)["python_call_cap"], 71)

    @unittest.skipUnless(FREE_THREADED, "no python3.14t or python3.13t is on PATH")
    def test_a_python_without_the_gil_gets_a_warning_and_no_calls(self):
        report = self.record(FREE_THREADED, "program.py")
        self.assertEqual(warning_counts(report).get("python_free_threaded"), 1)
        self.assertEqual([row for row in report["rows"] if "program.py(" in row["name"]], [])

    def test_a_c_thread_starts_and_stops_a_session_while_python_waits_for_it(self):
        command = [PYTHON, "-c", C_THREAD, BUILD / "libscopetab.so"]
        self.assertEqual(self.scopetab("run", "-q", "--", *command).stdout, "done\n")

    def test_flags_that_contradict_each_other_are_refused(self):
        for flags in (["--no-torch", "--shapes"], ["--no-preload", "--python-calls"]):
            result = self.scopetab("run", *flags, "--", "true", status=2)
            self.assertIn(flags[0], result.stderr)


if __name__ == "__main__":
    main()
