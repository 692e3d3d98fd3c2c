"""Scatters, scans and sorts; samplers at coordinates that are data, and their gradients."""

from functools import partial
from importlib import import_module

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows import cvcuda
from bench.rows.common import (
    FLOAT,
    LONE_SUM,
    features,
    gradients,
    grey_frames,
    permutation,
    places,
    sampled,
)
from bench.spec import C, Family, Job, Operand, Size, i32, tensor

row = Family("sampling")


@row("A4", "A3's gradient, right for repeated indices too", 1.15, "floor")
def _(s: Size) -> Job:
    x = tensor("nchw", s.n(8192), C(256), s(7), s(7))
    return Job(
        {"x": x.part(0), "order": permutation("n", s.n(8192)), "dy": x},
        {'grad<"x">(gather<"n">(let<"x">(x), order), dy)': x},
        lambda _, order, dy: torch.zeros_like(dy).index_add_(0, order, dy),
        sorts=True,
        tolerance=0,
    )


def scatter(s: Size, count: int, bins: int, reached: int, *channels: int) -> Job:
    """PyTorch adds with float atomics, so its results do not repeat."""
    x = tensor("pc"[: 1 + len(channels)], s(count), *channels)
    y = tensor("vc"[: 1 + len(channels)], bins, *channels)
    return Job(
        {"x": x, "i": tensor("p", s(count), dtype=i32).below(reached)},
        {f'scatter_add<"v">(x, i, size(rt({bins})))': y},
        lambda x, i: x.new_zeros(bins, *x.shape[1:]).index_add_(0, i, x),
        sorts=True,
        operations=x.size,
        tolerance=LONE_SUM if reached == 1 else FLOAT,
        precise=True,
    )


row.add(
    "X9",
    "`scatter_add` of 2^22 numbers, all at one index",
    lambda s: scatter(s, 1 << 22, 1 << 20, 1),
    190,
)
row.add("X10", "the same at random in 2^20", lambda s: scatter(s, 1 << 22, 1 << 20, 1 << 20), 200)
row.add("X10-16", "the same at 16 indices", lambda s: scatter(s, 1 << 22, 1 << 20, 16), 2, "X10")
row.add("bins", "the same in 2^19", lambda s: scatter(s, 1 << 22, 1 << 19, 1 << 19), 200)
row.add(
    "splat",
    "2^20 rows of 64 into 32768",
    lambda s: scatter(s, 1 << 20, 1 << 15, 1 << 15, C(64)),
    190,
)


@row("histogram-u8", "one histogram of 4 grey frames", 15)
def _(s: Size) -> Job:
    return Job(
        {"x": grey_frames(s, 4).kept()},
        {'scatter_add<"i">(1, x, size(256))': tensor("i", 256, dtype=i32)},
        lambda x: torch.histc(x.float(), 256, 0, 256).int(),
        compiles=False,
        cvcuda=cvcuda.histogram,
    )


@row("equalize-u8", "histogram equalisation of 32 grey frames", 85)
def _(s: Size) -> Job:
    x = grey_frames(s).kept()
    pixels = x.shape[1] * x.shape[2]

    def peer(x: Tensor) -> Tensor:
        counts = torch.stack([torch.histc(frame, 256, 0, 256) for frame in x.float()])
        table = (counts.cumsum(1) * (255 / pixels)).round()
        return table.gather(1, x.flatten(1).long()).reshape(x.shape)

    sums = 'cumsum<"i">(histogram<"hw", "i">(x, size(256_c)))'
    levels = f'gather<"i">(cast<std::uint8_t>({sums} * (255.f / rt({pixels}))), x)'
    return Job({"x": x}, {levels: x}, peer, compiles=False)


@row("integral", "integral images of 32 grey frames", 220)
def _(s: Size) -> Job:
    x = grey_frames(s).kept()
    return Job(
        {"x": x},
        {'cumsum<"hw">(x)': tensor("nhw", *x.shape, dtype=i32)},
        lambda x: x.cumsum(2, dtype=i32).cumsum(1, dtype=i32),
        tolerance=0,
    )


@row("cumsum", "running sums of 2^26 numbers", 250)
def _(s: Size) -> Job:
    x = tensor("i", s(1 << 26))
    return Job({"x": x}, {'cumsum<"i">(x)': x}, lambda x: x.cumsum(0), precise=True, compiles=False)


@row("top-100", "the 100 largest of 64 rows of 2^18, by a whole sort", 1300)
def _(s: Size) -> Job:
    largest = 'gather<"i">(x, narrow<"i">(argsort<"i">(-x), size(rt(100))))'
    return Job(
        {"x": tensor("ni", s.n(64), s(1 << 18))},
        {largest: tensor("ni", s.n(64), 100)},
        lambda x: x.sort(1, descending=True).values[:, :100],
        sorts=True,
        tolerance=0,
        compiles=False,
    )


def flow_for(x: Operand) -> Operand:
    """A smooth field of some 8 pixels."""
    n, _, h, w = x.shape
    return tensor("nuhw", n, C(2), h, w).made(
        lambda: functional.interpolate(8 * torch.randn(n, 2, 8, 8), (h, w), mode="bicubic"),
        fixed=True,
    )


def warp_of(like: Operand, x: str, flow: str) -> str:
    h, w = like.shape[2:]
    ys, xs = f'iota<"h">(rt({h}))', f'iota<"w">(rt({w}))'
    return f'sample({x}, {ys} + select<"u">({flow}, 0_c), {xs} + select<"u">({flow}, 1_c), linear)'


