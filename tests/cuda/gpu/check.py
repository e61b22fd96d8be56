"""`make check-gpu`: builds the CUDA programs here, and runs each test_*.py on a real GPU."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "support"))

from harness import BUILD, PROGRAMS, SCOPETAB, SOURCE  # noqa: E402
from on_gpu import KEPT  # noqa: E402


def build_programs(*flags):
    """A program that calls nothing of scopetab's ends up not linked with it."""
    cache = (BUILD / "CMakeCache.txt").read_text(encoding="utf-8")
    nvcc = re.search(r"^SCOPETAB_NVCC:FILEPATH=(/.*)", cache, re.MULTILINE)
    if not nvcc:
        sys.exit("check-gpu: the build found no nvcc; set CUDA_HOME to the toolkit")
    PROGRAMS.mkdir(exist_ok=True)
    linking = [f"-L{BUILD}", "-Xlinker", f"--as-needed,-rpath={BUILD}", "-lscopetab"]
    for source in sorted([*HERE.glob("*.cu"), *SOURCE.glob("examples/cuda/*.cu")]):
        command = [nvcc[1], "-O2", f"-I{SOURCE}/include", source, "-o", PROGRAMS / source.stem]
        subprocess.run([*command, *flags, *linking], check=True)


def main():
    if sys.argv[1:] == ["--build-only"]:
        build_programs()
        return 0
    found = subprocess.run([SCOPETAB, "doctor"], capture_output=True, text=True, check=True).stdout
    print(found, flush=True)
    if re.search(r"^driver +ok.*\ntoolkit +missing", found, re.MULTILINE):
        sys.exit("check-gpu: this build has no CUDA toolkit; set CUDA_HOME to one")
    if "\ndevice 0 " not in found:
        print("check-gpu: scopetab finds no GPU here, so nothing was checked.")
        return 0
    # Without machine code the driver would compile, which it cannot for a newer toolkit's output.
    build_programs("-arch=native")
    command = ["check-gpu", "discover", "-v", "-s", str(HERE), *sys.argv[1:]]
    passed = unittest.main(module=None, argv=command, exit=False).result.wasSuccessful()
    print(f"check-gpu: each check's profile is in {KEPT}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
