"""`resize` and the samplers."""

from draft import Draft, Int, Operand, Shape, braced, option, suits

COORDINATES = ("half_pixel",) * 3 + (
    "align_corners",
    "asymmetric",
    "pytorch_half_pixel",
    "half_pixel_symmetric",
)
ROUNDINGS = {"ties_up": "ties_up", "ties_down": "ties_down", "round_down": "down", "round_up": "up"}


def resize(d: Draft) -> None:
    axes = "hw" if {"h", "w"} <= d.shape.keys() and d.sometimes(0.7) else d.some_axes(3)
    extents = [d.shape[axis] for axis in axes]
    if d.sometimes():
        above, below = [d.side(axis, d.number(1, 25)) for axis in axes], extents
        target = option("size", above)
    else:
        above, below = ([d.number(1, most) for _ in axes] for most in (4, 3))
        ratios = (f"hd::ratio({p.typed}, {q.typed})" for p, q in zip(above, below, strict=True))
        target = f"hd::scale({', '.join(ratios)})"
    for extent in extents:
        d.at_least(extent, 1)
    sizes = {a: n * p // q for a, n, p, q in zip(axes, extents, above, below, strict=True)}
    if below is extents:
        sizes = dict(zip(axes, above, strict=True))

    mapping, method = (
        d.pick(COORDINATES),
        d.pick(["nearest"] * 2 + ["linear"] * 2 + ["cubic", "lanczos", "area"]),
    )
    if method == "nearest":
        rule = d.pick(list(ROUNDINGS))
        function, extra = "rescale", f", hd::{rule}"
        how = f"oracle::coordinates::{mapping}, oracle::rounding::{ROUNDINGS[rule]}"
    else:
        flags = {
            f: method != "area" and d.sometimes(0.25) for f in ("antialias", "exclude_outside")
        }
        function, extra = "interpolate", "".join(f", hd::{f}" for f, on in flags.items() if on)
        switches = ", ".join(str(on).lower() for on in flags.values())
        how = f"oracle::kernel::{method}, oracle::coordinates::{mapping}, {switches}"
        d.reals()
    d.step(
        f'hd::resize<"{axes}">({d.e}, {target}, hd::{method}, hd::{mapping}{extra})',
        f'oracle::{function}(v, "{axes}", {braced(above)}, {braced(below)}, {{{how}}})',
        d.shape | sizes,
        rounds=method != "nearest",
    )


def sampled(d: Draft, call: str, rows: str, columns: str, shape: Shape, exact: bool) -> None:
    """`call` lacks its last arguments. Only `exact` coordinates may be rounded to the nearest."""
    method = d.pick(["linear", "linear", "cubic"] + ["nearest"] * exact)
    border, rule = d.border("hw")
    if method != "nearest":
        d.reals()
    d.step(
        f"{call}, hd::{method}, {border})",
        f"oracle::sample(v, {rows}, {columns}, oracle::{method}_weight, {rule})",
        d.without("hw") | shape,
        rounds=method != "nearest",
    )


def places(d: Draft, shape: Shape) -> Operand:
    """Coordinates, or what gives them. A quarter of each is exact."""
    suits({"h", "w"} <= d.shape.keys())
    batch = {"n": d.shape["n"]} if "n" in d.shape and d.sometimes() else {}
    return d.operand(batch | shape, "float", varies=False)


def cover(d: Draft, operand: Operand, value: str) -> None:
    """Timed samples spread over the image. `value` is that of the operand's element `at`."""
    if d.timed:
        d.lines.append(f"{operand.name}.set([&](large_buffer::place& at) {{ return {value}; }});")


def output_grid(d: Draft, rows: Int, columns: Int) -> Shape:
    return {"h": d.side("h", rows), "w": d.side("w", columns)}


def sample(d: Draft) -> None:
    grid = output_grid(d, d.size(9), d.size(20))
    ys, xs = places(d, grid), places(d, {"w": grid["w"]})
    cover(d, ys, f"at['h'] / 0.75 * {d.shape['h']} / {grid['h']} + at['w'] % 5")
    cover(d, xs, f"at['w'] / 1.25 * {d.shape['w']} / {grid['w']}")
    call = f"hd::sample({d.e}, {ys} * 0.75, {xs} * 1.25"
    sampled(d, call, f"{ys.values} * 0.75", f"{xs.values} * 1.25", grid, exact=True)


def warp_affine(d: Draft) -> None:
    grid = output_grid(d, d.number(1, 6), d.number(1, 9))
    matrix = places(d, {"i": Int.of(2), "j": Int.of(3)})
    scales = {axis: f"4.0 * {d.shape[axis]} / {grid[axis]}" for axis in "hw"}
    cover(d, matrix, f"at['i'] != at['j'] ? 0.2 : at['i'] == 0 ? {scales['w']} : {scales['h']}")
    rows, columns = (
        f"oracle::warped({matrix.values} / 4, '{axis}', {grid['h']}, {grid['w']})" for axis in "hw"
    )
    call = f"hd::warp_affine({d.e}, {matrix} / 4, {option('size', grid.values())}"
    sampled(d, call, rows, columns, grid, exact=True)


def crop_resize(d: Draft) -> None:
    grid = output_grid(d, d.number(1, 6), d.number(1, 9))
    boxes = places(d, {"b": Int.of(4)})
    side = f"(at['b'] % 2 == 0 ? {d.shape['h']} : {d.shape['w']})"
    cover(d, boxes, f"(at['b'] < 2 ? 0.1 : 0.9) * {side}")
    rows, columns = (f"oracle::cropped({boxes.values}, '{axis}', {grid[axis]})" for axis in "hw")
    call = f"hd::crop_resize({d.e}, {boxes}, {option('size', grid.values())}"
    sampled(d, call, rows, columns, grid, exact=False)


RESAMPLING = (*[resize] * 5, sample, warp_affine, crop_resize)
