"""The ONNX operators that slide a window, in heddle."""

from onnx_node import Node
from program import UnsupportedError, spatial_axes

# With NOTSET the attribute `pads` counts.
AUTO_PADS = {
    "NOTSET": "",
    "VALID": "hd::valid",
    "SAME_UPPER": "hd::same",
    "SAME_LOWER": "hd::same_lower",
}


class Window:
    def __init__(self, node: Node, taps: list[int]) -> None:
        rank = len(taps)
        self.program = node.program
        self.space, self.taps = spatial_axes(rank)
        self.layout = "nc" + self.space
        self.strides = node.integers("strides", [1] * rank)
        self.dilations = node.integers("dilations", [1] * rank)
        self.spans = [d * (k - 1) + 1 for d, k in zip(self.dilations, taps, strict=True)]
        self.auto_pad = node.choice("auto_pad", "NOTSET", AUTO_PADS)
        pads = node.integers("pads", [0] * 2 * rank)
        self.before, self.after = pads[:rank], pads[rank:]

    def steps(self) -> str:
        p = self.program
        return f"{p.option('stride', self.strides)}, {p.option('dilation', self.dilations)}"

    def options(self) -> str:
        padding = self.auto_pad or f"hd::padding({self.program.widths(self.before, self.after)})"
        return f"{self.steps()}, {padding}"


def conv_operands(node: Node, window: Window) -> str:
    p = node.program
    x, w = p.input(window.layout, node.x), p.input("kc" + window.taps, node["W"])
    return f"{x}, {w}, {p.option('groups', [node.values.get('group', 1)])}"


def output_with_bias(node: Node, layout: str, y: str) -> None:
    node.output(layout, f"{y} + {node.program.input('c', node['B'])}" if "B" in node.values else y)


def conv(node: Node) -> None:
    window = Window(node, list(node["W"].shape[2:]))
    y = f"hd::conv({conv_operands(node, window)}, {window.options()})"
    output_with_bias(node, window.layout, y)


def transposed_crops(node: Node, window: Window, axis: int) -> tuple[int, int]:
    """What is cut from each end of all the pixels that a tap reaches. A negative width adds 0s."""
    rank = len(window.space)
    extent, stride = node.x.shape[2 + axis], window.strides[axis]
    extra = node.integers("output_padding", [0] * rank)[axis]
    whole = stride * (extent - 1) + window.spans[axis] + extra
    if "output_shape" in node.values:
        total = whole - node.integers("output_shape")[axis - rank]
        shared = max(total, 0)  # a larger output grows at its end
    elif window.auto_pad.startswith("hd::same"):
        total = shared = whole - extent * stride
    else:
        return window.before[axis], window.after[axis] - extra
    before = shared // 2 if window.auto_pad == "hd::same" else shared - shared // 2
    return before, total - before - extra


def conv_transpose(node: Node) -> None:
    p, window = node.program, Window(node, list(node["W"].shape[2:]))
    crops = [transposed_crops(node, window, axis) for axis in range(len(window.space))]
    sides = list(zip(*crops, strict=True))
    cut = p.widths(*([max(width, 0) for width in side] for side in sides))
    added = p.widths(*([max(-width, 0) for width in side] for side in sides))
    y = f"hd::conv_transpose({conv_operands(node, window)}, {window.steps()}, hd::padding({cut}))"
    output_with_bias(node, window.layout, f'hd::pad<"{window.space}">({y}, {added})')


def col2im(node: Node) -> None:
    p, block, image = node.program, node.integers("block_shape"), node.integers("image_shape")
    w = Window(node, block)
    counts = [
        (extent + before + after - span) // stride + 1
        for extent, before, after, span, stride in zip(
            image, w.before, w.after, w.spans, w.strides, strict=True
        )
    ]
    taps = ", ".join(map(p.number, block))
    y = f'hd::split<"k", "c{w.taps}">({p.input("nkl", node.x)}, hd::size(hd::rest, {taps}))'
    y = f'hd::split<"l", "{w.space}">({y}, {p.option("size", counts)})'
    node.output(w.layout, f"hd::col2im({y}, {p.option('size', image)}, {w.options()})")


def pool(node: Node, name: str, *flags: str) -> None:
    p, taps = node.program, node.integers("kernel_shape")
    window = Window(node, taps)
    options = [p.option("window", taps), window.options(), *flags]
    if node.values.get("ceil_mode") and not window.auto_pad:
        options.append("hd::ceil_mode")
    x = p.input(window.layout, node.x)
    if window.auto_pad.startswith("hd::same"):
        # Where the windows leave pixels over, ONNX's pools have a negative padding.
        lower = window.auto_pad == "hd::same_lower"
        sizes = zip(node.x.shape[2:], window.strides, window.spans, strict=True)
        crops = [max((n - 1) % stride + 1 - span - lower, 0) // 2 for n, stride, span in sizes]
        if any(crops):
            x = f'hd::pad<"{window.space}">({x}, {p.option("before", (-crop for crop in crops))})'
    node.output(window.layout, f"hd::{name}({x}, {', '.join(options)})")


def max_pool(node: Node) -> None:
    if node.outputs > 1:
        raise UnsupportedError("max_pool does not give the indices of its maxima")
    pool(node, "max_pool")


def average_pool(node: Node) -> None:
    pool(node, "avg_pool", *(["hd::count_padding"] if node.values.get("count_include_pad") else []))
