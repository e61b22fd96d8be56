"""Runs every test that needs PyTorch against several releases: `make check-pytorch`.

Usage: check_pytorch_releases.py BUILD FOLDER [PYTHON...]

With no PYTHON, it installs these into FOLDER, which takes about 12 GB the first time:
  oldest  PyPI's CUDA wheel of the oldest PyTorch that scopetab supports, on Python 3.10
  newest  PyPI's CUDA wheel of the newest PyTorch, on the newest Python that is installed
  cpu     the CPU build that CI uses
CUDA wheels also run on a machine with no GPU.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
OTHERS = ["setuptools", "pandas", "ipykernel", "nbclient"]
WHEELS = {
    "oldest": (["3.10"], ["torch==2.0.1", "numpy<2", "setuptools<70"]),
    "newest": (["3.14", "3.13", "3.12", "3.11"], ["--upgrade", "torch", "numpy"]),
}


def succeeds(*command: str | Path, env: dict[str, str] | None = None, quiet: bool = False) -> bool:
    environment = {**os.environ, **(env or {})}
    return not subprocess.run(
        command, env=environment, capture_output=quiet, check=False
    ).returncode


def find_python(versions: list[str]) -> Path:
    """On PATH, or among pyenv's."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for version in versions:
        on_path = shutil.which(f"python{version}")
        installed = sorted(pyenv.glob(f"versions/{version}.*/bin/python"))
        for python in ([Path(on_path)] if on_path else []) + installed:
            if succeeds(python, "-c", "import venv", quiet=True):
                return python
    sys.exit(f"Python {' or '.join(versions)} is needed, on PATH or through pyenv")


def install(folder: Path) -> list[Path]:
    pythons = []
    for name, (versions, packages) in WHEELS.items():
        python = folder / name / "bin/python"
        if not succeeds(find_python(versions), "-m", "venv", folder / name) or not succeeds(
            python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *packages, *OTHERS
        ):
            sys.exit(f"cannot install the {name} PyTorch in {folder / name}")
        pythons.append(python)
    if not succeeds(SOURCE / "scripts/install-torch", folder / "cpu"):
        sys.exit(f"cannot install the CPU build of PyTorch in {folder / 'cpu'}")
    return [*pythons, folder / "cpu/bin/python"]


def check(build: Path, python: Path) -> bool:
    """The tests of operators and of the Python package, then the reading of PyTorch's traces."""
    environment = {
        "SCOPETAB_TEST_BUILD": str(build),
        "SCOPETAB_TEST_PYTHON": str(python),
        "PYTHONPATH": str(SOURCE / "tests/support"),
    }
    versions = "import sys, torch; print('PyTorch', torch.__version__, 'on Python', sys.version)"
    if not succeeds(python, "-c", versions):
        return False
    tests = ["ctest", "--test-dir", str(build), "-L", "torch", "--output-on-failure"]
    passed = succeeds(*tests, "--no-tests=error", env=environment)
    # `--compat pytorch` copies the table of 2.13, whose fields an old release does not have.
    if succeeds(python, "-c", "import torch; exit(torch.__version__ < '2.13')"):
        traces = SOURCE / "tests/import/check_pytorch.py"
        passed = succeeds(python, "-B", traces, env=environment) and passed
    return passed


def main() -> None:
    build, folder = (Path(word).resolve() for word in sys.argv[1:3])
    given = [Path(shutil.which(word) or word).absolute() for word in sys.argv[3:]]
    failed = [str(python) for python in given or install(folder) if not check(build, python)]
    if failed:
        sys.exit(f"failed with {', '.join(failed)}")


if __name__ == "__main__":
    main()
