"""Brings the docs' figures and plot up to date with docs/bench.json, from `scripts/bench --json`.

In each table whose first column is "Row", it rewrites the columns that it knows by their headings.
"""

import argparse
import json
import math
import re
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RUN, PLOT = "docs/bench.json", "docs/speed.svg"
PAGES = ("README.md", "docs/performance.md")

# Some of each kind of job, with those where PyTorch is level or ahead.
PLOTTED = {
    "D1": "gather, crop, resize, 5x5, relu",
    "E1": "its three gradients",
    "D2": "letterbox and normalise",
    "D4": "SSIM",
    "D5": "Harris corners",
    "F1": "unsharp mask",
    "B1-7": "7x7 filter",
    "B4": "depthwise 7x7, f16",
    "B7": "filter gradient, 5x5",
    "A13": "cubic resize with antialias",
    "A10": "linear resize, f16",
    "A5": "col2im",
    "A3": "gather",
    "A12": "NCHW to NHWC, f16",
    "C5": "dense 3x3, f16",
    "C7": "dense 7x7 on RGB, f16",
    "C1-dw": "filter gradient, dense 11x11",
    "R18": "ResNet-18, f16",
}

# These columns hold the time of the row with this suffix, over that of the row itself.
VARIANTS = {"Ten times the data": "-x10", "1919": "-1919", "1921": "-1921", "Misaligned": "-off"}

# The plot has no background, so these are mid-tones that show on white and on black.
GREY, BLUE, ORANGE = "#757d87", "#2f7fe0", "#cc6a14"
WIDTH, TOP, LINE = 830, 62, 21
AXIS_LEFT, AXIS_RIGHT = 280, 640


@dataclass(frozen=True)
class Row:
    us: float
    floor_us: float
    launches: int
    peers: dict[str, float]

    @property
    def best_peer(self) -> float | None:
        return min(self.peers.values(), default=None)


class Rows(dict[str, Row]):
    def __missing__(self, name: str) -> Row:
        sys.exit(f"publish: {RUN} has no row {name}")


def read(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8") if (ROOT / name).exists() else ""


def time_text(us: float | None) -> str:
    return "" if us is None else f"{us:.{0 if us >= 10 else 1}f}"


def measured_cells(name: str, rows: Rows) -> dict[str, str]:
    """By the headings of their columns."""
    row = rows[name]
    return {
        heading: f"{rows[name + suffix].us / row.us:.2f}"
        for heading, suffix in VARIANTS.items()
        if name + suffix in rows
    } | {
        "heddle, seconds": f"{row.us / 1e6:.1f}",
        "Floor, seconds": f"{row.floor_us / 1e6:.1f}",
        "heddle": time_text(row.us),
        "Launches": str(row.launches),
        "Floor": time_text(row.floor_us),
        "Over floor": f"{row.us / row.floor_us:.2f}",
        "PyTorch eager": time_text(row.peers.get("eager")),
        "`torch.compile`": time_text(row.peers.get("compile")),
        "PyTorch": time_text(row.best_peer),
        "Peer": time_text(row.best_peer),
        "Over peer": f"{row.us / row.best_peer:.2f}" if row.best_peer else "",
    }


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]


def refreshed(page: str, rows: Rows) -> str:
    def table(found: re.Match[str]) -> str:
        head, rule, *body = found[0].splitlines()
        lines = [head, rule]
        for cells in map(cells_of, body):
            measured = measured_cells(cells[0], rows)
            pairs = zip(cells_of(head), cells, strict=True)
            lines.append(f"| {' | '.join(measured.get(heading, old) for heading, old in pairs)} |")
        return "\n".join(lines)

    fresh, tables = re.subn(r"^\| Row \|.*(\n\|.*)+", table, read(page), flags=re.MULTILINE)
    if tables == 0:
        sys.exit(f"publish: {page} has no table whose first column is Row")
    return fresh


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = GREY) -> str:
    place = f'x="{x:.1f}" y="{y + 4.5}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def stroke(x: float, y: float, course: str, width: float, opacity: float) -> str:
    style = f'stroke="{GREY}" stroke-width="{width}" opacity="{opacity}"'
    return f'<path d="M{x:.1f} {y}{course}" {style}/>'


