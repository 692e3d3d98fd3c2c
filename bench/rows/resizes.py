"""`resize` and its gradients."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows import cvcuda
from bench.rows.common import FLOAT, HALF, gradients, interleaved, planar, rgb_frames, rgb_planes
from bench.spec import C, Family, Job, Operand, Size, f16, tensor, u8, u16

row = Family("pixels")


def aligned_sources(old: int, new: int, like: Tensor) -> Tensor:
    """interpolate() refuses align_corners with nearest, so the peers index instead."""
    return (2 * (old - 1) * torch.arange(new, device=like.device) + new - 1) // (2 * (new - 1))


def nearest(s: Size, *, backward: bool) -> Job:
    (h, w), (rows, columns) = (s(180), s(320)), (s(400), s(711))
    x, y = (tensor("nchw", s.n(8), C(64), *sides) for sides in ((h, w), (rows, columns)))
    options = f"size(rt({rows}), rt({columns})), nearest, align_corners"

    def forward(x: Tensor) -> Tensor:
        return x[:, :, aligned_sources(h, rows, x)[:, None], aligned_sources(w, columns, x)]

    def exact(x: Tensor, dy: Tensor) -> Tensor:
        return gradients(forward)(x.double(), dy.double())[0]

    def gradient(x: Tensor, dy: Tensor) -> Tensor:
        """That of interpolate(), which picks other pixels but does the same work."""
        return torch.ops.aten.upsample_nearest2d_backward(dy, [rows, columns], x.shape)

    if not backward:
        return Job({"x": x}, {f"resize(x, {options})": y}, forward, tolerance=0)
    return Job(
        {"x": x.part(0), "dy": y},
        {f'grad<"x">(resize(let<"x">(x), {options}), dy)': x},
        gradient,
        operations=y.size,
        tolerance=FLOAT,
        reference=exact,
    )


row.add(
    "A8",
    "nearest, align_corners, 8x64x180x320 to 400x711",
    partial(nearest, backward=False),
    1.1,
    "floor",
)
row.add(
    "A9",
    "its gradient",
    partial(nearest, backward=True),
    1.1,
    "floor",
)


@row("A10", "linear, 16x150x128x128 to 256x256, f16", 1.3, "floor")
def _(s: Size) -> Job:
    x, y = (tensor("nchw", s.n(16), C(150), k * s(128), k * s(128), dtype=f16) for k in (1, 2))
    side = y.shape[2]
    return Job(
        {"x": x},
        {f"resize(x, size(rt({side}), rt({side})), linear)": y},
        lambda x: functional.interpolate(x, (side, side), mode="bilinear"),
        tolerance=HALF,
        precise=True,
    )


@row("X16", "the same with 128 channels, NHWC")
def _(s: Size) -> Job:
    x, y = (tensor("nhwc", s.n(16), k * s(128), k * s(128), C(128), dtype=f16) for k in (1, 2))
    side = y.shape[2]
    return Job(
        {"x": x},
        {f"resize(x, size(rt({side}), rt({side})), linear)": y},
        lambda x: interleaved(functional.interpolate(planar(x), (side, side), mode="bilinear")),
        tolerance=HALF,
        precise=True,
    )


@row("A11", "gradient of linear, 8x150x128x128 to 256x256", 1.3, "floor")
def _(s: Size) -> Job:
    x, y = (tensor("nchw", s.n(8), C(150), k * s(128), k * s(128)) for k in (1, 2))
    side = y.shape[2]
    return Job(
        {"x": x.part(0), "dy": y},
        {f'grad<"x">(resize(let<"x">(x), size(rt({side}), rt({side})), linear), dy)': x},
        lambda x, dy: torch.ops.aten.upsample_bilinear2d_backward(dy, [side] * 2, x.shape, False),
        tolerance=FLOAT,
        precise=True,
        compiles=False,
    )


def antialiased(x: Tensor, h: int, w: int) -> Tensor:
    """Beyond the edges heddle repeats them, where PyTorch drops those taps."""
    return functional.interpolate(x, (h, w), mode="bicubic", antialias=True)


def cubic_weights(old: int, new: int, like: Tensor) -> Tensor:
    """Of Keys's cubic with a = -0.5 and antialias, as a matrix. The edges go on outside."""
    step = old / new
    width = max(step, 1)
    margin = int(2 * width) + 2
    at = torch.arange(-margin, old + margin, device=like.device)
    centres = (torch.arange(new, device=like.device).double()[:, None] + 0.5) * step - 0.5
    d = ((at - centres).abs() / width).clamp(max=2)
    weights = torch.where(d < 1, (1.5 * d - 2.5) * d * d + 1, -0.5 * (d - 1) * (d - 2) ** 2)
    weights /= weights.sum(1, keepdim=True)
    return weights.new_zeros(new, old).index_add_(1, at.clamp(0, old - 1), weights)


