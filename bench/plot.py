"""The README's plot of a few rows."""

import math
from html import escape

from bench.report import Result, figure

# Some of each family, with those where a peer is ahead.
PLOTTED = {
    "D2": "letterbox and normalise",
    "A13": "cubic resize with antialias",
    "gauss5-u8": "5x5 Gaussian, RGB frames",
    "bgr-rgb-u8": "BGR to RGB",
    "warp-u8": "affine warp, RGB frames",
    "D1": "gather, crop, resize, 5x5, relu",
    "D4": "SSIM",
    "B1-7": "7x7 filter",
    "dilate5-u8": "5x5 dilation",
    "box61": "61x61 mean",
    "bilateral7": "7x7 bilateral filter",
    "maxpool": "3x3 max pool",
    "layernorm-grad": "LayerNorm's gradients",
    "batchnorm-relu": "BatchNorm and relu",
    "roi-align": "RoIAlign",
    "histogram-u8": "histogram",
    "E2": "gradient of SSIM",
    "C5": "dense 3x3, f16",
    "linear": "linear layer, f16",
}

# The plot has no background, so these are mid-tones that show on white and on black.
GREY, BLUE, ORANGE = "#757d87", "#2f7fe0", "#cc6a14"
WIDTH, TOP, LINE = 830, 62, 21
AXIS_LEFT, AXIS_RIGHT = 300, 640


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


def picture(width: int, height: int, parts: list[str]) -> str:
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    font = 'font-family="Helvetica, Arial, sans-serif" font-size="13"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *parts, "</svg>\n"]
    )


def plot(gpu: str, rows: dict[str, Result]) -> str:
    """A line for each job, with its times as multiples of its floor on a logarithmic axis."""
    chosen = {name: rows[name] for name in PLOTTED}
    times = {k: (r["floor_us"], r["us"], min(r["peers"].values())) for k, r in chosen.items()}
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
    parts += [text(AXIS_LEFT + 109, 14, "the fastest peer", colour=ORANGE)]
    parts += columns(TOP - LINE, "floor", "heddle", "peer")
    for octave in range(math.ceil(low), math.floor(high) + 1):
        x, is_floor = x_of(2.0**octave), octave == 0
        parts.append(stroke(x, TOP - 11, f"V{bottom - 10}", 1 + is_floor, 1 if is_floor else 0.25))
        parts.append(text(x, TOP - LINE, "floor" if is_floor else f"{2.0**octave:g}x", "middle"))
    for place, (name, (floor, own, peer)) in enumerate(times.items()):
        y, own_x, peer_x = TOP + LINE * place, x_of(own / floor), x_of(peer / floor)
        parts += [text(8, y, name), text(104, y, PLOTTED[name])]
        parts += [stroke(own_x, y, f"H{peer_x:.1f}", 2, 0.4), diamond(peer_x, y), dot(own_x, y)]
        parts += columns(y, *map(figure, times[name]))
    caption = "time as a multiple of the floor; less is better"
    parts.append(text((AXIS_LEFT + AXIS_RIGHT) / 2, bottom + 4, caption, "middle"))
    return picture(WIDTH, bottom + 18, parts)
