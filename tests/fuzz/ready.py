"""The ready-made operators, whose axes and names of their own must not meet their neighbours'."""

from draft import HALVES, Draft, Int, suits
from resampling import cover, places
from sums import divisor, ramped


def flat(d: Draft) -> None:
    suits({"h", "w"} <= d.shape.keys() and "d" not in d.shape)
    d.not_empty("hw")


def norm(d: Draft) -> None:
    name = d.pick(["layer_norm", "rms_norm", "instance_norm", "batch_norm"])
    kept = {"instance_norm": "nc", "batch_norm": "c"}.get(name)
    axes = "".join(d.without(kept)) if kept else d.some_axes()
    suits(axes)
    d.not_empty(axes)
    d.arithmetic()
    d.reals()
    d.bends()
    by = divisor(d)
    heddle, oracle = ramped(d, axes[0], f"{d.e} / {by}", f"v / {by}")
    x = f"({oracle})"
    top = x if name == "rms_norm" else f'({x} - oracle::mean({x}, "{axes}"))'
    root = "[](double a) { return std::sqrt(a + 1); }"
    named, bias = "" if kept else f'<"{axes}">', "" if name == "rms_norm" else "0, "
    d.step(
        f"hd::nn::{name}{named}({heddle}, 2, {bias}1.0)",
        f'{top} * 2 / oracle::apply(oracle::mean({top} * {top}, "{axes}"), {root})',
        rounds=True,
    )


def linear(d: Draft) -> None:
    suits("c" in d.shape)
    element = d.element if d.element in HALVES else "float"
    d.arithmetic()
    outputs = d.size(40)
    weights = d.operand({"k": outputs, "c": d.shape["c"]}, element)
    d.reals()
    d.step(
        f"hd::nn::linear({d.e}, {weights})",
        f'oracle::rename(oracle::sum(v * {weights.values}, "c"), "k", "c")',
        d.shape | {"c": outputs},
    )


def pixel_shuffle(d: Draft) -> None:
    suits({"c", "h", "w"} <= d.shape.keys())
    factor = d.number(1, 2)
    c, h, w = (d.shape[axis] for axis in "chw")
    left = c // (factor * factor)
    d.at_least(left * factor * factor, c)
    parts = f"oracle::split(v, 'c', {{\"crs\", {{{left}, {factor}, {factor}}}}})"
    d.step(
        f"hd::nn::pixel_shuffle({d.e}, {factor.typed})",
        f"oracle::merge(oracle::merge({parts}, \"hr\", 'h'), \"ws\", 'w')",
        d.shape | {"c": left, "h": h * factor, "w": w * factor},
    )


def flow_warp(d: Draft) -> None:
    flat(d)
    h, w = d.shape["h"], d.shape["w"]
    flow = places(d, {"c": Int.of(2), "h": h, "w": w})
    cover(d, flow, "(at['h'] / 9 + at['w'] / 13) % 16")
    xs, ys = (
        f"oracle::select({flow.values}, \"c\", {{{i}}}) / 4 + oracle::iota('{axis}', {extent})"
        for i, (axis, extent) in enumerate({"w": w, "h": h}.items())
    )
    d.reals()
    d.step(
        f"hd::nn::flow_warp({d.e}, {flow} / 4)",
        f"oracle::sample(v, {ys}, {xs}, oracle::linear_weight)",
        rounds=True,
    )


def closing(d: Draft) -> None:
    flat(d)
    side = d.number(1, 4)
    padding = f"{{.before = {{{side // 2}}}, .after = {{{(side - 1) // 2}}}}}"
    how = f'{{{{"rs", {{{side}, {side}}}}}, {padding}}}'
    d.bends()
    d.step(
        f"hd::vision::closing({d.e}, hd::window({side.typed}))",
        f"oracle::max_pool(oracle::max_pool(v, {how}) * -1, {how}) * -1",
    )


def blur(d: Draft) -> None:
    """OpenCV's Gaussian of five taps, at every pixel or at every other."""
    flat(d)
    halves = d.sometimes()
    line = "{1, 4, 6, 4, 1}"
    bell = f'array({{"r", {{5}}}}, {line}) * array({{"s", {{5}}}}, {line}) / 256'
    padded = 'oracle::pad(v, "hw", {2}, {2}, oracle::border::reflect)'
    side = d.number(5, 5)
    d.reals()
    d.step(
        f"hd::vision::pyramid_down({d.e})"
        if halves
        else f"hd::vision::gaussian_blur({d.e}, {side.typed})",
        f"oracle::conv({padded}, {bell}, {{{{{1 + halves}}}}})",
        d.shape | {axis: (d.shape[axis] + 1) // 2 for axis in "hw" if halves},
        rounds=True,
    )


READY = (norm, norm, linear, pixel_shuffle, flow_warp, closing, blur)
