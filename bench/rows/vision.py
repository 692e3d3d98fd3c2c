"""The operators of <heddle/vision.hpp>, on 1080p frames. None may be slower than its best peer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from math import cos, radians, sin

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows import cvcuda
from bench.rows.common import (
    around,
    blurred,
    box_sums,
    grey_frames,
    interleaved,
    places,
    planar,
    rgb_frames,
    sampled,
    shifted,
    total,
)
from bench.spec import ROWS, C, Family, Job, Operand, Peer, Size, i32, tensor, u8

HEADER = "heddle/vision.hpp"
Frames = Callable[[Size], Operand]


def add(
    name: str, title: str, job: Callable[[Size], Job], must: float = 1, of: str = "peer"
) -> None:
    Family("vision").add(
        f"vision-{name}", title, lambda s: replace(job(s), include=HEADER), must, of
    )


def in_place(
    frames: Frames,
    written: str,
    peer: Peer,
    rival: cvcuda.Maker | None = None,
    *,
    tolerance: float | None = None,
) -> Callable[[Size], Job]:
    """For a result of the frames' own shape."""
    return lambda s: Job(
        {"x": frames(s)}, {f"vision::{written}": frames(s)}, peer, cvcuda=rival, tolerance=tolerance
    )


def like_row(name: str, written: str) -> Callable[[Size], Job]:
    """The job and the peers of a row that spells it out."""

    def job(s: Size) -> Job:
        own = ROWS[name].job(s)
        return replace(
            own, outputs={f"vision::{written}": y for y in own.outputs.values()}, setup=""
        )

    return job


def mixed(x: Tensor, matrix: list[list[float]]) -> Tensor:
    return torch.stack(
        [total([k * v for k, v in zip(line, x.unbind(-1), strict=True)]) for line in matrix], -1
    )


def to_hsv(x: Tensor) -> Tensor:
    r, g, b = x.float().unbind(3)
    v = r.maximum(g).maximum(b)
    d = v - r.minimum(g).minimum(b)
    hue = (g - b).where(v == r, (b - r + 2 * d).where(v == g, r - g + 4 * d)) / d.clamp(1) * 30
    return torch.stack([hue.where(hue >= -0.5, hue + 180), 255 * d / v.clamp(1), v], 3)


def from_hsv(x: Tensor) -> Tensor:
    h, s, v = x.float().unbind(3)
    sectors = [(start + h / 30) % 6 for start in (5, 3, 1)]
    return torch.stack([v - v * s / 255 * k.minimum(4 - k).clamp(0, 1) for k in sectors], 3)


def to_lab(x: Tensor) -> Tensor:
    v = x / 255
    light = (v / 12.92).where(v <= 0.04045, ((v + 0.055) / 1.055) ** 2.4)
    t = mixed(
        light,
        [[0.43395, 0.37622, 0.18983], [0.21267, 0.71516, 0.07217], [0.01776, 0.10948, 0.87277]],
    )
    fx, fy, fz = (t ** (1 / 3)).where(t > 0.008856, 7.787 * t + 4 / 29).unbind(3)
    return torch.stack([295.8 * fy - 40.8, 500 * (fx - fy) + 128, 200 * (fy - fz) + 128], 3)


def from_lab(x: Tensor) -> Tensor:
    lightness, a, b = x.float().unbind(3)
    fy = (lightness + 40.8) / 295.8
    f = torch.stack([fy + (a - 128) / 500, fy, fy - (b - 128) / 200], 3)
    t = (f**3).where(f > 6 / 29, (f - 4 / 29) / 7.787)
    light = mixed(
        t,
        [[3.07993, -1.53715, -0.54278], [-0.92124, 1.87599, 0.04524], [0.05289, -0.20404, 1.15115]],
    ).clamp(0, 1)
    return 255 * (12.92 * light).where(light <= 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055)


add("grey", "16 BGR frames to grey", like_row("grey-u8", 'rgb_to_grey(flip<"c">(x))'))
for name, peer, code in (
    ("rgb_to_hsv", to_hsv, "RGB2HSV"),
    ("hsv_to_rgb", from_hsv, "HSV2RGB"),
    ("rgb_to_lab", to_lab, "RGB2Lab"),
    ("lab_to_rgb", from_lab, "Lab2RGB"),
):
    converted = in_place(
        rgb_frames, f"{name}(x, vision::eight_bit)", peer, cvcuda.colour(code), tolerance=1e-2
    )
    add(name.replace("_to_", "-"), f"`{name}` of 16 frames", converted)
