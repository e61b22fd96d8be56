"""Functions get their names after the run, and keep them."""

import os
import shutil
import signal
import socket
import subprocess
import time
import unittest

from harness import PROGRAMS, SCOPETAB, main
from injected import CALLS, PLAIN, InjectedCase

needs_libdw = unittest.skipIf(os.environ.get("SCOPETAB_TEST_LIBDW") == "0", "built without libdw")


class Symbols(InjectedCase):
    def copy(self, name="my program"):
        return shutil.copy(CALLS, self.folder / name)

    def test_the_profile_needs_no_binary(self):
        program = self.copy()
        self.record(program, "plain")
        program.unlink()
        self.load()
        self.assertEqual(self.calls, PLAIN)

    def test_a_library_opened_by_a_relative_path_is_found(self):
        (self.folder / "below").mkdir()
        shutil.copy(PROGRAMS / "libcalls_first.so", self.folder / "below" / "plug.so")
        self.record("sh", "-c", f"cd below && '{CALLS}' reload ./plug.so")
        self.assertEqual(self.calls["in_first"], 1)

    def test_a_stripped_program_is_named_from_its_debug_file(self):
        program = self.copy()
        self.execute("objcopy", "--only-keep-debug", program, "kept.debug")
        self.execute("objcopy", "--strip-all", "--add-gnu-debuglink=kept.debug", program)
        self.record(program, "plain", flags=["--exclude", "leaf"])
        self.assertEqual(self.calls, {name: n for name, n in PLAIN.items() if name != "leaf"})

    def test_without_symbols_places_are_shown_and_no_server_is_asked(self):
        program = self.copy("bare")
        self.execute("objcopy", "--strip-all", program)
        with socket.create_server(("127.0.0.1", 0)) as server:
            env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"}
            result = self.record(program, "plain", env=env | {"DEBUGINFOD_TIMEOUT": "1"})
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.accept)
        self.assertEqual(sorted(self.calls.values()), sorted(PLAIN.values()))
        unnamed = [name for name in self.calls if name.startswith("bare+0x")]
        self.assertEqual(self.warnings, {"function_unnamed": len(unnamed)})
        self.assertIn("bare is stripped", result.stderr)

    def test_a_program_rebuilt_meanwhile_gets_no_wrong_names(self):
        self.copy("app")
        result = self.record("sh", "-c", f"./app plain && cp '{PROGRAMS}/calls_unoptimised' app")
        self.assertNotIn("leaf", self.calls)
        self.assertEqual(self.warnings, {"function_unnamed": 5})
        self.assertIn("app was changed", result.stderr)

    @needs_libdw
    def test_static_functions_of_one_name_are_told_apart(self):
        self.record(CALLS, "twins")
        self.assertEqual((self.calls["twin (calls.c)"], self.calls["twin (calls_twin.c)"]), (1, 2))

    def test_names_survive_kill(self):
        result = self.record(CALLS, "killed", status=-signal.SIGKILL)
        self.assertIn('first at "killed" [open_scope]', result.stderr)
        self.assertEqual(self.calls, {"main": 1, "killed": 1, "middle": 1, "leaf": 10})

    def test_recover_names_them_too(self):
        command = [SCOPETAB, "run", "--", CALLS, "waiting"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as run:
            self.assertEqual(run.stdout.readline(), b"ready\n")
            os.killpg(run.pid, signal.SIGKILL)
            run.stdout.read()
        for _ in range(100):
            if self.scopetab("recover", "-o", "out.sctab", status=None).returncode == 0:
                break
            time.sleep(0.1)
        self.load()
        self.assertEqual(self.calls, {"main": 1, "waiting": 1, "middle": 1, "leaf": 10})

    def test_a_linked_program_names_its_own_functions(self):
        env = {"SCOPETAB_OUTPUT": "out.sctab", "SCOPETAB_EXCLUDE": "^main$"}
        self.execute(PROGRAMS / "calls_linked", "plain", env=env)
        self.load()
        self.assertEqual(self.calls, {name: n for name, n in PLAIN.items() if name != "main"})
        self.execute(PROGRAMS / "wrappers_static", env=env)
        self.load()
        self.assertEqual(self.calls["with_macro"], 5)


main()
