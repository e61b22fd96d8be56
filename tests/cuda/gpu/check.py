"""`make check-gpu`: builds the CUDA programs here, and runs each test_*.py on a real GPU."""

import shutil
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "support"))

from harness import BUILD, PROGRAMS, SCOPETAB, SOURCE  # noqa: E402


def build_programs():
    """A program that calls nothing of scopetab's ends up not linked with it."""
    if not shutil.which("nvcc"):
        sys.exit("check-gpu: nvcc is not on PATH")
    PROGRAMS.mkdir(exist_ok=True)
    linking = [f"-L{BUILD}", "-Xlinker", f"--as-needed,-rpath={BUILD}", "-lscopetab"]
    for source in sorted([*HERE.glob("*.cu"), *SOURCE.glob("examples/cuda/*.cu")]):
        command = ["nvcc", "-O2", f"-I{SOURCE}/include", source, "-o", PROGRAMS / source.stem]
        subprocess.run([*command, *linking], check=True)


def main():
    if sys.argv[1:] == ["--build-only"]:
        build_programs()
        return 0
    found = subprocess.run([SCOPETAB, "doctor"], capture_output=True, text=True, check=True).stdout
    print(found, flush=True)
    if "\ndevice 0 " not in found:
        print("check-gpu: scopetab finds no GPU here, so nothing was checked.")
        return 0
    build_programs()
    tests = unittest.defaultTestLoader.discover(str(HERE))
    return 0 if unittest.TextTestRunner(verbosity=2).run(tests).wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
