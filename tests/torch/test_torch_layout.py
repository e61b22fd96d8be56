"""src/source/torch/layouts.def against the headers of the installed PyTorch."""

import re
import shutil
import unittest
from pathlib import Path

from harness import SOURCE, main
from with_torch import HERE, TorchCase, needs_torch

OLD_STRING_SAVES_BYTES = 24


@needs_torch
@unittest.skipUnless(shutil.which("g++"), "g++ is absent")
class Layout(TorchCase):
    def test_the_table_has_the_offsets_that_the_compiler_finds(self):
        script = "import sys, torch; print(sys.prefix, torch.__path__[0], sep='\\n')\n"
        script += "print(int(torch._C._GLIBCXX_USE_CXX11_ABI))"
        prefix, package, new_strings = self.plain("-c", script).stdout.splitlines()
        # conda-forge keeps the headers outside the package.
        folders = [f"-I{Path(folder) / 'include'}" for folder in (package, prefix)]
        self.execute(
            *["g++", "-std=c++20", "-w", "-DNDEBUG", "-fno-access-control", *folders],
            *[f"-D_GLIBCXX_USE_CXX11_ABI={new_strings}", "-ffunction-sections"],
            *["-Wl,--gc-sections", HERE / "layout_probe.cpp", "-o", "probe"],
        )
        found = [int(word) for word in self.execute("./probe").stdout.split()]
        if new_strings == "0":
            found[:3] = [offset + OLD_STRING_SAVES_BYTES for offset in found[:3]]

        table = (SOURCE / "src/source/torch/layouts.def").read_text(encoding="utf-8")
        rows = [[*map(int, row.split(","))] for row in re.findall(r"LAYOUT\((.*)\)", table)]
        major, minor = self.release()
        listed = [row[2:] for row in rows if major == 2 and row[0] <= minor <= row[1]]
        self.assertEqual(listed, [found], f"layouts.def, for PyTorch {major}.{minor}")


if __name__ == "__main__":
    main()