def dot(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="4.5" fill="{BLUE}"/>'


def diamond(x: float, y: float) -> str:
    style = f'fill="none" stroke="{ORANGE}" stroke-width="2"'
    return f'<path d="M{x:.1f} {y - 7}l7 7l-7 7l-7 -7z" {style}/>'


def plotted_times(name: str, row: Row) -> tuple[float, float, float]:
    if row.best_peer is None:
        sys.exit(f"publish: {RUN} has no peer for row {name}")
    return row.floor_us, row.us, row.best_peer


def plot(gpu: str, rows: Rows) -> str:
    """A line for each job, with its times as multiples of its floor on a logarithmic axis."""
    times = {name: plotted_times(name, rows[name]) for name in PLOTTED}
    octaves = [math.log2(us / three[0]) for three in times.values() for us in three]
    low, high = min(octaves) - 0.2, max(octaves) + 0.2
    bottom = TOP + LINE * len(times)

    def x_of(multiple: float) -> float:
        return AXIS_LEFT + (AXIS_RIGHT - AXIS_LEFT) * (math.log2(multiple) - low) / (high - low)

    def columns(y: float, *words: str) -> list[str]:
        places = zip((WIDTH - 135, WIDTH - 75, WIDTH - 8), (GREY, BLUE, ORANGE), words, strict=True)
        return [text(x, y, word, "end", colour) for x, colour, word in places]

    parts = [text(8, 14, gpu), text(WIDTH - 8, 14, "microseconds", "end")]
    parts += [dot(AXIS_LEFT + 10, 14), text(AXIS_LEFT + 22, 14, "heddle", colour=BLUE)]
    parts += [diamond(AXIS_LEFT + 95, 14)]
    parts += [text(AXIS_LEFT + 109, 14, "PyTorch at its fastest", colour=ORANGE)]
    parts += columns(TOP - LINE, "floor", "heddle", "PyTorch")
    for octave in range(math.ceil(low), math.floor(high) + 1):
        x, is_floor = x_of(2.0**octave), octave == 0
        parts.append(stroke(x, TOP - 11, f"V{bottom - 10}", 1 + is_floor, 1 if is_floor else 0.25))
        parts.append(text(x, TOP - LINE, "floor" if is_floor else f"{2.0**octave:g}x", "middle"))
    for place, (name, (floor, own, peer)) in enumerate(times.items()):
        y, own_x, peer_x = TOP + LINE * place, x_of(own / floor), x_of(peer / floor)
        parts += [text(8, y, name), text(60, y, PLOTTED[name])]
        parts += [stroke(own_x, y, f"H{peer_x:.1f}", 2, 0.4), diamond(peer_x, y), dot(own_x, y)]
        parts += columns(y, *map(time_text, times[name]))
    caption = "time as a multiple of the floor; less is better"
    parts.append(text((AXIS_LEFT + AXIS_RIGHT) / 2, bottom + 4, caption, "middle"))

    size = f'width="{WIDTH}" height="{bottom + 18}" viewBox="0 0 {WIDTH} {bottom + 18}"'
    font = 'font-family="Helvetica, Arial, sans-serif" font-size="13"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *parts, "</svg>\n"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if stale")
    only_check = parser.parse_args().check

    if not read(RUN):
        sys.exit(f"publish: first run scripts/bench --json {RUN}")
    run = json.loads(read(RUN))
    rows = Rows()
    for name, row in run["rows"].items():
        rows[name] = Row(row["us"], row["floor_us"], row["launches"], row["peers"])
    fresh = {page: refreshed(page, rows) for page in PAGES} | {PLOT: plot(run["gpu"], rows)}
    stale = [name for name in fresh if fresh[name] != read(name)]
    if only_check and stale:
        sys.exit(f"publish: stale against {RUN}: {', '.join(stale)}; run python3 bench/publish.py")
    for name in stale:
        (ROOT / name).write_text(fresh[name], encoding="utf-8")
        print(f"publish: wrote {name}")


if __name__ == "__main__":
    main()
