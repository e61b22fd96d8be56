"""Runs the examples in the README and the docs.

A page's fenced blocks become one shell script, which runs in a scratch folder that has links to
the checkout's build/, include/, examples/ and tests/, with build/ on PATH. A block marked `sh`
runs as it stands. A block marked `c` or `cpp` is a whole program: it is saved as example.c or
example.cpp, compiled and run, and one marked `python` is saved as example.py and run. Blocks with
any other mark are only text.

A page that holds the comment <!-- needs PyTorch --> has the interpreter that SCOPETAB_TEST_PYTHON
names first on PATH, and is skipped without it.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
COMPILERS = {"c": "cc -std=gnu11", "cpp": "c++ -std=c++17"}
FLAGS = '-Wall -Wextra -Werror -pthread -Iinclude -Lbuild -lscopetab -lm -Wl,-rpath,"$PWD/build"'
TIMEOUT_S = 300
NEEDS_TORCH = "<!-- needs PyTorch -->"

# Any command that fails ends the script, in a pipeline too, unless `head` closed its pipe (141).
PROLOGUE = """set -o pipefail
judge() { case $1 in 0 | 141) ;; *) echo "exit status $1: $2" && exit 1 ;; esac; }
trap 'judge $? "$BASH_COMMAND"' ERR
"""
# The trap overlooks the left side of `a && b`.
EPILOGUE = 'judge $? "the last command"\n'


def commands_of(mark: str, body: str) -> str:
    if mark == "sh":
        return body
    name = "example.py" if mark == "python" else f"example.{mark}"
    save = f"printf %s {shlex.quote(body)} > {name}"
    if mark == "python":
        return f"{save}\npython3 -B {name}\n"
    return f"{save}\n{COMPILERS[mark]} {name} -o .example {FLAGS}\n./.example\n"


def examples_of(page: Path) -> list[str]:
    text = page.read_text(encoding="utf-8")
    examples = []
    for block in BLOCK.finditer(text):
        if block[1] in ("sh", "python", *COMPILERS):
            line = text.count("\n", 0, block.start()) + 1
            heading = f"echo {shlex.quote(f'--- {page.name}:{line}')}\n"
            examples.append(heading + commands_of(block[1], textwrap.dedent(block[2])) + EPILOGUE)
    return examples


def failure_of(examples: list[str], build: Path, path: str) -> str | None:
    """The output of the example that failed, or None."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "build").symlink_to(build)
        for folder in ("include", "examples", "tests"):
            Path(scratch, folder).symlink_to(SOURCE / folder)
        result = subprocess.run(
            ["timeout", "-v", str(TIMEOUT_S), "bash", "-c", PROLOGUE + "".join(examples)],
            cwd=scratch,
            env={**os.environ, "PATH": f"{build}:{path}", "PYTHONPATH": str(build / "python")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    if result.returncode == 0:
        return None
    headings = re.finditer(r"^--- \S+\.md:\d+$", result.stdout, re.MULTILINE)
    return result.stdout[max((heading.start() for heading in headings), default=0) :]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SOURCE / "build", help="the build folder")
    parser.add_argument("pages", nargs="*", type=Path, help="default: every page")
    arguments = parser.parse_args()
    passed = failed = skipped = 0
    for page in arguments.pages or sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")]):
        examples = examples_of(page)
        if not examples:
            continue
        path = os.environ["PATH"]
        if NEEDS_TORCH in page.read_text(encoding="utf-8"):
            if not (python := os.environ.get("SCOPETAB_TEST_PYTHON")):
                print(f"skipped: {page.name}, since SCOPETAB_TEST_PYTHON is not set")
                skipped += 1
                continue
            path = f"{Path(python).parent}:{path}"
        failure = failure_of(examples, arguments.build.resolve(), path)
        print(f"{'ok' if failure is None else 'FAILED'}: {page.name}, {len(examples)} examples")
        if failure is None:
            passed += 1
        else:
            failed += 1
            print(failure)
        sys.stdout.flush()
    print(f"pages: {passed} passed, {failed} failed, {skipped} skipped")
    return 0 if (passed or skipped) and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
