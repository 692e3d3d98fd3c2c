"""Windows that are no multiply-add of constant size: pools, morphology and correlations."""

from functools import partial, reduce

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows import cvcuda
from bench.rows.common import (
    around,
    box_sums,
    depthwise,
    features,
    gradients,
    grey_frames,
    interleaved,
    planar,
    rgb_frames,
    rgb_planes,
    shifted,
    total,
    with_gaussian,
)
from bench.spec import SLICES, C, Family, Job, Operand, Size, f16, tensor

row = Family("windows")


def dilate(s: Size, n: int, side: int, written: str) -> Job:
    def peer(x: Tensor) -> Tensor:
        if SLICES.wanted():
            down = reduce(torch.maximum, shifted(functional.pad(x, [side // 2] * 4), side, 1))
            return reduce(torch.maximum, shifted(down, 1, side))
        down = functional.max_pool2d(x.half(), (side, 1), 1, (side // 2, 0))
        return functional.max_pool2d(down, (1, side), 1, (0, side // 2)).to(x.dtype)

    x = grey_frames(s, n)
    outputs = {f"max_pool(x, window({written}), same)": x}
    return Job({"x": x}, outputs, peer, tolerance=0, cvcuda=cvcuda.dilate(side))


row.add("dilate5-u8", "5x5 dilation of 32 grey frames", lambda s: dilate(s, 32, 5, "5_c"), 65)
row.add(
    "dilate31-u8",
    "31x31 dilation of 4 grey frames, of a run-time size",
    lambda s: dilate(s, 4, 31, "rt(31)"),
    32,
)


def median(x: Operand, side: int) -> Job:
    def peer(x: Tensor) -> Tensor:
        planes = planar(x) if x.dim() == 4 else x[:, None]
        padded = functional.pad(planes.half(), [side // 2] * 4, "replicate")
        middles = torch.stack(shifted(padded, side, side)).median(0).values
        return interleaved(middles).reshape(x.shape)

    outputs = {f'median<"rs">(im2col(x, window({side}_c), same, edge))': x}
    return Job({"x": x}, outputs, peer, tolerance=0, compiles=False, cvcuda=cvcuda.median(side))


row.add("median3-u8", "3x3 median of 16 RGB frames", lambda s: median(rgb_frames(s), 3), 200)
row.add("median5-u8", "5x5 median of 32 grey frames", lambda s: median(grey_frames(s), 5), 800)


@row("box61", "61x61 mean of 8x3x1080x1920, of a run-time size", 220)
def _(s: Size) -> Job:
    means = {"avg_pool(x, window(rt(61)), same, count_padding)": rgb_planes(s)}
    return Job({"x": rgb_planes(s)}, means, lambda x: box_sums(x, 61) / 61**2)


@row("bilateral7", "7x7 bilateral filter of 8 grey images of 1080p", 480)
def _(s: Size) -> Job:
    def peer(x: Tensor, taps: Tensor) -> Tensor:
        pairs = zip(around(x, 7), taps.outer(taps).flatten(), strict=True)
        above = below = x.new_zeros(())
        for pixel, nearness in pairs:
            weight = ((pixel - x).square() * -0.5).exp() * nearness
            above, below = above + weight * pixel, below + weight
        return above / below

    x = tensor("nhw", s.n(8), s(1080), s(1920))
    setup = """const auto s = let<"s">(im2col(x, window(7_c, 7_c), same));
    const auto d = let<"d">(s - x);
    const auto w = let<"w">(exp(d * d * -0.5f) * gaussian(size(7_c), 2.0));"""
    return Job(
        {"x": x},
        {'sum<"rs">(w * s) / sum<"rs">(w)': x},
        peer,
        setup,
        operations=49 * 16 * x.size,
        prepare=with_gaussian(7, 2),
        cvcuda=cvcuda.bilateral(7, 1, 2),
    )


POOL = "max_pool({}, window(3_c), stride(2_c), padding(1_c))"
max_pool = partial(functional.max_pool2d, kernel_size=3, stride=2, padding=1)


def stem_sides(s: Size) -> tuple[int, int]:
    return s(112), (s(112) + 1) // 2


@row("maxpool", "3x3 maximum, stride 2, of 64x64x112x112", 93)
def _(s: Size) -> Job:
    x, y = (tensor("nchw", s.n(64), C(64), side, side) for side in stem_sides(s))
    return Job({"x": x}, {POOL.format("x"): y}, max_pool, tolerance=0)


@row("maxpool-nhwc", "the same of 128 images, f16 NHWC", 91)
def _(s: Size) -> Job:
    x, y = (tensor("nhwc", s.n(128), side, side, C(64), dtype=f16) for side in stem_sides(s))
    return Job(
        {"x": x}, {POOL.format("x"): y}, lambda x: interleaved(max_pool(planar(x))), tolerance=0
    )


@row("maxpool-grad", "the gradient of maxpool", 220)
def _(s: Size) -> Job:
    x, y = (tensor("nchw", s.n(64), C(64), side, side) for side in stem_sides(s))
    pooled = POOL.format('let<"x">(x)')
    return Job({"x": x, "dy": y}, {f'grad<"x">({pooled}, dy)': x}, gradients(max_pool))


@row("avgpool2", "2x2 mean, stride 2, of 64x64x112x112", 88)
def _(s: Size) -> Job:
    x, y = (tensor("nchw", s.n(64), C(64), side, side) for side in (s(112), s(112) // 2))
    means = {"avg_pool(x, window(2_c), stride(2_c))": y}
    return Job({"x": x}, means, lambda x: functional.avg_pool2d(x, 2))


@row("opening5", "5x5 opening of 8x3x1080x1920")
def _(s: Size) -> Job:
    def peer(x: Tensor) -> Tensor:
        return functional.max_pool2d(-functional.max_pool2d(-x, 5, 1, 2), 5, 1, 2)

    opened = "max_pool(min_pool(x, window(5_c), same), window(5_c), same)"
    return Job({"x": rgb_planes(s)}, {opened: rgb_planes(s)}, peer, tolerance=0)


@row("filter-pool", "3x3 depthwise, relu and maxpool of 64x64x112x112")
def _(s: Size) -> Job:
    x, y = (tensor("nchw", s.n(64), C(64), side, side) for side in stem_sides(s))
    return Job(
        {"x": x, "f": tensor("crs", C(64), C(3), C(3))},
        {POOL.format("relu(conv(x, f, same))"): y},
        lambda x, f: max_pool(depthwise(x, f, padding=(1, 1)).relu()),
        operations=18 * x.size,
    )


@row("dynamic5", "a 5x5 filter for each pixel of 16x64x128x128", 100)
def _(s: Size) -> Job:
    def peer(x: Tensor, k: Tensor) -> Tensor:
        pairs = zip(around(x, 5), k.flatten(1, 2).split(1, 1), strict=True)
        return total([pixels * weights for pixels, weights in pairs])

    x = features(s)
    return Job(
        {"x": x, "k": tensor("nrshw", s.n(16), C(5), C(5), s(128), s(128))},
        {'sum<"rs">(im2col(x, window(5_c, 5_c), same) * k)': x},
        peer,
        operations=50 * x.size,
    )


def correlated(a: Tensor, b: Tensor) -> Tensor:
    windows = functional.pad(b, [4] * 4).unfold(2, a.shape[2], 1).unfold(3, a.shape[3], 1)
    return (a[:, :, None, None] * windows).mean(1)


def correlation(s: Size, *, backward: bool) -> Job:
    x, y = features(s), tensor("nrshw", s.n(16), C(9), C(9), s(128), s(128))
    costs = 'mean<"c">({} * im2col({}, window(9_c, 9_c), same))'
    if not backward:
        return Job(
            {"a": x, "b": x}, {costs.format("a", "b"): y}, correlated, operations=162 * x.size
        )
    named = costs.format('let<"a">(a)', 'let<"b">(b)')
    return Job(
        {"a": x, "b": x, "dy": y},
        {'grad<"a">(y, dy)': x, 'grad<"b">(y, dy)': x},
        gradients(correlated, 2),
        f'const auto y = let<"y">({named});',
        operations=324 * x.size,
    )


row.add(
    "correlation",
    "9x9 cost volume of two 16x64x128x128",
    partial(correlation, backward=False),
    160,
)
row.add("correlation-grad", "both its gradients", partial(correlation, backward=True), 400)
