"""Single filters on planes, windows laid out as columns, and their adjoints."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows.common import (
    FLOAT,
    HALF,
    blurred,
    depthwise,
    doubled,
    gaussian,
    rgb_planes,
    total,
    with_gaussian,
)
from bench.spec import C, Family, Job, Size, f16, f32, f64, tensor

row = Family("windows")


def square(s: Size, taps: int, *, classic: bool = False) -> Job:
    x, y = (tensor("nchw", s.n(16), C(1), *[s(2048) - lost] * 2) for lost in (0, taps - 1))
    call = 'compat::torch7::conv2Dmm(on, y, 0, x, w, 1, 1, "vx")'
    setup = f"""const auto w = view<"kcrs">(f.data(), 1, 1, rt({taps}), rt({taps}));
    go.directly([&](const auto& on) {{ {call}; }});"""
    return Job(
        {"x": x, "f": tensor("rs", taps, taps)},
        {"y" if classic else "conv(x, f, valid)": y},
        depthwise,
        setup if classic else "",
        runs_itself=classic,
        include="include/heddle/compat/torch7.hpp" if classic else "",
        operations=2 * y.size * taps * taps,
        tolerance=FLOAT,
        precise=True,
    )


APART = {3: {"NPP": 212.0}, 7: {"XLA": 1389.0, "NPP": 1482.0}}
for side, must in {3: 1.08, 5: 1.08, 7: 1.15, 9: 1.5, 11: 1.45, 13: 1.4}.items():
    name, title = f"B1-{side}", f"one {side}x{side} filter over 16x1x2048x2048, valid"
    row.add(name, title, partial(square, taps=C(side)), must, "floor", apart=APART.get(side))
    through_torch7 = partial(square, taps=side, classic=True)
    row.add(f"{name}t", "the same through `conv2Dmm`", through_torch7, 1.1, name, rivals=False)
row.add("X2", "B1-7 with the filter's size known only at run time", partial(square, taps=7), 240)


@row("gauss21-runtime", "21-tap Gaussian of 8x3x1080x1920, of a run-time size", 220)
def _(s: Size) -> Job:
    x = rgb_planes(s)
    padded = 'pad<"hw">(x, before(rt(10)), after(rt(10)), reflect)'
    return Job(
        {"x": x, "g": tensor("r", 21).made(lambda: gaussian(21, 3.5))},
        {f'conv({padded}, g * rename<"r", "s">(g))': x},
        blurred,
        operations=4 * 21 * x.size,
    )


@row("gauss51", "51-tap Gaussian of 8x3x1080x1920", 300)
def _(s: Size) -> Job:
    x = rgb_planes(s)
    blur = 'conv(pad<"hw">(x, before(25_c), after(25_c), reflect), gaussian(size(51_c), 8.0))'
    return Job(
        {"x": x}, {blur: x}, blurred, operations=4 * 51 * x.size, prepare=with_gaussian(51, 8)
    )


@row("fir127", "127 taps along one signal of 2^26", 400)
def _(s: Size) -> Job:
    x = tensor("w", s(1 << 26))
    return Job(
        {"x": x, "f": tensor("s", C(127))},
        {"conv(x, f)": tensor("w", x.size - 126)},
        lambda x, f: depthwise(x[None, None, None], f[None]),
        operations=2 * 127 * x.size,
    )


@row("laplace-3d", "7-point Laplacian of 384^3 doubles", 335)
def _(s: Size) -> Job:
    def peer(x: Tensor) -> Tensor:
        side = len(x)
        padded = functional.pad(x, [1] * 6)
        starts = [[start if a == b else 1 for b in range(3)] for a in range(3) for start in (0, 2)]
        return (
            total([padded[d : d + side, h : h + side, w : w + side] for d, h, w in starts]) - 6 * x
        )

    x = tensor("dhw", *[s(384)] * 3, dtype=f64)
    face, middle = [0, 0, 0, 0, 1, 0, 0, 0, 0], [0, 1, 0, 1, -6, 1, 0, 1, 0]
    taps = ", ".join(f"{tap}_c" for tap in face + middle + face)
    return Job({"x": x}, {f'conv(x, taps<"trs">(size(3_c, 3_c, 3_c), {taps}), same)': x}, peer)


def col2im(s: Size, n: int, extent: int, taps: int, stride: int, dtype: torch.dtype) -> Job:
    side = s(extent)
    count = (side + 2 - taps) // stride + 1
    x = tensor("ncrshw", s.n(n), C(64), C(taps), C(taps), count, count, dtype=dtype)
    folded = f"col2im(x, size(rt({side}), rt({side})), stride({stride}_c), padding(1_c))"
    return Job(
        {"x": x},
        {folded: tensor("nchw", s.n(n), C(64), side, side, dtype=dtype)},
        lambda x: functional.fold(x.flatten(4).flatten(1, 3), side, taps, padding=1, stride=stride),
        operations=x.size,
        tuning={"coordinate_descent_tuning": True},
        tolerance=FLOAT if dtype == f32 else HALF,
        precise=True,
    )


row.add(
    "A5",
    "col2im to 16x64x112x112, 3x3, padding 1",
    lambda s: col2im(s, 16, 112, 3, 1, f32),
    1.08,
    "floor",
)
row.add(
    "A6",
    "col2im to 32x64x128x128, 4x4, stride 2, padding 1, f16",
    lambda s: col2im(s, 32, 128, 4, 2, f16),
    1.15,
    "floor",
)


@row("A7", "im2col of 16x64x112x112, 3x3, dilation 2, padding 2", 1.08, "floor")
def _(s: Size) -> Job:
    n, side = s.n(16), s(112)
    y = tensor("ncrshw", n, C(64), C(3), C(3), side, side)
    return Job(
        {"x": tensor("nchw", n, C(64), side, side)},
        {"im2col(x, window(3_c, 3_c), dilation(2_c), padding(2_c))": y},
        lambda x: functional.unfold(x, 3, dilation=2, padding=2),
        tolerance=0,
    )


@row("D6", "overlap-add of windowed 8x8 patches, stride 4, to 8x3x1024x1024", 1.2, "floor")
def _(s: Size) -> Job:
    count = s(255)
    side = 4 * count + 4
    patches = tensor("ncrshw", s.n(8), C(3), C(8), C(8), count, count)

    def peer(patches: Tensor, window: Tensor) -> Tensor:
        def fold(x: Tensor) -> Tensor:
            return functional.fold(x.flatten(4).flatten(1, 3), side, 8, stride=4)

        weights = window[..., None, None]
        return fold(patches * weights) / fold(weights.expand(1, 1, 8, 8, count, count))

    everywhere = f'broadcast<"hw">(f, size(rt({count}), rt({count})))'
    return Job(
        {"x": patches, "f": tensor("rs", C(8), C(8)).made(lambda: torch.rand(8, 8) + 0.1)},
        {f"fold(x * f) / fold({everywhere})": tensor("nchw", s.n(8), C(3), side, side)},
        peer,
        f"const auto fold = [&](auto v) {{ return col2im(v, size(rt({side})), stride(4_c)); }};",
        operations=2 * patches.size,
        tolerance=FLOAT,
        precise=True,
    )


@row("D8", "8x128x128x128: `conv_transpose` by 4x4, stride 2, bias, `leaky_relu`", 1.3, "floor")
def _(s: Size) -> Job:
    def peer(x: Tensor, f: Tensor, b: Tensor) -> Tensor:
        return functional.leaky_relu(doubled(x, f, 1) + b[:, None, None], 0.2)

    x, y = (tensor("nchw", s.n(8), C(128), k * s(128), k * s(128)) for k in (1, 2))
    return Job(
        {"x": x, "f": tensor("rs", C(4), C(4)), "b": tensor("c", C(128))},
        {"leaky_relu(conv_transpose(x, f, stride(2_c), padding(1_c)) + b, 0.2)": y},
        peer,
        operations=2 * 16 * x.size,
        both_ways=True,
        tolerance=FLOAT,
        precise=True,
    )


@row("X12", "`conv_transpose` of 16x8x512x512 to 4 channels, 3x3, stride 2")
def _(s: Size) -> Job:
    side = 2 * s(512)
    x = tensor("nchw", s.n(16), C(8), s(512), s(512))
    options = f"stride(2_c), padding(1_c), size(rt({side}), rt({side}))"
    return Job(
        {"x": x, "f": tensor("kcrs", C(8), C(4), C(3), C(3))},
        {f"conv_transpose(x, f, {options})": tensor("nchw", s.n(16), C(4), side, side)},
        lambda x, f: functional.conv_transpose2d(x, f, None, 2, 1, 1),
        operations=2 * 4 * 9 * x.size,
        tolerance=FLOAT,
        precise=True,
        compiles=False,
    )


@row("X11", "gradient of a `reflect` pad of 16x64x256x256 by 3", 220)
def _(s: Size) -> Job:
    x, y = (tensor("nchw", s.n(16), C(64), *[s(256) + more] * 2) for more in (0, 6))
    return Job(
        {"x": x.part(0), "dy": y},
        {'grad<"x">(pad<"hw">(let<"x">(x), before(3_c), after(3_c), reflect), dy)': x},
        lambda x, dy: torch.ops.aten.reflection_pad2d_backward(dy, x, [3] * 4),
        tolerance=FLOAT,
        precise=True,
    )
