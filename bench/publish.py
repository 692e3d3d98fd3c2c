"""Brings the docs' tables and plots up to date with docs/bench.json, from `scripts/bench --json`.

It rewrites the table after each of these comments:

    <!-- families -->          each family's means
    <!-- rows: FAMILY -->      all its rows
    <!-- rows: NAME NAME -->   a few rows, in brief
"""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[0] = str(ROOT)

from bench.plot import plot  # noqa: E402
from bench.report import (  # noqa: E402
    Result,
    best_peer,
    families_of,
    figure,
    lacks_peer,
    misses,
    over_floor,
    over_peer,
)
from bench.sweep_plot import sweep_plot  # noqa: E402

RUN = "docs/bench.json"
PLOTS = {"docs/speed.svg": plot, "docs/sweep.svg": sweep_plot}
PAGES = ("README.md", "docs/performance.md")


def target(row: Result, unit: float = 1) -> str:
    return figure(row["target_us"] / unit) + " missed" * misses(row) if row["target_us"] else ""


def peer(name: str) -> Callable[[Result], str]:
    return lambda row: figure(row["peers"].get(name))


COLUMNS: dict[str, Callable[[Result], str]] = {
    "heddle": lambda row: figure(row["us"]) if "us" in row else "cannot run",
    "Floor": lambda row: figure(row["floor_us"]),
    "Over floor": lambda row: figure(over_floor(row), 2),
    "Target": target,
    "Eager": peer("eager"),
    "Deterministic": peer("deterministic"),
    "Compiled": peer("compile"),
    "CV-CUDA": peer("CV-CUDA"),
    "Over peer": lambda row: "≥ " * lacks_peer(row) + figure(over_peer(row), 2),
    "Measured apart": lambda row: ", ".join(f"{k} {figure(v)}" for k, v in row["apart"].items()),
    "Launches": lambda row: str(row["launches"]),
    "Workspace, MB": lambda row: figure(row["workspace_bytes"] / 1e6),
    "nvcc, s": lambda row: figure(row["compile_seconds"]),
}
BRIEF = {name: COLUMNS[name] for name in ("heddle", "Floor")} | {
    "Best peer": lambda row: "≤ " * lacks_peer(row) + figure(best_peer(row))
}


def host_unit(row: Result) -> float:
    return 1e6 if row["us"] > 1e5 else 1


HOST: dict[str, Callable[[Result], str]] = {
    "heddle": lambda row: figure(row["us"] / host_unit(row)),
    "Floor": lambda row: figure(row["floor_us"] / host_unit(row)),
    "Target": lambda row: target(row, host_unit(row)),
    "Unit": lambda row: "us" if host_unit(row) == 1 else "s",
}


def read(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8") if (ROOT / name).exists() else ""


def table(words: list[str], numbers: list[str], lines: Iterable[list[str]]) -> str:
    rule = "|" + "---|" * len(words) + "--:|" * len(numbers)
    head, *body = (f"| {' | '.join(cells)} |" for cells in [words + numbers, *lines])
    return "\n".join([head, rule, *body])


def families_table(run: Result) -> str:
    lines = (
        [
            name,
            str(family["rows"]),
            figure(family["over_floor"], 2),
            "≥ " * family["lacks_peer"] + figure(family["over_peer"], 2),
            "≥ " * family["lacks_peer"] + str(family["losses"]),
        ]
        for name, family in run["families"].items()
        if family["over_peer"]
    )
    return table(["Family"], ["Rows", "Over floor", "Over best peer", "Rows that lose"], lines)


def rows_table(run: Result, words: list[str]) -> str:
    """Columns that would be empty are left out."""
    if unknown := set(words) - {*run["rows"], *run["families"]}:
        sys.exit(f"publish: {RUN} has no row or family {', '.join(sorted(unknown))}")
    if words[0] in run["families"]:
        rows = {name: row for name, row in run["rows"].items() if row["family"] == words[0]}
        columns = HOST if words[0] == "host" else COLUMNS
    else:
        rows, columns = {name: run["rows"][name] for name in words}, BRIEF
    shown = {name: cell for name, cell in columns.items() if any(map(cell, rows.values()))}
    lines = ([k, row["title"], *(cell(row) for cell in shown.values())] for k, row in rows.items())
    return table(["Row", "Job"], list(shown), lines)


def refreshed(page: str, run: Result) -> str:
    def fresh(found: re.Match[str]) -> str:
        made = rows_table(run, found[2].split()) if found[2] else families_table(run)
        return f"{found[1]}\n{made}"

    text, tables = re.subn(r"(<!-- (?:families|rows: (.+)) -->)(\n\|.*)*", fresh, read(page))
    if tables == 0:
        sys.exit(f"publish: {page} has no comment that asks for a table")
    return text


def against_all_peers(run: Result) -> Result:
    """A time that was measured apart counts too, so that no ratio flatters heddle."""
    rows = {
        name: row
        | {"peers": row["peers"] | {f"{k}, apart": us for k, us in row.get("apart", {}).items()}}
        for name, row in run["rows"].items()
    }
    return run | {"rows": rows, "families": families_of(rows)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if stale")
    only_check = parser.parse_args().check

    if not read(RUN):
        sys.exit(f"publish: first run scripts/bench --json {RUN}")
    run = json.loads(read(RUN))
    if wrong := [name for name, row in run["rows"].items() if "failure" in row]:
        sys.exit(f"publish: in {RUN} these rows failed: {', '.join(wrong)}")
    run = against_all_peers(run)
    fresh = {page: refreshed(page, run) for page in PAGES}
    fresh |= {name: draw(run["gpu"], run["rows"]) for name, draw in PLOTS.items()}
    stale = [name for name in fresh if fresh[name] != read(name)]
    if only_check and stale:
        sys.exit(f"publish: stale against {RUN}: {', '.join(stale)}; run python3 bench/publish.py")
    for name in stale:
        (ROOT / name).write_text(fresh[name], encoding="utf-8")
        print(f"publish: wrote {name}")


if __name__ == "__main__":
    main()