def warped(x: Tensor, flow: Tensor) -> Tensor:
    ys, xs = places(flow, *x.shape[2:])
    return sampled(x, ys + flow[:, 0], xs + flow[:, 1])


@row("flow-warp", "16x64x128x128 warped by a flow", 80)
def _(s: Size) -> Job:
    x = features(s)
    return Job({"x": x, "f": flow_for(x)}, {warp_of(x, "x", "f"): x}, warped)


@row("flow-warp-grad", "its gradients for both", 420)
def _(s: Size) -> Job:
    x = features(s)
    named = warp_of(x, 'let<"x">(x)', 'let<"f">(f)')
    return Job(
        {"x": x, "f": flow_for(x), "dy": x},
        {'grad<"x">(y, dy)': x, 'grad<"f">(y, dy)': flow_for(x)},
        gradients(warped, 2),
        f'const auto y = let<"y">({named});',
        sorts=True,
        tolerance=2e-2,  # the slope jumps where a coordinate rounds to the next pixel
    )


def photo_warp_gradient(s: Size, *, shrinks: bool) -> Job:
    x = tensor("nchw", s.n(8), C(3), s(384), s(512))
    flow = flow_for(x)

    def into_corner() -> Tensor:
        grid = torch.broadcast_tensors(*places(torch.zeros(()), *x.shape[2:]))
        return (-0.99 * torch.stack(grid)).expand(flow.shape)

    named = warp_of(x, 'let<"x">(x)', "f")
    inputs = {"x": x, "f": flow.made(into_corner, fixed=True) if shrinks else flow, "dy": x}
    return Job(
        inputs,
        {f'grad<"x">({named}, dy)': x},
        gradients(warped),
        sorts=True,
        tolerance=LONE_SUM if shrinks else None,
    )


row.add(
    "photo-warp-grad",
    "a warp's gradient for its image of 8x3x384x512",
    partial(photo_warp_gradient, shrinks=False),
    170,
)
row.add(
    "corner-warp-grad",
    "the same for a warp that reads only a corner",
    partial(photo_warp_gradient, shrinks=True),
    2,
    "photo-warp-grad",
)


@row("warp-3d", "2x2x160x192x160 warped by a flow", 250)
def _(s: Size) -> Job:
    sides = s(160), s(192), s(160)
    x = tensor("ncdhw", s.n(2), C(2), *sides)
    flow = tensor("nudhw", s.n(2), C(3), *sides).made(
        lambda: functional.interpolate(
            4 * torch.randn(s.n(2), 3, 6, 6, 6), sides, mode="trilinear"
        ),
        fixed=True,
    )

    def peer(x: Tensor, f: Tensor) -> Tensor:
        at = torch.meshgrid(*(torch.arange(n, device=x.device) for n in sides), indexing="ij")
        grid = [(at[i] + f[:, i]) * (2 / (sides[i] - 1)) - 1 for i in (2, 1, 0)]
        return functional.grid_sample(x, torch.stack(grid, -1), align_corners=True)

    moved = (f'iota<"{a}">(rt({sides[i]})) + select<"u">(f, {i}_c)' for i, a in enumerate("dhw"))
    return Job({"x": x, "f": flow}, {f"sample(x, {', '.join(moved)}, linear)": x}, peer)


def roi_align(s: Size, *, backward: bool) -> Job:
    n, h, w = s.n(1024), s(200), s(304)

    def boxes() -> Tensor:
        corner = 2 + torch.rand(n, 2) * torch.tensor([0.75 * h, w * 250 / 304])
        return torch.cat([corner, corner + (7 + 35 * torch.rand(n, 2)) * h / 200], 1)

    def as_rois(x: Tensor, frames: Tensor, boxes: Tensor, *dy: Tensor) -> list[Tensor]:
        return [x, torch.cat([frames[:, None], boxes[:, [1, 0, 3, 2]]], 1).to(x.dtype), *dy]

    def forward(x: Tensor, rois: Tensor) -> Tensor:
        return import_module("torchvision.ops").roi_align(x, rois, 7, 1, 2, aligned=True)

    def gradient(x: Tensor, rois: Tensor, dy: Tensor) -> Tensor:
        leaf = x.detach().requires_grad_()
        return torch.autograd.grad(forward(leaf, rois), leaf, dy)[0]

    x, y = tensor("nchw", 2, C(256), h, w), tensor("nchw", n, C(256), C(7), C(7))
    inputs = {
        "x": x,
        "i": tensor("n", n, dtype=i32).below(2),
        "b": tensor("nb", n, C(4)).made(boxes, fixed=True),
    }
    crops = 'crop_resize(gather<"n">({}, i), b, size(14_c, 14_c), linear, edge)'
    pooled = f"avg_pool({crops}, window(2_c), stride(2_c))"
    job = partial(Job, prepare=as_rois, compiles=False)
    if not backward:
        return job(inputs, {pooled.format("x"): y}, forward)
    named = pooled.format('let<"x">(x)')
    return job(inputs | {"dy": y}, {f'grad<"x">({named}, dy)': x}, gradient, sorts=True)


row.add(
    "roi-align",
    "RoIAlign of 1024 boxes in 2x256x200x304 to 7x7",
    partial(roi_align, backward=False),
    300,
)
row.add("roi-align-grad", "its gradient for the image", partial(roi_align, backward=True), 1200)
