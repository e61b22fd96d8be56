#!/usr/bin/env python3
"""Prints a digest of what a scopetab command writes for every view and format of some inputs.

A refactoring must leave the list as it was:

    scripts/output_digests.py old/scopetab >before; scripts/output_digests.py build/scopetab >after
    diff before after

The default inputs are the frozen profiles, the test traces and the conformance cases.
"""

import argparse
import hashlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
VIEWS = "ops tree kernels threads processes ranks callers callees steps gpu"
ROW_FORMATS = "table json csv markdown xml"
PROFILE_FORMATS = "folded chrome html"
OTHER_REQUESTS = (
    "--compat pytorch",
    "--compat pytorch --format json --group-by shape --columns memory",
    "--columns cuda,memory,stats --format json",
    "--recursion sum --percent-of wall --format json",
)


def default_inputs() -> list[Path]:
    return sorted(
        [
            *SOURCE.glob("tests/release/profiles/*.sctab"),
            *SOURCE.glob("tests/import/traces/*.json"),
            *SOURCE.parent.glob("shared/conformance/*/*/trace*"),
        ]
    )


def requests(first_name: str) -> Iterator[list[str]]:
    for view in VIEWS.split():
        name = ["--name", first_name] if view in ("callers", "callees") else []
        for form in ROW_FORMATS.split():
            yield ["--view", view, "--format", form, *name]
    for form in PROFILE_FORMATS.split():
        yield ["--format", form]
    for request in OTHER_REQUESTS:
        yield request.split()


def report(command: Path, path: Path, options: list[str]) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [command.resolve(), "report", path.name, *options],
        cwd=path.parent,
        capture_output=True,
        check=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", type=Path)
    parser.add_argument("inputs", type=Path, nargs="*")
    arguments = parser.parse_args()
    for path in arguments.inputs or default_inputs():
        stacks = report(arguments.command, path, ["--format", "folded"]).stdout
        first_name = stacks.split(b"\n")[0].rpartition(b" ")[0].split(b";")[0]
        for options in requests(first_name.decode(errors="replace") or "none"):
            result = report(arguments.command, path, options)
            digest = hashlib.sha256(result.stdout + result.stderr).hexdigest()[:16]
            print(digest, result.returncode, f"{path.parent.name}/{path.name}", *options)


if __name__ == "__main__":
    main()
