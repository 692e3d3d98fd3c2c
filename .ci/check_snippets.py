"""Checks that each block of C++ in the README and docs/ is a region of a test or an example.

The line before a block is `<!-- FILE: NAME -->`. In FILE the region lies between the lines
`// [NAME]` and `// [/NAME]`. It may be in several pieces, which the block parts by an empty line.
"""

import difflib
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# A block in any other language, or in none, counts as C++.
OTHER_LANGUAGES = {"cmake", "console", "json", "meson", "python", "sh", "text"}

BLOCK = re.compile(
    r"^(?: *<!-- (?P<file>\S+): (?P<name>\w+) -->\n)?"
    r" *(?P<fence>```+|~~~+) *(?P<language>\S*).*\n(?P<code>(?:.*\n)*?) *(?P=fence)$",
    re.MULTILINE,
)
PIECE = re.compile(r"^ *// \[(\w+)\]\n((?:.*\n)*?) *// \[/\1\]$", re.MULTILINE)

Regions = dict[tuple[str, str], str]


def regions_in(sources: list[Path]) -> Regions:
    """The code of each region, by its file and its name."""
    pieces: dict[tuple[str, str], list[str]] = {}
    for source in sources:
        for name, code in PIECE.findall(source.read_text(encoding="utf-8")):
            key = (source.relative_to(ROOT).as_posix(), name)
            pieces.setdefault(key, []).append(textwrap.dedent(code))
    return {key: "\n".join(codes) for key, codes in pieces.items()}


def faults_in(pages: list[Path], regions: Regions) -> Iterator[str]:
    unused = set(regions)
    for page in pages:
        text = page.read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            if block["language"] in OTHER_LANGUAGES and not block["file"]:
                continue
            line = text.count("\n", 0, block.start()) + 1
            place, key = f"{page.relative_to(ROOT)}:{line}", (block["file"], block["name"])
            unused.discard(key)
            if not block["file"]:
                yield f"{place}: C++ needs <!-- FILE: NAME --> on the line before it"
            elif key not in regions:
                yield f"{place}: {block['file']} has no region {block['name']}"
            elif (code := textwrap.dedent(block["code"])) != regions[key]:
                changes = difflib.unified_diff(
                    code.splitlines(), regions[key].splitlines(), place, key[0], lineterm=""
                )
                yield "\n".join([f"{place}: the block differs from its region", *changes])
    for file, name in sorted(unused):
        yield f"{file}: no page shows the region {name}"


def main() -> None:
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    sources = [
        source
        for folder in ("examples", "tests")
        for source in ROOT.glob(f"{folder}/**/*")
        if source.suffix in (".cpp", ".hpp", ".cu", ".cuh")
    ]
    sys.exit("\n".join(faults_in(pages, regions_in(sources))) or None)


if __name__ == "__main__":
    main()
