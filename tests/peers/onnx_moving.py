"""The ONNX operators that only move data, in heddle."""

import string

import numpy as np
from onnx_node import Node

BORDERS = {"constant": "", "edge": "hd::edge", "reflect": "hd::reflect", "wrap": "hd::wrap"}


def slice_(node: Node) -> None:
    starts = node.integers("starts")
    steps = node.integers("steps", [1] * len(starts))
    windows = [range(extent) for extent in node.x.shape]
    for axis, start, end, step in zip(
        node.axes(len(starts)), starts, node.integers("ends"), steps, strict=True
    ):
        # Unlike Python, ONNX clamps a start that is before the axis to 0 when it steps back too.
        windows[axis] = windows[axis][max(start, -node.x.shape[axis]) : end : step]
    p, layout = node.program, node.layout
    options = (
        p.option("start", (window.start if window else 0 for window in windows)),
        p.option("size", map(len, windows)),
        p.option("step", (window.step if len(window) > 1 else 1 for window in windows)),
    )
    node.output(layout, f'hd::narrow<"{layout}">({p.input(layout, node.x)}, {", ".join(options)})')


def pad_axes(node: Node, widths: dict[int, tuple[int, int]], border: str) -> None:
    p, layout = node.program, node.layout
    before, after = zip(*(widths.get(axis, (0, 0)) for axis in range(node.x.ndim)), strict=True)
    x = p.input(layout, node.x)
    if border == "hd::wrap" and min(before + after) < 0:  # wraps around what the crop leaves
        crops = p.widths(*([min(width, 0) for width in side] for side in (before, after)))
        x = f'hd::pad<"{layout}">({x}, {crops})'
        before, after = (tuple(max(width, 0) for width in side) for side in (before, after))
    node.output(layout, f'hd::pad<"{layout}">({x}, {p.widths(before, after)}, {border})')


def fill(node: Node, value: object) -> str:
    return f"hd::fill({node.program.number(np.ravel(np.asarray(value))[0], node.x.dtype)})"


def pad(node: Node) -> None:
    axes = node.axes()
    pads = node.integers("paddings" if node.opset == 1 else "pads")
    widths = zip(pads[: len(axes)], pads[len(axes) :], strict=True)
    value = node.values.get("value" if node.opset < 11 else "constant_value", 0)
    border = node.choice("mode", "constant", BORDERS) or fill(node, value)
    pad_axes(node, dict(zip(axes, widths, strict=True)), border)


def center_crop_pad(node: Node) -> None:
    widths = {}
    for axis, extent in zip(node.axes(), node.integers("shape"), strict=True):
        growth = extent - node.x.shape[axis]
        before = int(growth / 2)  # the odd pixel is added, or cropped, at the end
        widths[axis] = (before, growth - before)
    pad_axes(node, widths, fill(node, 0))


def transpose(node: Node) -> None:
    order = node.integers("perm", reversed(range(node.x.ndim)))
    layout = "".join(node.layout[node.axis(axis)] for axis in order)
    node.output(layout, f'hd::permute<"{layout}">({node.program.input(node.layout, node.x)})')


def gather(node: Node) -> None:
    p, layout = node.program, node.layout
    axis = layout[node.axis(node.values.get("axis", 0))]
    added = string.ascii_lowercase[len(layout) :][: node["indices"].ndim]
    x, i = p.input(layout, node.x), p.input(added, node["indices"])
    index = f'hd::where({i} < 0, {i} + hd::extent<"{axis}">({x}), {i})'
    node.output(layout.replace(axis, added), f'hd::gather<"{axis}">({x}, {index})')


def depth_to_space(node: Node) -> None:
    p = node.program
    block = p.number(node["blocksize"])
    parts = node.choice("mode", "DCR", {"DCR": "ijk", "CRD": "kij"})
    sizes = ", ".join("hd::rest" if part == "k" else block for part in parts)
    y = f'hd::split<"c", "{parts}">({p.input("nchw", node.x)}, hd::size({sizes}))'
    node.output("nkyx", f'hd::merge<"wj", "x">(hd::merge<"hi", "y">({y}))')


def space_to_depth(node: Node) -> None:
    p = node.program
    size = f"hd::size(hd::rest, {p.number(node['blocksize'])})"
    y = f'hd::split<"w", "xj">(hd::split<"h", "yi">({p.input("nchw", node.x)}, {size}), {size})'
    node.output("nkyx", f'hd::merge<"ijc", "k">({y})')
