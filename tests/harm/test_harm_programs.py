"""Unrelated programs give the same output, files and exit status under `scopetab run` as alone."""

import hashlib
import os
import shutil
import subprocess
import unittest

from harness import SANITIZE, SCOPETAB, main
from programs import CASES
from recording import RecordingCase

MODES = [[], ["--memory"], ["--timeline"]]
WORDS = "".join(f"word{i * 7919 % 10007} {i}\n" for i in range(20000))


@unittest.skipIf(SANITIZE, "a sanitizer's libraries cannot be preloaded into other programs")
class Programs(RecordingCase):
    maxDiff = 2000

    def prepare(self, program):
        for name in [str(program.command[0]), *program.needs]:
            if not name.startswith("./") and not shutil.which(name):
                self.skipTest(f"{name} is absent")
        start = self.folder / "start"
        start.mkdir()
        for name, text in {"words.txt": WORDS, **program.files}.items():
            (start / name).write_text(text)
        if program.build:
            subprocess.run(program.build, shell=True, cwd=start, check=True, timeout=600)

    def outcome(self, program, prefix):
        """Everything that a user could see of one run, in a fresh copy of the starting folder."""
        work = self.folder / "work"
        shutil.copytree(self.folder / "start", work)
        result = subprocess.run(
            [*prefix, *program.command],
            cwd=work,
            env={key: value for key, value in os.environ.items() if not key.startswith("MAKE")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            preexec_fn=lambda: [os.close(fd) for fd in program.closed],
            timeout=120,
            check=False,
        )
        files = {
            str(path.relative_to(work)): (path.stat().st_mode, digest(path.read_bytes()))
            for path in work.rglob("*")
            if path.is_file()
        }
        shutil.rmtree(work)
        output = result.stdout if len(result.stdout) < 1000 else digest(result.stdout)
        return {"status": result.returncode, "output": output, "files": files}, result.stderr

    def compare(self, program):
        self.prepare(program)
        expected, expected_errors = self.outcome(program, [])
        self.assertEqual(expected["status"], program.status, expected_errors)
        profile = self.folder / "out.sctab"
        for flags in MODES:
            with self.subTest(flags=flags):
                prefix = [SCOPETAB, "run", "-q", "-o", profile, *flags, "--"]
                seen, errors = self.outcome(program, prefix)
                self.assertEqual(seen, expected, errors)
                # Only the command's own messages may follow the program's.
                self.assertEqual(errors[: len(expected_errors)], expected_errors)
                for line in errors[len(expected_errors) :].splitlines():
                    self.assertRegex(line, b"^scopetab: ")
                self.assertNotIn(b"spool_damaged", errors)
                profile.unlink()  # which fails if none was written
                self.assert_nothing_left()


def digest(data):
    return f"{len(data)} bytes, {hashlib.sha256(data).hexdigest()[:16]}"


for name, case in CASES.items():
    setattr(Programs, f"test_{name}", lambda self, case=case: self.compare(case))

if __name__ == "__main__":
    main()
