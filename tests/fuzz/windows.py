"""The operators that slide a window over an image."""

from dataclasses import dataclass

from draft import HALVES, Draft, Int, Shape, braced, option, suits
from moves import renamed
from sums import summed

TAP_OF = {"d": "t", "h": "r", "w": "s"}


@dataclass
class Window:
    """Each of its shapes is keyed by the image's axes."""

    taps: Shape
    stride: Shape
    dilation: Shape
    mode: str
    before: Shape
    after: Shape

    @staticmethod
    def drawn(d: Draft, axes: str, modes: tuple[str, ...] = ("given",)) -> "Window":
        def numbers(low: int, high: int, share: float) -> Shape:
            wanted = d.sometimes(share)
            return {axis: d.number(low, high) if wanted else Int.of(low) for axis in axes}

        suits(axes)
        taps = numbers(1, d.chance.choice([3, 3, 5, 9]) if len(axes) < 3 else 3, 1)
        stride, dilation = numbers(1, 3, 0.4), numbers(1, 3, 0.25)
        mode = d.pick(modes)
        share = 0.8 if mode == "given" else 0
        result = Window(taps, stride, dilation, mode, numbers(0, 3, share), numbers(0, 3, share))
        if mode == "full":
            result.before = result.after = {axis: result.span(axis) - 1 for axis in axes}
        return result

    def span(self, axis: str) -> Int:
        return self.dilation[axis] * (self.taps[axis] - 1) + 1

    def outputs(self, d: Draft) -> Shape:
        """Of windows over the draft's value."""
        result = {}
        for axis, stride in self.stride.items():
            if self.mode.startswith("same"):
                result[axis] = (d.shape[axis] + stride - 1) // stride
            else:
                room = d.shape[axis] + self.before[axis] + self.after[axis] - self.span(axis)
                d.at_least(room, 0)
                result[axis] = room // stride + 1
        return result

    def image(self, d: Draft) -> Shape:
        """One that has as many windows as the draft's value has pixels."""
        result = {}
        for axis, stride in self.stride.items():
            d.at_least(d.shape[axis], 1)
            reach = 1 if self.mode.startswith("same") else self.span(axis)
            least = (d.shape[axis] - 1) * stride + reach - self.before[axis] - self.after[axis]
            result[axis] = least + d.number(0, stride - 1)
            d.at_least(result[axis], 1)
        return result

    @property
    def tap_shape(self) -> Shape:
        return {TAP_OF[axis]: count for axis, count in self.taps.items()}

    @property
    def oracle_taps(self) -> str:
        return f'{{"{"".join(self.tap_shape)}", {braced(self.taps.values())}}}'

    @property
    def size(self) -> str:
        return option("window", self.taps.values())

    @property
    def options(self) -> str:
        sides = f"{option('before', self.before.values())}, {option('after', self.after.values())}"
        padding = f"hd::padding({sides})" if self.mode == "given" else f"hd::{self.mode}"
        stride = option("stride", self.stride.values())
        return f"{stride}, {option('dilation', self.dilation.values())}, {padding}"

    @property
    def oracle(self) -> str:
        stride, dilation, before, after = (
            braced(shape.values())
            for shape in (self.stride, self.dilation, self.before, self.after)
        )
        return f"{{{stride}, {dilation}, oracle::padding::{self.mode}, {before}, {after}}}"


MODES = ("given", "given", "same", "same", "same_lower", "full")


def spatial(d: Draft, share: float = 1) -> str:
    return "".join(axis for axis in "dhw" if axis in d.shape and d.sometimes(share))


def hide_taps(d: Draft) -> None:
    old = "".join(axis for axis in "ktrs" if axis in d.shape)
    new = ""
    for axis in old:
        usual = {"k": "n", "t": "d", "r": "h", "s": "w"}[axis]
        new += d.new_axis(besides="nhw" + new) if usual in d.shape else usual
    renamed(d, old, new)


def im2col(d: Draft) -> None:
    window = Window.drawn(d, spatial(d), MODES)
    d.step(
        f"hd::im2col({d.e}, {window.size}, {window.options})",
        f"oracle::im2col(v, {window.oracle_taps}, {window.oracle})",
        d.shape | window.outputs(d) | window.tap_shape,
    )
    hide_taps(d)


def col2im(d: Draft) -> None:
    others = d.shuffled(d.without("dhw"))
    axes = spatial(d, 0.9)[: len(others)]
    window = Window.drawn(d, axes, MODES[:-1])
    renamed(d, others[: len(axes)], "".join(window.tap_shape))
    window.taps = {axis: d.shape[TAP_OF[axis]] for axis in axes}
    for count in window.taps.values():
        d.at_least(count, 1)
    image = window.image(d)
    summed(d)
    d.step(
        f"hd::col2im({d.e}, {option('size', image.values())}, {window.options})",
        f"oracle::col2im(v, {braced(image.values())}, {window.oracle})",
        d.without(window.tap_shape) | image,
    )