def shrunk(x: Tensor, h: int, w: int) -> Tensor:
    """What heddle's antialiased cubic gives, in `double`."""
    return cubic_weights(x.shape[2], h, x) @ x.double() @ cubic_weights(x.shape[3], w, x).T


def shrink(x: Operand, y: Operand) -> Job:
    h, w = (y.shape[y.axes.index(axis)] for axis in "hw")
    of_bytes = x.dtype == u8

    def by(resize: Callable[[Tensor, int, int], Tensor], x: Tensor) -> Tensor:
        return interleaved(resize(planar(x).float(), h, w)) if of_bytes else resize(x, h, w)

    return Job(
        {"x": x},
        {f"resize(x, size(rt({h}), rt({w})), cubic(-0.5), antialias)": y},
        partial(by, antialiased),
        reference=partial(by, shrunk),
        tolerance=HALF if of_bytes else FLOAT,
        compiles=of_bytes,
        cvcuda=cvcuda.pillow_cubic(from_planes=not of_bytes, to_planes=not of_bytes),
    )


row.add(
    "A13",
    "cubic(-0.5), antialias, 32x3x1080x1920 to 224x398",
    lambda s: shrink(rgb_planes(s, 32), tensor("nchw", s.n(32), C(3), s(224), s(398))),
    1.6,
    "floor",
)
row.add(
    "X14",
    "the same in u8 HWC",
    lambda s: shrink(rgb_frames(s, 32), rgb_frames(s, 32, 224, 398)),
    190,
    apart={"CV-CUDA": 537},
)


@row("pillow-u8", "Pillow's bicubic of 16 RGB frames to f16 planes of 224x398", 150)
def _(s: Size) -> Job:
    h, w = s(224), s(398)
    y = tensor("nchw", s.n(16), C(3), h, w, dtype=f16)
    return Job(
        {"x": rgb_frames(s)},
        {f"resize(x, size(rt({h}), rt({w})), pillow::bicubic) * (1 / 255.f)": y},
        lambda x: antialiased(planar(x).float(), h, w) / 255,
        tolerance=1e-2,
        cvcuda=cvcuda.pillow_cubic(to_planes=True),
    )


def resize_frames(s: Size, n: int, old: int, new: int, method: str, dtype: torch.dtype = u8) -> Job:
    """From 16:9 frames of `old` rows to those of `new`."""
    x, y = (tensor("nhwc", s.n(n), s(e), s(e * 16 // 9), C(3), dtype=dtype) for e in (old, new))
    h, w = y.shape[1:3]
    return Job(
        {"x": x},
        {f"resize(x, size(rt({h}), rt({w})), {method})": y},
        lambda x: interleaved(
            functional.interpolate(planar(x).float(), (h, w), mode=f"bi{method}")
        ),
        tolerance=HALF,
        cvcuda=cvcuda.resize(method.upper()),
    )


row.add(
    "X13",
    "linear, 32 RGB frames of 1080p to 720p",
    lambda s: resize_frames(s, 32, 1080, 720, "linear"),
    115,
)
row.add("X15", "the same in 16 bits", lambda s: resize_frames(s, 32, 1080, 720, "linear", u16))
row.add(
    "cubic-up-u8",
    "cubic, 16 RGB frames of 720p to 1080p",
    lambda s: resize_frames(s, 16, 720, 1080, "cubic"),
    120,
)


@row("area-u8", "area, 8 RGB frames of 2160p to 540p", 90)
def _(s: Size) -> Job:
    y = rgb_frames(s, 8, 540, 960)
    n, h, w, _ = y.shape
    return Job(
        {"x": tensor("nhwc", n, 4 * h, 4 * w, C(3), dtype=u8)},
        {f"resize(x, size(rt({h}), rt({w})), area)": y},
        lambda x: x.float().reshape(n, h, 4, w, 4, -1).mean((2, 4)),
        cvcuda=cvcuda.resize("AREA"),
    )


@row("trilinear", "linear x2 of 2x16x64x64x64", 125)
def _(s: Size) -> Job:
    x, y = (tensor("ncdhw", s.n(2), C(16), *[k * s(64)] * 3) for k in (1, 2))
    return Job(
        {"x": x},
        {'resize<"dhw">(x, scale(2_c), linear)': y},
        lambda x: functional.interpolate(x, scale_factor=2, mode="trilinear"),
    )
