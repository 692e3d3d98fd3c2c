"""Camera frames as they come: interleaved 8-bit pixels."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows import cvcuda
from bench.rows.common import (
    HALF,
    around,
    blurred,
    grey_frames,
    interleaved,
    places,
    planar,
    rgb_frames,
    sampled,
    total,
    with_gaussian,
)
from bench.spec import C, Family, Job, Size, f16, i32, tensor, u8

row = Family("pixels")

MEANS, DEVIATIONS = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


def smooth(s: Size, step: int) -> Job:
    x = rgb_frames(s)
    y = tensor("nhwc", x.shape[0], *(-(-e // step) for e in x.shape[1:3]), C(3), dtype=u8)
    padded = 'pad<"hw">(x, before(2_c), after(2_c), reflect)'
    return Job(
        {"x": x},
        {f"conv({padded}, gaussian(size(5_c), 1.1), stride({step}_c))": y},
        lambda x, taps: interleaved(blurred(planar(x).to(taps.dtype), taps, step)),
        prepare=with_gaussian(5, 1.1),
        both_ways=True,
        cvcuda=cvcuda.gaussian(5, 1.1) if step == 1 else None,
    )


row.add("gauss5-u8", "5x5 Gaussian of 16 RGB frames", partial(smooth, step=1), 110)
row.add("pyrdown-u8", "the same at stride 2", partial(smooth, step=2), 70)


@row("sobel-u8", "Sobel's magnitude of 32 grey frames", 66)
def _(s: Size) -> Job:
    def peer(x: Tensor) -> Tensor:
        a, b, c, d, _, f, g, h, i = around(x.float(), 3)
        return (c - a + 2 * (f - d) + i - g).abs() + (g - a + 2 * (h - b) + i - c).abs()

    edges = 'abs(conv(x, sobel<"w">(), same)) + abs(conv(x, sobel<"h">(), same))'
    return Job({"x": grey_frames(s)}, {edges: grey_frames(s)}, peer)


@row("grey-u8", "16 BGR frames to grey", 52)
def _(s: Size) -> Job:
    return Job(
        {"x": rgb_frames(s)},
        {'sum<"c">(x * taps<"c">(size(3_c), {0.114, 0.587, 0.299}))': grey_frames(s, 16)},
        lambda x: total([k * v for k, v in zip((0.114, 0.587, 0.299), x.unbind(3), strict=True)]),
        cvcuda=cvcuda.colour("BGR2GRAY"),
    )


@row("bgr-rgb-u8", "16 BGR frames to RGB", 73)
def _(s: Size) -> Job:
    x = rgb_frames(s)
    swap = cvcuda.colour("BGR2RGB")
    return Job({"x": x}, {'flip<"c">(x)': x}, lambda x: x.flip(3), tolerance=0, cvcuda=swap)


@row("to-planes", "16 RGB frames to scaled f16 planes", 108)
def _(s: Size) -> Job:
    y = tensor("nchw", s.n(16), C(3), s(1080), s(1920), dtype=f16)
    return Job({"x": rgb_frames(s)}, {"x * (1 / 255.f)": y}, lambda x: planar(x) * (1 / 255))


@row("to-pixels", "and back", 108)
def _(s: Size) -> Job:
    x = tensor("nchw", s.n(16), C(3), s(1080), s(1920), dtype=f16)
    return Job(
        {"x": x}, {"x * 64 + 128": rgb_frames(s)}, lambda x: interleaved(x.float() * 64 + 128)
    )


@row("rot90-u8", "a quarter turn of 16 RGB frames", 95)
def _(s: Size) -> Job:
    turned = {'flip<"w">(rename<"hw", "wh">(x))': rgb_frames(s, 16, 1920, 1080)}
    return Job({"x": rgb_frames(s)}, turned, lambda x: x.rot90(-1, (1, 2)), tolerance=0)


@row("lut-u8", "16 RGB frames through a table", 71)
def _(s: Size) -> Job:
    inputs = {"x": rgb_frames(s).kept(), "t": tensor("i", C(256), dtype=u8)}
    return Job(inputs, {'gather<"i">(t, x)': rgb_frames(s)}, lambda x, t: t[x.int()], tolerance=0)


def from_bt601(y: Tensor, u: Tensor, v: Tensor) -> list[Tensor]:
    y, u, v = 1.164 * (y - 16), u - 128, v - 128
    return [y + 1.596 * v, y - 0.392 * u - 0.813 * v, y + 2.017 * u]


@row("nv12-rgb", "16 NV12 frames to RGB", 70)
def _(s: Size) -> Job:
    def peer(y: Tensor, uv: Tensor) -> Tensor:
        cells = y.float().unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
        return torch.stack(from_bt601(cells, *uv.float()[:, :, None, :, None].unbind(-1)), -1)

    n, h, w = s.n(16), s(540), s(960)
    matrix = 'taps<"cu">(size(3_c, 2_c), {0.f, 1.596f, -.392f, -.813f, 2.017f, 0.f})'
    rgb = f'1.164f * (y - 16) + sum<"u">((resize(uv, scale(2_c), nearest) - 128) * {matrix})'
    return Job(
        {
            "y": tensor("nhw", n, 2 * h, 2 * w, dtype=u8),
            "uv": tensor("nhwu", n, h, w, C(2), dtype=u8),
        },
        {rgb: tensor("nhwc", n, 2 * h, 2 * w, C(3), dtype=u8)},
        peer,
        cvcuda=cvcuda.from_yuv("NV12"),
    )


@row("remap-u8", "16 RGB frames through a lens's map", 195)
def _(s: Size) -> Job:
    x = rgb_frames(s)
    h, w = x.shape[1:3]

    def barrel(axis: int) -> Tensor:
        ys, xs = places(torch.empty(0), h, w)
        ys, xs = ys - h / 2, xs - w / 2
        return (h, w)[axis] / 2 + (ys, xs)[axis] * (1 - 5e-8 * (ys * ys + xs * xs))

    ys, xs = (tensor("hw", h, w).made(partial(barrel, axis), fixed=True) for axis in range(2))
    return Job(
        {"x": x, "ys": ys, "xs": xs},
        {"sample(x, ys, xs, linear)": x},
        lambda x, ys, xs: interleaved(sampled(planar(x).float(), ys, xs)),
        cvcuda=cvcuda.remap,
    )


@row("warp-u8", "16 RGB frames turned by 10 degrees", 185)
def _(s: Size) -> Job:
    x = rgb_frames(s)
    h, w = x.shape[1:3]
    matrix = [[0.985, -0.174, 108 * h / 1080], [0.174, 0.985, -158 * h / 1080]]

    def peer(x: Tensor, m: Tensor) -> Tensor:
        rows, columns = places(m, h, w)
        xs, ys = (m[i, 0] * columns + m[i, 1] * rows + m[i, 2] for i in range(2))
        return interleaved(sampled(planar(x).float(), ys, xs))

    return Job(
        {"x": x, "m": tensor("ij", C(2), C(3)).made(lambda: torch.tensor(matrix), fixed=True)},
        {f"warp_affine(x, m, size(rt({h}), rt({w})), linear)": x},
        peer,
        cvcuda=cvcuda.warp(matrix),
    )


@row("perspective-u8", "16 RGB frames through a homography", 200)
def _(s: Size) -> Job:
    x = rgb_frames(s)
    h, w = x.shape[1:3]
    k = h / 1080
    matrix = [[0.985, -0.1, 58 * k], [0.1, 0.985, -58 * k], [2e-5 / k, 1e-5 / k, 1]]

    def peer(x: Tensor, m: Tensor) -> Tensor:
        rows, columns = places(m, h, w)
        xs, ys, depth = (m[i, 0] * columns + m[i, 1] * rows + m[i, 2] for i in range(3))
        return interleaved(sampled(planar(x).float(), ys / depth, xs / depth))

    return Job(
        {"x": x, "m": tensor("ij", C(3), C(3)).made(lambda: torch.tensor(matrix), fixed=True)},
        {f"warp_perspective(x, m, size(rt({h}), rt({w})), linear)": x},
        peer,
        cvcuda=cvcuda.perspective(matrix),
    )


def letterbox(s: Size, n: int, frame: tuple[int, int], fitted: tuple[int, int], margin: int) -> Job:
    x = rgb_frames(s, n, *frame)
    height, w = s(fitted[0]) + 2 * margin, s(fitted[1])
    h = round(x.shape[1] * (w / x.shape[2]))
    top = (height - h) // 2

    def peer(x: Tensor, means: Tensor, deviations: Tensor) -> Tensor:
        small = functional.interpolate(planar(x).float(), (h, w), mode="bilinear")
        boxed = functional.pad(small, (0, 0, top, height - h - top), value=114).flip(1)
        return (boxed - means) / deviations

    boxed = f"examples::letterbox(x, rt({height}), rt({w}))"
    return Job(
        {"x": x},
        {boxed: tensor("nchw", s.n(n), C(3), height, w, dtype=f16)},
        peer,
        include="examples/vision/letterbox.hpp",
        tolerance=HALF,
        prepare=lambda x: [x, *torch.tensor([MEANS, DEVIATIONS], device=x.device)[..., None, None]],
    )


row.add(
    "D2",
    "letterbox: 64 BGR frames of 720p, linear to 360x640, pad, to RGB, normalise; f16",
    lambda s: letterbox(s, 64, (720, 1280), (360, 640), 140),
    1.35,
    "floor",
)
row.add(
    "D2b",
    "the same from 32 frames of 1080p to 720p",
    lambda s: letterbox(s, 32, (1080, 1920), (720, 1280), 8),
    175,
)


def crops(plane: Tensor, frames: Tensor, boxes: Tensor, side: int) -> Tensor:
    """By indexing, which compiles to one kernel; grid_sample would need a frame for each box."""

    def taps(low: Tensor, high: Tensor, extent: int) -> list[tuple[Tensor, Tensor]]:
        at = low + (high - low) * (torch.arange(side, device=low.device) + 0.5) / side - 0.5
        first = at.floor()
        weights = [1 - (at - first), at - first]
        return [((first.int() + i).clamp(0, extent - 1), weights[i]) for i in range(2)]

    return total(
        [
            plane[frames[:, None, None], y[:, :, None], x[:, None]] * u[:, :, None] * v[:, None]
            for y, u in taps(boxes[:, 0:1], boxes[:, 2:3], plane.shape[1])
            for x, v in taps(boxes[:, 1:2], boxes[:, 3:4], plane.shape[2])
        ]
    )


@row("V1", "256 boxes in 8 NV12 frames to 3x224x224, f16", 120)
def _(s: Size) -> Job:
    count, side = s.n(256), s(224)
    sides = [(96 + n * 101 % 257, 96 + n * 59 % 257) for n in range(count)]
    starts = [(n * 131 % (1080 - h), n * 313 % (1920 - w)) for n, (h, w) in enumerate(sides)]
    corners = [(y, x, y + h, x + w) for (y, x), (h, w) in zip(starts, sides, strict=True)]
    share = min(sum(h * w for h, w in sides) / (8 * 1080 * 1920), 1)

    def peer(luma: Tensor, chroma: Tensor, frames: Tensor, boxes: Tensor) -> Tensor:
        u, v = (crops(plane, frames, boxes / 2, side) for plane in chroma.unbind(3))
        rgb = zip(
            from_bt601(crops(luma, frames, boxes, side), u, v), MEANS, DEVIATIONS, strict=True
        )
        return torch.stack([((x.clamp(0, 255) - m) * (1 / d)).half() for x, m, d in rgb], 1)

    inputs = {
        "luma": tensor("nhw", 8, 1080, 1920, dtype=u8).part(share),
        "chroma": tensor("nhwu", 8, 540, 960, C(2), dtype=u8).part(share),
        "frames": tensor("n", count, dtype=i32).made(lambda: torch.arange(count) // 32),
        "boxes": tensor("nb", count, C(4)).made(lambda: torch.tensor(corners), fixed=True),
    }
    y = tensor("nchw", count, C(3), side, side, dtype=f16)
    outputs = {f"examples::nv12_crops(luma, chroma, frames, boxes, rt({side}))": y}
    return Job(inputs, outputs, peer, include="examples/vision/nv12.hpp", tolerance=HALF)