def pool(d: Draft) -> None:
    window, name = Window.drawn(d, spatial(d)), d.pick(["max_pool", "avg_pool"])
    flags = {"ceil_mode": d.sometimes(0.3), "count_padding": name == "avg_pool" and d.sometimes()}
    outputs = window.outputs(d)
    if flags["ceil_mode"]:
        outputs = {axis: Int("not known") for axis in outputs}
    d.reals() if name == "avg_pool" else d.bends()
    given = "".join(f", hd::{flag}" for flag, on in flags.items() if on)
    switches = ", ".join(str(on).lower() for on in flags.values())
    d.step(
        f"hd::{name}({d.e}, {window.size}, {window.options}{given})",
        f"oracle::{name}(v, {{{window.oracle_taps}, {window.oracle}, {switches}}})",
        d.shape | outputs,
        rounds=name == "avg_pool",
    )


def factor_type(d: Draft, dense: bool) -> str:
    """Of a filter for the draft's value, which then becomes their product."""
    result = d.pick(["float"] * 5 + ["double", "i8"] + ([] if dense else ["f16"]))
    if dense and d.element in HALVES:
        result, d.rounds_to_half = d.element, True
    d.element = "double" if "double" in (result, d.element) else "float"
    return result


def filter_axes(d: Draft, transposed: bool = False) -> tuple[Shape, Int, Shape]:
    """A filter's axes besides its taps, its groups, and the channels that it gives."""
    if "c" not in d.shape or d.sometimes(0.5):
        matched = {
            a: d.shape[a] for a in "cn" if a in d.shape and d.sometimes(0.7 - 0.6 * (a == "n"))
        }
        return matched, Int.of(1), {}
    channels = d.shape["c"]
    groups = d.number(1, 3) if d.sometimes(0.25) else Int.of(1)
    d.at_least(channels // groups * groups, channels)
    each = d.number(8, 40) if d.sometimes(0.4) else d.size(5)
    shape = (
        {"k": channels, "c": each} if transposed else {"k": each * groups, "c": channels // groups}
    )
    return shape, groups, {"c": each * groups}


def grouping(shape: Shape, groups: Int) -> str:
    return f", hd::groups({groups.typed})" if "k" in shape else ""


def conv(d: Draft) -> None:
    window = Window.drawn(d, spatial(d, 0.9), MODES)
    outputs = window.outputs(d)
    shape, groups, channels = filter_axes(d)
    taps = d.operand(shape | window.tap_shape, factor_type(d, "k" in shape))
    extra = grouping(shape, groups) + (", hd::specialize<2>" if d.sometimes(0.1) else "")
    d.step(
        f"hd::conv({d.e}, {taps}, {window.options}{extra})",
        f"oracle::grouped_conv(v, {taps.values}, {groups}, {window.oracle})",
        d.shape | outputs | channels,
    )


def conv_transpose(d: Draft) -> None:
    window = Window.drawn(d, spatial(d, 0.9), MODES)
    image = window.image(d)
    shape, groups, channels = filter_axes(d, transposed=True)
    taps = d.operand(shape | window.tap_shape, factor_type(d, "k" in shape))
    size = option("size", image.values())
    d.step(
        f"hd::conv_transpose({d.e}, {taps}, {size}, {window.options}{grouping(shape, groups)})",
        f"oracle::conv_transpose(v, {taps.values}, {braced(image.values())}, "
        f"{window.oracle}, {groups})",
        d.shape | image | channels,
    )


def conv_filter_grad(d: Draft) -> None:
    window = Window.drawn(d, spatial(d, 0.9), MODES)
    outputs = window.outputs(d)
    shape, groups, channels = filter_axes(d)
    dy = d.operand(d.shape | outputs | channels, factor_type(d, "k" in shape))
    result = shape | window.tap_shape
    layout = d.layout(result)
    options = f"{window.size}, {window.options}{grouping(shape, groups)}"
    form = f'{{"{layout}", {braced(result[axis] for axis in layout)}}}'
    d.step(
        f'hd::conv_filter_grad<"{layout}">({d.e}, {dy}, {options})',
        f"oracle::conv_filter_grad(v, {dy.values}, {form}, {window.oracle}, {groups})",
        result,
    )
    hide_taps(d)


def conv_table(d: Draft) -> None:
    suits("c" in d.shape)
    d.at_least(d.shape["c"], 1)
    window = Window.drawn(d, spatial(d), MODES)
    outputs = window.outputs(d)
    table = {"k": d.number(1, 5), "f": d.number(1, 3)}
    planes = d.indices(table, 0, d.shape["c"] - 1)
    taps = d.operand(table | window.tap_shape, factor_type(d, dense=True))
    d.step(
        f"hd::conv_table({d.e}, {taps}, {planes}, {window.options})",
        f"oracle::conv_table(v, {taps.values}, {planes.values}, {window.oracle})",
        d.shape | outputs | {"c": table["k"]},
    )


WINDOWS = (im2col, col2im, pool, pool, *[conv] * 5, conv_transpose, conv_transpose)
RARER_WINDOWS = (conv_filter_grad, conv_table)