add(
    "bgr-hsv",
    "16 BGR frames to HSV",
    in_place(
        rgb_frames,
        'rgb_to_hsv(flip<"c">(x), vision::eight_bit)',
        lambda x: to_hsv(x.flip(3)),
        cvcuda.colour("BGR2HSV"),
        tolerance=1e-2,
    ),
    104,
    "us",
)


def graded(s: Size) -> Job:
    def peer(x: Tensor, table: Tensor) -> Tensor:
        grid = (x * (2 / 255) - 1)[None]
        return interleaved(
            functional.grid_sample(planar(table[None]).float(), grid, align_corners=True)
        )

    table = tensor("dhwc", 33, 33, 33, C(3), dtype=u8)
    return Job(
        {"x": rgb_frames(s), "t": table},
        {"vision::lut3d(x, t, vision::eight_bit)": rgb_frames(s)},
        peer,
    )


add("lut3d", "16 frames through a table of 33^3 colours", graded)


def planes_of(s: Size, *, apart: bool) -> dict[str, Operand]:
    n, h, w = s.n(16), s(540), s(960)
    luma, half = tensor("nhw", n, 2 * h, 2 * w, dtype=u8), tensor("nhw", n, h, w, dtype=u8)
    chroma = (
        {"u": half, "v": half} if apart else {"chroma": tensor("nhwc", n, h, w, C(2), dtype=u8)}
    )
    return {"luma": luma} | chroma


def decoded(s: Size, *, apart: bool) -> Job:
    planes, peer = planes_of(s, apart=apart), ROWS["nv12-rgb"].job(s).peer
    written = f"vision::{'i420' if apart else 'nv12'}_to_rgb({', '.join(planes)}, vision::bt601)"
    return Job(
        planes,
        {written: tensor("nhwc", *planes["luma"].shape, C(3), dtype=u8)},
        (lambda y, u, v: peer(y, torch.stack([u, v], 3))) if apart else peer,
        cvcuda=cvcuda.from_yuv("I420" if apart else "NV12"),
    )


def encoded(s: Size, *, apart: bool) -> Job:
    def peer(x: Tensor) -> list[Tensor]:
        luma = mixed(x.float(), [[0.2568, 0.5041, 0.0979]]) + 16
        means = interleaved(functional.avg_pool2d(planar(x).float(), 2))
        chroma = mixed(means, [[-0.1482, -0.291, 0.4392], [0.4392, -0.3678, -0.0714]]) + 128
        return [luma, *(chroma.unbind(3) if apart else [chroma])]

    planes = planes_of(s, apart=apart)
    return Job(
        {"x": tensor("nhwc", *planes["luma"].shape, C(3), dtype=u8)},
        {f"planes.{name}": y for name, y in planes.items()},
        peer,
        f"const auto planes = vision::rgb_to_{'i420' if apart else 'nv12'}(x, vision::bt601);",
        cvcuda=cvcuda.to_yuv("I420" if apart else "NV12"),
    )


for form, apart in ("nv12", False), ("i420", True):
    add(f"{form}-rgb", f"16 {form.upper()} frames to RGB", partial(decoded, apart=apart))
    add(f"rgb-{form}", f"16 RGB frames to {form.upper()}", partial(encoded, apart=apart))


