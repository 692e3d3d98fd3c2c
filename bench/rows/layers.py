"""Layers with few products for each output: depthwise and thin filters, and sums of products."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows.common import (
    FLOAT,
    HALF,
    depthwise,
    features,
    gradients,
    interleaved,
    planar,
    shifted,
    total,
)
from bench.rows.norms import standardised
from bench.spec import SLICES, C, Family, Job, Size, bf16, f16, f32, i32, tensor

row = Family("layers")


def by_slices(planes: Tensor, f: Tensor) -> Tensor:
    """`planes` is "nkchw", and may have one k for all. The filter is "kcrs"."""
    pixels = [tap for plane in planes.unbind(2) for tap in shifted(plane, *f.shape[2:])]
    weights = f.flatten(1)[..., None, None].unbind(1)
    return total([a * b for a, b in zip(pixels, weights, strict=True)])


def few_channels(s: Size, n: int, c: int, h: int, w: int, taps: int, padding: int) -> Job:
    def peer(x: Tensor, f: Tensor) -> Tensor:
        if SLICES.wanted():
            return by_slices(functional.pad(x, [padding] * 4)[:, None], f)
        return functional.conv2d(x, f, padding=padding)

    growth = 2 * padding + 1 - taps
    x, y = (tensor("nchw", s.n(n), C(c), s(h) + more, s(w) + more) for more in (0, growth))
    return Job(
        {"x": x, "f": tensor("kcrs", C(c), C(c), C(taps), C(taps))},
        {f"conv(x, f, padding({padding}_c))": y},
        peer,
        operations=2 * c * taps * taps * y.size,
        tolerance=FLOAT,
        precise=True,
    )


row.add(
    "B2",
    "16x3x1080x1920, 3 to 3 channels, 5x5, same",
    lambda s: few_channels(s, 16, 3, 1080, 1920, 5, 2),
    1.7,
    "floor",
)
row.add(
    "B3",
    "32x4x512x512, 4 to 4 channels, 7x7, full",
    lambda s: few_channels(s, 32, 4, 512, 512, 7, 6),
    1.6,
    "floor",
)


@row("B6", "`conv_table`, 16 planes of 1024x1024 to 64, fan-in 4, 5x5", 1.7, "floor")
def _(s: Size) -> Job:
    def with_dense_filter(x: Tensor, f: Tensor, table: Tensor) -> list[Tensor]:
        places = table.long()[..., None, None].expand(f.shape)
        return [x, f, table, f.new_zeros(64, 16, 5, 5).scatter_add_(1, places, f)]

    def peer(x: Tensor, f: Tensor, table: Tensor, dense: Tensor) -> Tensor:
        if SLICES.wanted():
            return by_slices(x[:, table], f)
        return functional.conv2d(x, dense)

    y = tensor("nchw", 1, C(64), s(1024) - 4, s(1024) - 4)
    inputs = {
        "x": tensor("nchw", 1, C(16), s(1024), s(1024)),
        "f": tensor("kfrs", C(64), C(4), C(5), C(5)),
        "table": tensor("kf", C(64), C(4), dtype=i32).below(16),
    }
    return Job(
        inputs,
        {"conv_table(x, f, table)": y},
        peer,
        operations=200 * y.size,
        tolerance=FLOAT,
        precise=True,
        prepare=with_dense_filter,
    )


@row("B7", "filter gradient, 32x3x512x512 to 8 channels, 5x5", 2.2, "floor")
def _(s: Size) -> Job:
    y = tensor("nchw", s.n(32), C(8), s(512) - 4, s(512) - 4)
    f = tensor("kcrs", C(8), C(3), C(5), C(5))
    return Job(
        {"x": tensor("nchw", s.n(32), C(3), s(512), s(512)), "dy": y},
        {'conv_filter_grad<"kcrs">(x, dy, window(5_c, 5_c))': f},
        lambda x, dy: torch.nn.grad.conv2d_weight(x, (8, 3, 5, 5), dy),
        operations=150 * y.size,
        tolerance=FLOAT,
        precise=True,
        compiles=False,
    )


def each_channel(
    s: Size, layout: str, dtype: torch.dtype, n: int, c: int, side: int, taps: int, stride: int = 1
) -> Job:
    extents = ({"n": s.n(n), "c": C(c), "h": e, "w": e} for e in (s(side), -(-s(side) // stride)))
    x, y = (tensor(layout, *(of[axis] for axis in layout), dtype=dtype) for of in extents)
    filtered = partial(depthwise, stride=[stride] * 2, padding=[taps // 2] * 2)
    options = "same" if stride == 1 else f"stride({stride}_c), padding({taps // 2}_c)"
    return Job(
        {"x": x, "f": tensor("crs", C(c), C(taps), C(taps), dtype=dtype).scaled(1 / taps)},
        {f"conv(x, f, {options})": y},
        filtered if layout == "nchw" else lambda x, f: interleaved(filtered(planar(x), f)),
        operations=2 * taps * taps * y.size,
        unit="f16" if dtype == f16 and taps > 15 else "f32",  # as products of Toeplitz matrices
        tolerance=FLOAT if dtype == f32 else HALF,
        precise=True,
        compiles=taps < 15,
    )


row.add(
    "depthwise3",
    "depthwise 3x3 of 128x56x56x144, f16",
    lambda s: each_channel(s, "nhwc", f16, 128, 144, 56, 3),
    95,
    apart={"Eager": 97},
)
row.add(
    "depthwise3-s2",
    "depthwise 3x3, stride 2, of the same",
    lambda s: each_channel(s, "nhwc", f16, 128, 144, 56, 3, 2),
    60,
)
row.add(
    "depthwise5-14",
    "depthwise 5x5 of 256x672x14x14",
    lambda s: each_channel(s, "nchw", f32, 256, 672, 14, 5),
    110,
)
row.add(
    "B4",
    "depthwise 7x7 of 128x56x56x96, f16",
    lambda s: each_channel(s, "nhwc", f16, 128, 96, 56, 7),
    2,
    "floor",
)
row.add(
    "B5",
    "depthwise 31x31 of 32x128x56x56",
    lambda s: each_channel(s, "nchw", f32, 32, 128, 56, 31),
    1.7,
    "floor",
)
row.add(
    "depthwise31",
    "depthwise 31x31 of the same in f16",
    lambda s: each_channel(s, "nchw", f16, 32, 128, 56, 31),
    110,
)


@row("depthwise7-dw", "gradient of a depthwise 7x7 filter on 128x28x28x192, f16", 90)
def _(s: Size) -> Job:
    def peer(x: Tensor, dy: Tensor) -> Tensor:
        shape = (192, 1, 7, 7)
        return torch.nn.grad.conv2d_weight(planar(x), shape, planar(dy), padding=3, groups=192)

    x = tensor("nhwc", s.n(128), s(28), s(28), C(192), dtype=f16)
    f = tensor("crs", C(192), C(7), C(7), dtype=f16)
    outputs = {'conv_filter_grad<"crs">(x, dy, window(7_c, 7_c), same)': f}
    return Job({"x": x, "dy": x}, outputs, peer, operations=98 * x.size, compiles=False)


@row("convnext", "a ConvNeXt block on 128x28x28x192, f16", 400, apart={"Compiled": 489})
def _(s: Size) -> Job:
    def peer(x: Tensor, f: Tensor, a: Tensor, b: Tensor) -> Tensor:
        z = functional.layer_norm(interleaved(depthwise(planar(x), f, padding=(3, 3))), [192])
        return x + functional.linear(functional.gelu(functional.linear(z, a)), b)

    x = tensor("nhwc", s.n(128), s(28), s(28), C(192), dtype=f16)
    inputs = {
        "x": x,
        "f": tensor("crs", C(192), C(7), C(7), dtype=f16),
        "a": tensor("kc", C(768), C(192), dtype=f16).scaled(0.05),
        "b": tensor("ck", C(192), C(768), dtype=f16).scaled(0.05),
    }
    return Job(
        inputs,
        {'x + sum<"k">(cast<__half>(gelu(sum<"c">(cast<__half>(z) * a))) * b)': x},
        peer,
        'const auto y = let<"y">(conv(x, f, same));' + standardised("y", "c"),
        operations=4 * 768 * x.size,
        unit="f16",
    )


def causal(s: Size, *, backward: bool) -> Job:
    def peer(x: Tensor, f: Tensor) -> Tensor:
        taps = zip(shifted(functional.pad(x.float(), (3, 0)), 1, 4), f.split(1, 1), strict=True)
        return functional.silu(total([a * b for a, b in taps])).to(x.dtype)

    x = tensor("ncw", s.n(8), s(4096), s(2048), dtype=bf16)
    f = tensor("cs", s(4096), C(4), dtype=bf16)
    setup = 'const auto y = let<"y">(conv({}, {}, padding(before(3_c), after(0_c))));'
    if not backward:
        return Job({"x": x, "f": f}, {"y * sigmoid(y)": x}, peer, setup.format("x", "f"))
    return Job(
        {"x": x, "f": f, "dy": x},
        {'grad<"x">(z, dy)': x, 'grad<"f">(z, dy)': f},
        gradients(peer, 2),
        setup.format('let<"x">(x)', 'let<"f">(f)') + 'const auto z = let<"z">(y * sigmoid(y));',
    )


row.add(
    "causal-conv",
    "4 causal taps and SiLU along 8x4096x2048, bf16",
    partial(causal, backward=False),
    100,
)
row.add(
    "causal-conv-grad",
    "both its gradients",
    partial(causal, backward=True),
    180,
    apart={"Compiled": 544},
)


@row("linear", "a linear layer and relu, 8192x768 to 3072, f16", 90)
def _(s: Size) -> Job:
    x, y = tensor("nc", s(8192), C(768), dtype=f16), tensor("nk", s(8192), C(3072), dtype=f16)
    return Job(
        {"x": x, "w": tensor("kc", C(3072), C(768), dtype=f16).scaled(0.05)},
        {'relu(sum<"c">(x * w))': y},
        lambda x, w: functional.linear(x, w).relu(),
        operations=2 * 768 * y.size,
        unit="f16",
    )


@row("masks", "100 masks from 32 prototypes of 160x160, on 8 images", 60)
def _(s: Size) -> Job:
    p, y = (
        tensor("nchw", s.n(8), C(32), s(160), s(160)),
        tensor("nkhw", s.n(8), 100, s(160), s(160)),
    )
    return Job(
        {"p": p, "a": tensor("nkc", s.n(8), 100, C(32))},
        {'sigmoid(sum<"c">(p * a))': y},
        lambda p, a: (a @ p.flatten(2)).sigmoid(),
        operations=64 * y.size,
    )


@row("gram", "Gram matrices of 16x64x128x128", 110)
def _(s: Size) -> Job:
    x = features(s)
    return Job(
        {"x": x},
        {'mean<"hw">(x * rename<"c", "k">(x))': tensor("nkc", s.n(16), C(64), C(64))},
        lambda x: x.flatten(2) @ x.flatten(2).mT / s(128) ** 2,
        operations=128 * x.size,
    )
