"""Checks that each link within the manual leads to a file, and to a heading if it names one."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

CODE = re.compile(r"^```.*?^```$|`[^`\n]*`", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)


def anchors_of(page: Path) -> set[str]:
    """The names that GitHub gives the page's headings."""
    headings = HEADING.findall(page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults_in(page: Path) -> Iterator[str]:
    place = page.relative_to(ROOT)
    for file, anchor in LINK.findall(CODE.sub("", page.read_text(encoding="utf-8"))):
        target = page.parent / file if file else page
        if not target.exists():
            yield f"{place}: there is no {file}"
        elif anchor and anchor not in anchors_of(target):
            yield f"{place}: {target.name} has no heading #{anchor}"


def main() -> None:
    pages = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
    sys.exit("\n".join(fault for page in pages for fault in faults_in(page)) or None)


if __name__ == "__main__":
    main()
