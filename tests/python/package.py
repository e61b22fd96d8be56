"""Finds the built package, for the tests in this process and for the scripts that they run."""

import os
import sys
import textwrap
import unittest

from harness import BUILD, SCOPETAB, Case

FOLDER = BUILD / "python"
BUILT = any(FOLDER.glob("scopetab/_record*.so"))
TORCH_PYTHON = os.environ.get("SCOPETAB_TEST_PYTHON")

needs_package = unittest.skipUnless(BUILT, "this build has no Python package")
needs_torch = unittest.skipUnless(BUILT and TORCH_PYTHON, "SCOPETAB_TEST_PYTHON is not set")

scopetab = None
if BUILT:
    sys.path.insert(0, str(FOLDER))
    import scopetab  # noqa: F401


def calls(profile, **options):
    return {row["name"]: row["calls"] for row in profile.rows(**options)}


class ScriptCase(Case):
    def script(self, text, python=sys.executable, run=None, env=None):
        """Runs a script, under `scopetab run` if `run` holds its options, and gives its output."""
        (self.folder / "script.py").write_text(textwrap.dedent(text))
        prefix = () if run is None else (SCOPETAB, "run", "-q", *run, "--")
        env = {"PYTHONPATH": str(FOLDER), "OMP_NUM_THREADS": "1", **(env or {})}
        return self.execute(*prefix, python, "-B", "script.py", env=env).stdout
