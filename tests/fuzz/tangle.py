"""A small graph of named values, broadcasts and short reductions, for the planner to share.

A line of single operators seldom has a value that is used twice inside a reduction, or one that
can be taken out of it.
"""

from dataclasses import dataclass

from draft import Draft, Int, Shape, suits

# Below this every value is exact in float, and leaves the next operators room.
MOST_MAGNITUDE = 20_000


@dataclass
class Knot:
    heddle: str
    oracle: str
    shape: Shape
    magnitude: int = 9


def combined(d: Draft, a: Knot, b: Knot) -> Knot:
    sign = d.pick("+-**" if a.magnitude * b.magnitude < MOST_MAGNITUDE // 20 else "+-")
    return Knot(
        f"{a.heddle} {sign} {b.heddle}",
        f"{a.oracle} {sign} {b.oracle}",
        a.shape | b.shape,
        a.magnitude * b.magnitude if sign == "*" else a.magnitude + b.magnitude,
    )


def along(name: str, axis: str, a: Knot) -> Knot:
    return Knot(
        f'hd::{name}<"{axis}">({a.heddle})',
        f'oracle::{name}({a.oracle}, "{axis}")',
        {other: extent for other, extent in a.shape.items() if other != axis or name == "flip"},
        a.magnitude * (a.shape[axis].value or 1) if name == "sum" else a.magnitude,
    )


def tangle(d: Draft) -> None:
    """Takes a value that is still an operand, so whole and at most 9."""
    d.arithmetic()
    d.reals()
    outer = d.new_axis()
    short = {axis: Int.of(d.chance.randint(2, 3)) for axis in (outer, d.new_axis(outer))}
    knots = [Knot(d.e, "v", d.shape)]
    for axes in ("", *short, "".join(short)):
        shape = d.part_of_shape(0.3) | {axis: short[axis] for axis in axes}
        x = d.operand(shape, "float", varies=len(axes) == 2)  # the others may go unused
        knots.append(Knot(str(x), x.values, x.shape))
    oracle = []

    def keep(knot: Knot) -> Knot:
        name = f"k{len(knots)}"
        oracle.append(f"const array {name} = {knot.oracle};")
        code = f'hd::let<"{name}">({knot.heddle})' if d.sometimes(0.7) else knot.heddle
        d.lines.append(f"[[maybe_unused]] const auto {name} = {code};")
        knots.append(Knot(name, name, knot.shape, knot.magnitude))
        return knots[-1]

    def lacking_an_axis() -> Knot:
        axis = d.pick(list(short))
        few = [knot for knot in knots if axis not in knot.shape]
        return keep(combined(d, d.chance.choice(few), d.chance.choice(few)))

    last = keep(combined(d, knots[0], knots[-1]))
    for _ in range(d.chance.randint(5, 9)):
        own = [axis for axis in short if axis in last.shape]
        if own and d.sometimes(0.2):
            name = d.pick(["sum", "sum", "amax", "amin", "flip"])
            last = keep(along(name, d.pick(own), last))
        elif d.sometimes(0.4):
            last = keep(combined(d, last, lacking_an_axis()))
        else:
            last = keep(combined(d, last, d.chance.choice(knots[-5:])))
    for axis in short:
        if axis in last.shape:
            last = keep(along("sum", axis, last))
    suits(last.magnitude <= MOST_MAGNITUDE)
    d.bends()
    d.step(last.heddle, f"[&] {{ {' '.join(oracle)} return {last.oracle}; }}()")
