"""Running programs in a Python that has PyTorch, which SCOPETAB_TEST_PYTHON names."""

import os
import unittest
from pathlib import Path

from harness import SANITIZE, Case

HERE = Path(__file__).resolve().parent
PYTHON = os.environ.get("SCOPETAB_TEST_PYTHON", "")

needs_torch = unittest.skipUnless(
    PYTHON and not SANITIZE, "SCOPETAB_TEST_PYTHON names no PyTorch, or this is a sanitizer build"
)


def calls(report):
    return {row["name"]: row["calls"] for row in report["rows"]}


def paths(tree):
    """The rows of a tree view that have calls, by their whole path."""
    path, found = [], {}
    for row in tree["rows"]:
        path[row["depth"] :] = [row["name"]]
        if row["calls"]:
            found[tuple(path)] = row
    return found


class TorchCase(Case):
    def environment(self, **more):
        return {
            "OMP_NUM_THREADS": "1",
            "CUDA_VISIBLE_DEVICES": "",
            "GLOO_SOCKET_IFNAME": "lo",
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            **more,
        }

    def plain(self, *arguments, env=None):
        return self.execute(PYTHON, *arguments, env=self.environment(**(env or {})))

    def profiled(self, *arguments, flags=(), env=None):
        """Runs Python under `scopetab run`, into out.sctab."""
        command = ["run", "-q", "-o", "out.sctab", *flags, "--", PYTHON, *arguments]
        return self.scopetab(*command, env=self.environment(**(env or {})))

    def release(self):
        """PyTorch's (major, minor)."""
        script = "import importlib.metadata as m; print(*m.version('torch').split('.')[:2])"
        return tuple(int(word) for word in self.plain("-c", script).stdout.split())

    def tree(self, path="out.sctab"):
        return paths(self.report(path, "--view", "tree"))
