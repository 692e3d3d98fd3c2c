"""Random configurations of PyTorch's operators, each with its heddle expression."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from random import Random

import numpy as np
import torch
from program import Array, Program, spatial_axes
from torch.nn import functional


@dataclass
class Trial:
    random: Random
    program: Program = field(default_factory=Program)
    variables: list[tuple[str, Array]] = field(default_factory=list)  # with their layouts
    description: str = ""
    expected: dict[str, Array] = field(default_factory=dict)
    # Set from the configuration alone, where docs/conventions.md says that PyTorch departs.
    departure: str = ""

    def integers(self, count: int, low: int, high: int) -> list[int]:
        return [self.random.randint(low, high) for _ in range(count)]

    def flip(self) -> bool:
        return self.random.random() < 0.5

    def noise(self, shape: list[int]) -> Array:
        generator = np.random.default_rng(self.random.getrandbits(64))
        return generator.uniform(-1, 1, shape).astype(np.float32)

    def variable(self, layout: str, values: Array, constant: str = "") -> str:
        self.variables.append((layout, values))
        view = self.program.input(layout, values, constant)
        return self.program.define(f'hd::let<"x{len(self.variables)}">({view})')

    def image(self, extents: list[int], channels: int = 0) -> tuple[str, str]:
        """A variable, and its layout."""
        layout = "nc" + spatial_axes(len(extents))[0]
        shape = [self.random.randint(1, 3), channels or self.random.randint(1, 5), *extents]
        return self.variable(layout, self.noise(shape)), layout

    def compare(
        self, layout: str, expression: str, peer: "partial[torch.Tensor]", in_float: bool = False
    ) -> None:
        """The value and all gradients: heddle's in float, and PyTorch's by default in double."""
        shapes = [list(values.shape) for _, values in self.variables]
        self.description = f"{peer.func.__name__} {shapes} {peer.keywords}"
        dtype = torch.float32 if in_float else torch.float64
        xs = [torch.tensor(values, dtype=dtype, requires_grad=True) for _, values in self.variables]
        y = peer(*xs)
        dy = self.noise(list(y.shape))
        gradients = torch.autograd.grad(y, xs, torch.tensor(dy, dtype=dtype))

        p = self.program
        value, upstream = p.define(expression), p.input(layout, dy)
        p.output(layout, np.float32, value)
        self.expected["value"] = y.detach().numpy()
        for i, gradient in enumerate(gradients, 1):
            p.output(self.variables[i - 1][0], np.float32, f'hd::grad<"x{i}">({value}, {upstream})')
            self.expected[f"gradient {i}"] = gradient.numpy()


def resize(t: Trial) -> None:
    rank = t.random.choice([1, 2, 2, 3])
    linear = ["linear", "bilinear", "trilinear"][rank - 1]
    mode = t.random.choice(
        ["nearest", "nearest-exact", "area", linear, linear] + ["bicubic"] * 2 * (rank == 2)
    )
    preset = "bilinear" if mode == linear else mode.replace("-", "_")
    p, extents = t.program, t.integers(rank, 1, 120 // rank**2)
    options: dict[str, object] = {"mode": mode}
    if mode in (linear, "bicubic") and t.flip():
        if rank == 2 and t.flip():
            options["antialias"], preset = True, preset + "_antialias"
        else:
            options["align_corners"], preset = True, preset + ", hd::align_corners"
    if t.flip():
        options["size"] = sizes = t.integers(rank, 1, 150 // rank**2)
        target = p.option("size", sizes)
    else:
        options["scale_factor"] = scales = [n / 20 for n in t.integers(rank, 4, 60)]
        target = f"hd::scale({', '.join(p.number(scale, np.float64) for scale in scales)})"
        sizes = [math.floor(extent * scale) for extent, scale in zip(extents, scales, strict=True)]
        whole_factors = {"nearest": (1, 2), "area": ()}.get(mode, (1,))
        for extent, scale, size in zip(extents, scales, sizes, strict=True):
            if size != math.floor(extent * Fraction(str(scale))):
                t.departure = "an extent from a rounded product"
            elif "align_corners" not in options and any(
                size == factor * extent and scale != factor for factor in whole_factors
            ):
                t.departure = "a scale that is dropped"
    if "antialias" in options and sizes[1] == 1:
        t.departure = "antialias to one column"
    x, layout = t.image(extents)
    y = f'hd::resize<"{layout[2:]}">({x}, {target}, hd::pytorch::{preset})'
    t.compare(layout, y, partial(functional.interpolate, **options), mode.startswith("nearest"))


def grid_sample(t: Trial) -> None:
    mode = t.random.choice(["nearest", "bilinear", "bicubic"])
    padding, corners = t.random.choice(["zeros", "border", "reflection"]), t.flip()
    p, (x, layout) = t.program, t.image(t.integers(2, 1, 12))
    batch, _, *extents = t.variables[0][1].shape
    grid = t.variable("nhwj", 2 * t.noise([batch, *t.integers(2, 1, 12), 2]))
    ys, xs = (
        f'hd::select<"j">({grid}, {j}) * {p.number((extent - corners) / 2, np.float32)}'
        f" + {p.number((extent - 1) / 2, np.float32)}"
        for j, extent in zip((1, 0), extents, strict=True)
    )
    if mode == "nearest":
        ys, xs = f"hd::round({ys})", f"hd::round({xs})"
    mirror = "reflect" if corners else "symmetric"
    border = {"zeros": "fill(0)", "border": "edge", "reflection": mirror}[padding]
    y = f"hd::sample({x}, {ys}, {xs}, hd::{mode.removeprefix('bi')}, hd::{border})"
    peer = partial(functional.grid_sample, mode=mode, padding_mode=padding, align_corners=corners)
    t.compare(layout, y, peer)


def window_options(t: Trial, options: dict[str, list[int]]) -> str:
    names = {"kernel_size": "window", "output_size": "size"}
    return ", ".join(t.program.option(names.get(key, key), value) for key, value in options.items())


def random_steps(t: Trial, rank: int) -> dict[str, list[int]]:
    return {
        "stride": t.integers(rank, 1, 3),
        "dilation": t.integers(rank, 1, 3),
        "padding": t.integers(rank, 0, 3),
    }


def pool(t: Trial) -> None:
    rank, name = t.random.randint(1, 3), t.random.choice(["max_pool", "avg_pool"])
    taps = t.integers(rank, 1, 4)
    window = {"kernel_size": taps, "stride": t.integers(rank, 1, 4)}
    window["padding"] = [t.random.randint(0, count // 2) for count in taps]
    flags = {"ceil_mode": t.flip()}
    if name == "max_pool":
        window["dilation"] = t.integers(rank, 1, 3)
    else:
        flags["count_include_pad"] = t.flip()
    layout = "nc" + spatial_axes(rank)[0]
    shape = t.integers(2, 1, 3) + t.integers(rank, 1, t.random.choice([4, 14]))
    x = t.variable(layout, np.round(4 * t.noise(shape)))  # few values, so that maxima tie
    words = {"ceil_mode": ", hd::ceil_mode", "count_include_pad": ", hd::count_padding"}
    options = window_options(t, window) + "".join(words[flag] for flag, on in flags.items() if on)
    peer = partial(getattr(functional, f"{name}{rank}d"), **window, **flags)
    with torch.no_grad():
        if peer(torch.zeros(shape)).isinf().any():
            raise RuntimeError("for a window without a pixel PyTorch's gradient is undefined")
    t.compare(layout, f"hd::{name}({x}, {options})", peer)


def pad(t: Trial) -> None:
    borders = {
        "constant": "fill(0.5)",
        "reflect": "reflect",
        "replicate": "edge",
        "circular": "wrap",
    }
    rank, mode = t.random.randint(1, 3), t.random.choice(list(borders))
    x, layout = t.image(t.integers(rank, 1, 12))
    before, after = (t.integers(rank, 0 if mode == "circular" else -2, 5) for _ in range(2))
    widths = [width for pair in zip(before[::-1], after[::-1], strict=True) for width in pair]
    y = f'hd::pad<"{layout[2:]}">({x}, {t.program.widths(before, after)}, hd::{borders[mode]})'
    value = 0.5 if mode == "constant" else None
    t.compare(layout, y, partial(functional.pad, pad=widths, mode=mode, value=value))


def unfold(t: Trial) -> None:
    window = {"kernel_size": t.integers(2, 1, 4), **random_steps(t, 2)}
    x, _ = t.image(t.integers(2, 1, 16))
    y = f'hd::merge<"hw", "l">(hd::merge<"crs", "k">(hd::im2col({x}, {window_options(t, window)})))'
    t.compare("nkl", y, partial(functional.unfold, **window))


def fold(t: Trial) -> None:
    p, taps, size = t.program, t.integers(2, 1, 4), t.integers(2, 1, 16)
    steps = random_steps(t, 2)
    counts = functional.conv2d(torch.zeros(1, 1, *size), torch.zeros(1, 1, *taps), **steps).shape[
        2:
    ]
    batch, channels = t.integers(2, 1, 3)
    x = t.variable("nkl", t.noise([batch, channels * math.prod(taps), math.prod(counts)]))
    x = f'hd::split<"k", "crs">({x}, {p.option("size", [channels, *taps])})'
    x = f'hd::split<"l", "hw">({x}, {p.option("size", counts)})'
    window = {"output_size": size, "kernel_size": taps, **steps}
    y = f"hd::col2im({x}, {window_options(t, window)})"
    t.compare("nchw", y, partial(functional.fold, **window))


def conv(t: Trial, transposed: bool = False) -> None:
    rank, (groups, inputs, outputs) = t.random.randint(1, 3), t.integers(3, 1, 3)
    steps = random_steps(t, rank)
    if transposed:
        steps["output_padding"] = [t.random.randrange(stride) for stride in steps["stride"]]
    x, layout = t.image(t.integers(rank, 1, 36 // rank), groups * inputs)
    channels = [groups * inputs, outputs] if transposed else [groups * outputs, inputs]
    w = t.variable("kc" + spatial_axes(rank)[1], t.noise(channels + t.integers(rank, 1, 4)))
    bias = t.variable("c", t.noise([groups * outputs]))
    name = "conv_transpose" if transposed else "conv"
    y = f"hd::{name}({x}, {w}, {window_options(t, {**steps, 'groups': [groups]})}) + {bias}"
    t.compare(layout, y, partial(getattr(functional, f"{name}{rank}d"), **steps, groups=groups))


def conv_transpose(t: Trial) -> None:
    conv(t, transposed=True)


def conv_filter_grad(t: Trial) -> None:
    rank, (groups, inputs, outputs) = t.random.randint(1, 3), t.integers(3, 1, 3)
    steps, taps = random_steps(t, rank), t.integers(rank, 1, 4)
    x, layout = t.image(t.integers(rank, 1, 36 // rank), groups * inputs)
    shape = [groups * outputs, inputs, *taps]
    forward = partial(getattr(functional, f"conv{rank}d"), **steps, groups=groups)
    result = forward(torch.tensor(t.variables[0][1]), torch.zeros(shape))
    dy = t.variable(layout, t.noise(list(result.shape)))

    def filter_gradient(x: torch.Tensor, dy: torch.Tensor, **options: object) -> torch.Tensor:
        return getattr(torch.nn.grad, f"conv{rank}d_weight")(x, grad_output=dy, **options)

    filter_layout = "kc" + spatial_axes(rank)[1]
    options = window_options(t, {"kernel_size": taps, **steps, "groups": [groups]})
    y = f'hd::conv_filter_grad<"{filter_layout}">({x}, {dy}, {options})'
    t.compare(filter_layout, y, partial(filter_gradient, weight_size=shape, **steps, groups=groups))


# Those with more options come more often.
KINDS: list[Callable[[Trial], None]] = [
    *(resize, resize, resize, resize, grid_sample, pool, pool, pad),
    *(unfold, fold, conv, conv_transpose, conv_filter_grad),
]
