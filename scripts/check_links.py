"""Checks that each relative link in the README and the docs leads to a file, and to its heading."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`\n]*`")
HEADING = re.compile(r"^#+ +(.*)$", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)\)")


def prose_of(page: Path) -> str:
    """The page with blank lines in place of its fenced blocks."""
    return BLOCK.sub(lambda block: "\n" * block[0].count("\n"), page.read_text(encoding="utf-8"))


def anchors_of(page: Path) -> set[str]:
    """The anchors that GitHub gives the headings. One that repeats gains -1, -2 and so on."""
    seen: Counter[str] = Counter()
    anchors = set()
    for heading in HEADING.findall(prose_of(page)):
        anchor = re.sub(r"[^\w -]", "", LINK.sub("", heading).lower()).replace(" ", "-")
        anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return anchors


def links_of(page: Path) -> Iterator[tuple[int, str]]:
    """Each relative link, with its line."""
    for number, line in enumerate(prose_of(page).splitlines(), 1):
        for link in LINK.findall(CODE.sub("", line)):
            if not re.match(r"[a-z]+:", link):
                yield number, link


def fault_of(page: Path, link: str) -> str | None:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return "no such file"
    if anchor and target.suffix == ".md" and anchor not in anchors_of(target):
        return "no such heading"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="default: every page")
    pages = parser.parse_args().pages
    checked = broken = 0
    for page in pages or sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")]):
        for number, link in links_of(page):
            checked += 1
            if fault := fault_of(page, link):
                broken += 1
                print(f"{page}:{number}: {link}: {fault}")
    print(f"links: {checked} checked, {broken} broken")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
