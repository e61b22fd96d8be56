#!/usr/bin/env python3
"""Checks the shape of src/: includes point one way, and no folder is a heap.

docs/architecture.md draws the layers. Within a layer, folders may not include each other in a
circle.
"""

import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# Each layer, and the layers directly below it. It may include those and whatever is below them.
LAYERS: dict[str, list[str]] = {
    "base": [],
    "record": ["base"],
    "source": ["record"],
    "model": ["base"],
    "collect": ["record", "model"],
    "analyse": ["model"],
    "import": ["model"],
    "view": ["analyse"],
    "write": ["view"],
    "request": ["import", "write"],
    "session": ["source", "collect", "write"],
    "cli": ["session", "request"],
    "python": ["request"],
}
# These layers' folders form a pipeline of their own.
WITHOUT_CIRCLES = ("import",)
SOURCES_MAX = 20


def reachable(layer: str) -> set[str]:
    return {layer}.union(*(reachable(below) for below in LAYERS[layer]))


def faults(root: Path) -> list[str]:
    found = []
    folder_includes: dict[str, set[str]] = defaultdict(set)
    for path in sorted([*root.rglob("*.c"), *root.rglob("*.h")]):
        name = path.relative_to(root)
        layer = name.parts[0]
        if layer not in LAYERS:
            found.append(f"{name}: {layer}/ is no layer; add it to LAYERS")
            continue
        for included in re.findall(r'(?m)^#\s*include "(\w+/[^"]*)"', path.read_text()):
            other = Path(included)
            if other.parts[0] not in reachable(layer):
                found.append(f"{name}: {layer}/ may not include {included}")
            elif layer in WITHOUT_CIRCLES and other.parent != name.parent:
                folder_includes[str(name.parent)].add(str(other.parent))
    try:
        TopologicalSorter(folder_includes).prepare()
    except CycleError as error:
        found.append(f"these folders include each other: {', '.join(error.args[1])}")
    for folder in sorted({path.parent for path in root.rglob("*.c")}):
        if (count := len(list(folder.glob("*.c")))) > SOURCES_MAX:
            found.append(f"{folder.relative_to(root)}/ has {count} sources; split it")
    return found


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "src"
    found = faults(root)
    print("\n".join(found) or "includes point one way")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