def letterbox(s: Size) -> Job:
    x, side = rgb_frames(s), s(640)
    factor = side / max(x.shape[1:3])
    h, w = (round(extent * factor) for extent in x.shape[1:3])
    margins = [m for room in (side - w, side - h) for m in (room // 2, room - room // 2)]

    def peer(x: Tensor) -> Tensor:
        small = functional.interpolate(planar(x).float(), (h, w), mode="bilinear")
        return interleaved(functional.pad(small, margins, value=114))

    y = tensor("nhwc", x.shape[0], side, side, C(3), dtype=u8)
    return Job(
        {"x": x.part(min(2 * factor, 1))},
        {f"vision::letterbox(x, rt({side}), rt({side}))": y},
        peer,
    )


def rotate(s: Size) -> Job:
    h, w = rgb_frames(s).shape[1:3]
    c, n, cy, cx = cos(radians(10)), sin(radians(10)), (h - 1) / 2, (w - 1) / 2
    matrix = [[c, -n, cx - c * cx + n * cy], [n, c, cy - n * cx - c * cy]]

    def peer(x: Tensor) -> Tensor:
        planes = planar(x).float()
        rows, columns = places(planes, h, w)
        xs, ys = (a * columns + b * rows + shift for a, b, shift in matrix)
        return interleaved(sampled(planes, ys, xs))

    return in_place(rgb_frames, "rotate(x, 10)", peer, cvcuda.warp(matrix))(s)


def undistort(s: Size) -> Job:
    h, w = rgb_frames(s).shape[1:3]

    def lens(like: Tensor) -> list[Tensor]:
        rows, columns = places(like.new_empty(0, dtype=torch.float32), h, w)
        y, x = (rows - h // 2) / w, (columns - w // 2) / w
        gain = 1 - 0.3 * (x * x + y * y) + 0.1 * (x * x + y * y) ** 2
        return [y * gain * w + h // 2, x * gain * w + w // 2]

    camera = ", ".join(f"1.0 * rt({value})" for value in (w, w, w // 2, h // 2))
    job = in_place(
        rgb_frames,
        f"undistort(x, {{{camera}, -0.3, 0.1}})",
        lambda x, ys, xs: interleaved(sampled(planar(x).float(), ys, xs)),
        lambda cv, out, x: cvcuda.remap(cv, out, x, *lens(x)),
    )(s)
    return replace(job, prepare=lambda x: [x, *lens(x)])


add("letterbox", "16 frames to a canvas of 640x640", letterbox)
add("rotate", "16 frames turned by 10 degrees", rotate)
add("undistort", "16 frames undistorted; the peers' maps are not timed", undistort)


def with_binomial(x: Tensor) -> list[Tensor]:
    return [x, torch.tensor([1, 4, 6, 4, 1], device=x.device) / 16]


def pyramid(s: Size, written: str, factor: float) -> Job:
    def peer(x: Tensor, taps: Tensor) -> Tensor:
        planes = planar(x).float()
        if factor <= 1:
            return interleaved(blurred(planes, taps, round(1 / factor)))
        planes = functional.pad(
            functional.pad(planes, [1, 0, 1, 0], "reflect"), [0, 1, 0, 1], "replicate"
        )
        weights = (4 * taps.outer(taps)).expand(3, 1, 5, 5)
        return interleaved(functional.conv_transpose2d(planes, weights, None, 2, 4, 1, groups=3))

    x = rgb_frames(s, 16, *((540, 960) if factor > 1 else (1080, 1920)))
    y = tensor("nhwc", x.shape[0], *(-int(-e * factor // 1) for e in x.shape[1:3]), C(3), dtype=u8)
    rival = cvcuda.gaussian(5, 1.1) if factor == 1 else None
    return Job(
        {"x": x},
        {f"vision::{written}": y},
        peer,
        prepare=with_binomial,
        both_ways=True,
        cvcuda=rival,
    )


add("gaussian", "5x5 Gaussian of 16 frames", lambda s: pyramid(s, "gaussian_blur(x, 5_c)", 1))
add("pyramid-down", "16 frames to half their size", lambda s: pyramid(s, "pyramid_down(x)", 0.5))
add("pyramid-up", "and back", lambda s: pyramid(s, "pyramid_up(x)", 2))


def morphed(x: Tensor, steps: str) -> Tensor:
    """By the ellipse of 5x5, which lacks all but the middle of its first and last rows."""
    for step in steps:
        taps = shifted(functional.pad(x, [2] * 4, value=255 * (step == "-")), 5, 5)
        x = reduce(
            torch.minimum if step == "-" else torch.maximum, [taps[2], *taps[5:20], taps[22]]
        )
    return x


for name, steps in ("dilate", "+"), ("erode", "-"), ("opening", "-+"), ("closing", "+-"):
    under = in_place(
        grey_frames, f"{name}(x, vision::ellipse(5_c))", partial(morphed, steps=steps), tolerance=0
    )
    add(name, f"`{name}` of 32 grey frames by a 5x5 ellipse", under)

add("median", "3x3 median of 16 frames", like_row("median3-u8", "median_blur(x, 3_c)"))


def bilateral(x: Tensor) -> Tensor:
    planes = planar(x).float()
    above = below = planes.new_zeros(())
    for i, pixel in enumerate(shifted(functional.pad(planes, [3] * 4, "reflect"), 7, 7)):
        if (away := (i // 7 - 3) ** 2 + (i % 7 - 3) ** 2) <= 9:
            weight = ((pixel - planes).abs().sum(1, True).square() / -5000 - away / 8).exp()
            above, below = above + weight * pixel, below + weight
    return interleaved(above / below)


def guided(s: Size) -> Job:
    def local(v: Tensor) -> Tensor:
        for axis in 1, 2:
            v = torch.cat(
                [v.narrow(axis, 0, 4).flip(axis), v, v.narrow(axis, -4, 4).flip(axis)], axis
            )
        return box_sums(v, 9)[:, 4:-4, 4:-4] / 81

    def peer(p: Tensor, i: Tensor) -> Tensor:
        mi, mp = local(i), local(p)
        a = (local(i * p) - mi * mp) / (local(i * i) - mi * mi + 0.01)
        return local(a) * i + local(mp - a * mi)

    x = tensor("nhw", s.n(16), s(1080), s(1920))
    return Job({"p": x, "i": x}, {"vision::guided_filter(p, i, 4_c, 0.01)": x}, peer)


add(
    "bilateral",
    "bilateral filter of 16 frames, over a disc of 7",
    in_place(rgb_frames, "bilateral(x, 7_c, 50, 2)", bilateral, cvcuda.bilateral(7, 50, 2)),
)
add("guided", "9x9 guided filter of 16 grey images", guided)


def canny(x: Tensor) -> Tensor:
    padded = functional.pad(x.float(), [1] * 4, "replicate")
    a, b, c, d, _, f, g, h, i = shifted(padded, 3, 3)
    dx, dy = c - a + 2 * (f - d) + i - g, g - a + 2 * (h - b) + i - c
    a, b, c, d, m, f, g, h, i = around(dx.abs() + dy.abs(), 3)
    slanted = m > a.maximum(i).where((dx < 0) == (dy < 0), c.maximum(g))
    steep = ((m > b) & (m >= h)).where(dy.abs() > dx.abs() * (79109 / 32768), slanted)
    peak = ((m > d) & (m >= f)).where(dy.abs() < dx.abs() * (13573 / 32768), steep)
    return peak * ((m > 100).byte() + (m > 300))


def thresholded(x: Tensor) -> Tensor:
    padded = functional.pad(x.float(), [5] * 4, "replicate")
    return 255 * (x > (box_sums(padded, 11)[:, 5:-5, 5:-5] / 121).round() - 2)


def kept_grey(s: Size) -> Operand:
    return grey_frames(s).kept()


add(
    "canny",
    "Canny's weak and strong edges in 32 grey frames",
    in_place(kept_grey, "canny(x, 100, 300)", canny),
)
add(
    "threshold",
    "32 grey frames against their 11x11 means",
    in_place(
        kept_grey, "adaptive_threshold(x, 11_c, 2)", thresholded, cvcuda.adaptive_threshold(11, 2)
    ),
)


def integral(s: Size) -> Job:
    n, h, w = kept_grey(s).shape
    return Job(
        {"x": kept_grey(s)},
        {"vision::integral(x)": tensor("nhw", n, h + 1, w + 1, dtype=i32)},
        lambda x: functional.pad(x, [1, 0, 1, 0]).cumsum(2, dtype=i32).cumsum(1, dtype=i32),
    )


def counts_of(rows: Tensor) -> Tensor:
    return rows.new_zeros(len(rows), 256, dtype=i32).scatter_add_(
        1, rows.long(), rows.new_ones((), dtype=i32).expand(rows.shape)
    )


def equalized(x: Tensor) -> Tensor:
    below = counts_of(x.flatten(1)).cumsum(1)
    darkest = below.where(below > 0, below[:, -1:]).amin(1, True)
    return ((below - darkest) * (255 / (below[:, -1:] - darkest))).gather(1, x.flatten(1).long())


def clahe(x: Tensor) -> Tensor:
    n, h, w = x.shape
    high, wide = (side // 8 + bool(h % 8 or w % 8) for side in (h, w))
    whole = functional.pad(x, [0, 8 * wide - w, 0, 8 * high - h], "reflect")
    counts = counts_of(whole.view(n, 8, high, 8, wide).transpose(2, 3).reshape(64 * n, -1))
    limit, bins = max(2 * high * wide // 256, 1), torch.arange(256, device=x.device)
    over = (counts - limit).clamp(0).sum(1, True)
    gap = 256 // (over % 256).clamp(1)
    counts = counts.clamp(0, limit) + over // 256 + ((bins % gap == 0) & (bins < over % 256 * gap))
    tables = (counts.cumsum(1) * (255 / (high * wide))).round().view(n, 1, 8, 8, 256)
    rows, columns = places(tables, h, w)
    at = torch.broadcast_tensors(x / 127.5, (columns / wide - 0.5) / 3.5, (rows / high - 0.5) / 3.5)
    return functional.grid_sample(
        tables, torch.stack(at, 3)[:, None] - 1, "bilinear", "border", True
    )


add("integral", "integral images of 32 grey frames", integral)
add(
    "equalize",
    "32 grey frames equalised",
    in_place(
        kept_grey, "equalize_histogram(x)", equalized, cvcuda.operator("histogrameq", lambda _: [])
    ),
)
add(
    "clahe",
    "CLAHE of 32 grey frames in 8x8 tiles",
    in_place(kept_grey, "clahe(x, 2)", clahe, cvcuda.operator("clahe", lambda _: [2.0, (8, 8)])),
    304,
    "us",
)
