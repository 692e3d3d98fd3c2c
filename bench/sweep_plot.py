"""The plot of the family `sweep`: a panel for each operator, with its time against its size."""

import math
from itertools import pairwise

from bench.plot import BLUE, ORANGE, picture, stroke, text
from bench.report import Result, figure

COLOURS = {"constant": BLUE, "run-time": ORANGE}
PANEL, LEFT, TOP, BOTTOM = 270, 46, 56, 250
Curves = dict[str, dict[str, dict[int, float]]]


def curves_of(rows: dict[str, Result]) -> Curves:
    """Times by operator, form and side."""
    curves: Curves = {}
    for name, row in rows.items():
        if row["family"] == "sweep":
            operator, form, side = name.split(".")
            curves.setdefault(operator, {}).setdefault(form, {})[int(side)] = row["us"]
    return curves


def largest_step(times: dict[int, float]) -> float:
    return max(max(a / b, b / a) for a, b in pairwise(times.values()))


def sweep_plot(gpu: str, rows: dict[str, Result]) -> str:
    curves = curves_of(rows)
    most = max(us for forms in curves.values() for times in forms.values() for us in times.values())
    ceiling = 200 * math.ceil(most / 200)

    def y_of(us: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * us / ceiling, 1)

    parts = [text(8, 14, f"{gpu}: microseconds for 8x3x1080x1920 floats, by the window's side")]
    parts += [text(LEFT - 6, y_of(us), str(us), "end") for us in range(0, ceiling + 1, 200)]
    for place, (operator, forms) in enumerate(curves.items()):
        left, width = LEFT + PANEL * place, PANEL - 30
        xs = {side: left + width * math.log(side / 3) / math.log(101 / 3) for side in range(3, 102)}
        parts.append(text(left, TOP - 16, operator))
        parts += [stroke(left, y_of(us), f"h{width}", 1, 0.25) for us in range(0, ceiling + 1, 200)]
        parts += [text(xs[side], BOTTOM + 14, str(side), "middle") for side in (3, 7, 15, 31, 101)]
        for line, (form, times) in enumerate(forms.items()):
            points = " ".join(f"{xs[side]:.1f},{y_of(us)}" for side, us in times.items())
            style = f'fill="none" stroke="{COLOURS[form]}" stroke-width="2"'
            parts.append(f'<polyline points="{points}" {style}/>')
            words = f"{form}: largest step {figure(largest_step(times), 2)}"
            parts.append(text(left, BOTTOM + 36 + 18 * line, words, colour=COLOURS[form]))
    return picture(LEFT + PANEL * len(curves), BOTTOM + 70, parts)
