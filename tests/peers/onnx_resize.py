"""ONNX's Resize and Upsample, in heddle."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

import numpy as np
from onnx_node import Node
from program import UnsupportedError

# "bilinear" is the first Upsample's word.
METHODS = {"nearest": "nearest", "linear": "linear", "bilinear": "linear", "cubic": "cubic"}
COORDINATES = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
)
ROUNDINGS = {
    "round_prefer_floor": "ties_down",
    "round_prefer_ceil": "ties_up",
    "floor": "round_down",
    "ceil": "round_up",
}
# tf_half_pixel_for_nn lies half a pixel after half_pixel, where these roundings do the same.
HALF_A_PIXEL_EARLIER = {"round_down": "ties_up", "ties_down": "round_up"}


@dataclass(frozen=True)
class Method:
    name: str
    coordinates: str
    rounding: str
    cubic_a: float = -0.75
    antialias: bool = False
    exclude_outside: bool = False

    def options(self, node: Node) -> str:
        if self.name == "nearest":
            return f"hd::nearest, hd::{self.coordinates}, hd::{self.rounding}"
        a = f"({node.program.number(self.cubic_a, np.float64)})" if self.name == "cubic" else ""
        flags = ", hd::antialias" * self.antialias + ", hd::exclude_outside" * self.exclude_outside
        return f"hd::{self.name}{a}, hd::{self.coordinates}{flags}"


def method_of(node: Node) -> Method:
    name = node.choice("mode", "nearest", METHODS)
    if node.opset < 11:
        return Method(name, "asymmetric", "round_down")
    method = Method(
        name,
        node.choice("coordinate_transformation_mode", "half_pixel", {c: c for c in COORDINATES}),
        node.choice("nearest_mode", "round_prefer_floor", ROUNDINGS),
        node.values.get("cubic_coeff_a", -0.75),
        name != "nearest" and bool(node.values.get("antialias")),
        name != "nearest" and bool(node.values.get("exclude_outside")),
    )
    if not method.coordinates.startswith("tf_"):
        return method
    rounding = HALF_A_PIXEL_EARLIER.get(method.rounding)
    if method.coordinates == "tf_half_pixel_for_nn" and name == "nearest" and rounding:
        return replace(method, coordinates="half_pixel", rounding=rounding)
    raise UnsupportedError(f"resize has no coordinates {method.coordinates}")


def scaled(node: Node, x: str, scales: dict[int, Fraction], method: Method) -> str:
    if not scales:
        return x
    p, axes = node.program, "".join(node.layout[axis] for axis in scales)
    ratios = ", ".join(p.option("ratio", s.as_integer_ratio()) for s in scales.values())
    return f'hd::resize<"{axes}">({x}, hd::scale({ratios}), {method.options(node)})'


def by_scales(node: Node, x: str, method: Method) -> str:
    if "height_scale" in node.values:
        given = [1, 1, node["height_scale"], node["width_scale"]]
    else:
        given = node["scales"]
    pairs = sorted(zip(node.axes(), given, strict=True))
    scales = {axis: Fraction(float(scale)) for axis, scale in pairs if scale != 1}
    if node.opset < 11 and method.name == "nearest":
        # The specification is silent. The cases of its time round up where an axis shrinks.
        shrinking = {axis: scales.pop(axis) for axis in list(scales) if scales[axis] < 1}
        x = scaled(node, x, shrinking, replace(method, rounding="round_up"))
    return scaled(node, x, scales, method)


def scaled_and_rounded_up(node: Node, x: str, axis: int, scale: Fraction, method: Method) -> str:
    """One more output than `scale` gives: a window of the result for a padded axis."""
    p, letter, extent = node.program, node.layout[axis], node.x.shape[axis]
    size = math.ceil(extent * scale)
    if size == 1 and method.coordinates in ("align_corners", "pytorch_half_pixel"):
        method = replace(method, coordinates="asymmetric")
    elif method.coordinates == "pytorch_half_pixel":
        method = replace(method, coordinates="half_pixel")
    elif method.coordinates == "align_corners":
        if method.antialias and scale < 1:
            raise UnsupportedError("resize cannot round its extent up with this window")
        method = replace(method, coordinates="asymmetric", antialias=False)
        scale = (extent * scale - 1) / (extent - 1) if extent > 1 else Fraction(size)

    centred = method.coordinates == "half_pixel_symmetric"
    reach = 2 * math.ceil(1 / scale)  # so much padding keeps all of a window's taps inside
    for after in count(reach if method.exclude_outside else 0):
        before = after if centred else 0
        spare = math.floor((before + extent + after) * scale) - size
        if spare >= 0 and not (centred and spare % 2):
            break

    def window(image: str, border: str) -> str:
        image = f'hd::pad<"{letter}">({image}, {p.widths([before], [after])}, {border})'
        place = f"{p.option('start', [spare // 2 if centred else 0])}, {p.option('size', [size])}"
        return f'hd::narrow<"{letter}">({scaled(node, image, {axis: scale}, method)}, {place})'

    if not method.exclude_outside:
        return window(x, "hd::edge")
    one = p.number(1, np.result_type(node.x.dtype, np.float32))
    ones = f'hd::broadcast<"{letter}">({one}, {p.option("size", [extent])})'
    return f"({window(x, 'hd::fill(0)')} / {window(ones, 'hd::fill(0)')})"


def to_sizes(node: Node, x: str, method: Method) -> str:
    shape = node.x.shape
    sizes = dict(sorted(zip(node.axes(), node.integers("sizes"), strict=True)))
    policies = {"stretch": None, "not_larger": min, "not_smaller": max}
    if choose := node.choice("keep_aspect_ratio_policy", "stretch", policies):
        scale = choose(Fraction(size, shape[axis]) for axis, size in sizes.items())
        up = [axis for axis in sizes if shape[axis] * scale % 1 >= Fraction(1, 2)]
        for axis in up:
            x = scaled_and_rounded_up(node, x, axis, scale, method)
        return scaled(node, x, {axis: scale for axis in sizes if axis not in up}, method)

    sizes = {axis: size for axis, size in sizes.items() if size != shape[axis]}
    if not sizes:
        return x
    axes = "".join(node.layout[axis] for axis in sizes)
    size = node.program.option("size", sizes.values())
    return f'hd::resize<"{axes}">({x}, {size}, {method.options(node)})'


def resize(node: Node) -> None:
    method = method_of(node)
    x = node.program.input(node.layout, node.x)
    translate = to_sizes if len(node.values.get("sizes", ())) else by_scales
    node.output(node.layout, translate(node, x, method))
