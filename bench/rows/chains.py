"""Several filters in a row, with what lies between them. Most are the examples."""

from collections.abc import Sequence
from functools import partial
from math import sqrt

import torch
from torch import Tensor
from torch._inductor.inductor_prims import force_stride_order
from torch.nn import functional

from bench.rows.common import (
    CHAINED,
    FLOAT,
    LONE_SUM,
    around,
    blurred,
    box_sums,
    depthwise,
    doubled,
    gradients,
    interleaved,
    permutation,
    places,
    rgb_planes,
    separably,
    shifted,
    total,
    with_gaussian,
)
from bench.spec import C, Family, Job, Operand, Size, tensor, u8

row = Family("windows")


def sixty_fourths(x: Operand, offset: float = 0) -> Operand:
    return x.made(lambda: torch.randint(-64, 65, x.shape) / 64 + offset)


def crop_and_filter(s: Size, result: str) -> Job:
    """`result` is a layout, or "gradients". No input of the relu is so near 0 that it could fall on
    either side: its sums are exact, and the bias is half a step off."""
    n, kept = s.n(32), s(240)
    x, y = (tensor("nchw", n, C(16), side, side) for side in (kept + 16, 2 * kept))
    f, b = tensor("crs", C(16), C(5), C(5)), tensor("c", C(16))
    inputs = {"x": x.part((kept / (kept + 16)) ** 2), "f": f, "b": b, "order": permutation("n", n)}

    def peer(x: Tensor, f: Tensor, b: Tensor, order: Tensor) -> Tensor:
        big = functional.interpolate(x[order, :, 8 : 8 + kept, 8 : 8 + kept], scale_factor=2)
        return (depthwise(big, f, padding=(2, 2)) + b[:, None, None]).relu()

    def chain(x: str, f: str, b: str) -> str:
        crop = f'narrow<"hw">(gather<"n">({x}, order), start(8, 8), size(rt({kept}), rt({kept})))'
        return f"relu(conv(resize({crop}, scale(2_c, 2_c), nearest), {f}, same) + {b})"

    job = partial(Job, tolerance=FLOAT, precise=True, operations=50 * y.size, both_ways=True)
    if result == "nchw":
        return job(inputs, {chain("x", "f", "b"): y}, peer)
    if result == "nhwc":
        last = tensor("nhwc", n, 2 * kept, 2 * kept, C(16))
        return job(inputs, {chain("x", "f", "b"): last}, lambda *given: interleaved(peer(*given)))
    inputs |= {
        "x": sixty_fourths(inputs["x"]),
        "f": sixty_fourths(f),
        "b": sixty_fourths(b, 2**-13),
    }
    named = chain(*(f'let<"{name}">({name})' for name in "xfb"))
    return job(
        inputs | {"upstream": y},
        {'grad<"x">(y, dy)': x, 'grad<"f">(y, dy)': f.kept(), 'grad<"b">(y, dy)': b.kept()},
        gradients(peer, 3),
        f'const auto y = let<"y">({named}); const auto dy = let<"dy">(upstream);',
        operations=150 * y.size,
        sorts=True,
    )


row.add(
    "D1",
    "32x16x256x256: gather, narrow to 240x240, nearest x2, depthwise 5x5, bias, relu",
    partial(crop_and_filter, result="nchw"),
    1.45,
    "floor",
    apart={"XLA": 887},
)
row.add("X1", "D1 stored as NHWC", partial(crop_and_filter, result="nhwc"))
Family("layers").add(
    "E1",
    "D1's gradients for input, filter and bias",
    partial(crop_and_filter, result="gradients"),
    700,
)


def mean_ssim(x: Tensor, y: Tensor, taps: Tensor) -> Tensor:
    mx, my, squares, xy = (separably(v, taps, padding=5) for v in (x, y, x * x + y * y, x * y))
    lights = mx * mx + my * my
    above = (2 * mx * my + 1e-4) * (2 * (xy - mx * my) + 9e-4)
    return (above / ((lights + 1e-4) * (squares - lights + 9e-4))).mean()


def ssim(s: Size, *, backward: bool) -> Job:
    """The direct method has five separable filters and 20 more operations; the gradient adds 3."""
    shape = rgb_planes(s).shape

    def picture(own: float) -> Tensor:
        torch.manual_seed(2)
        common, noise = torch.rand(2, *shape)
        return common.lerp(noise, own)

    inputs = {name: rgb_planes(s).made(partial(picture, k)) for name, k in (("x", 0), ("y", 0.3))}
    job = partial(
        Job,
        inputs,
        include="examples/filters/ssim.hpp",
        tolerance=CHAINED,
        precise=True,
        prepare=with_gaussian(11, 1.5),
    )
    if not backward:
        return job(
            {"examples::ssim(x, y)": tensor("")}, mean_ssim, operations=240 * inputs["x"].size
        )

    def both(x: Tensor, y: Tensor, taps: Tensor) -> Sequence[Tensor]:
        return list(torch.func.grad_and_value(mean_ssim)(x, y, taps))

    return job(
        {'grad<"x">(value)': rgb_planes(s).kept(), "value": tensor("")},
        both,
        'const auto value = let<"value">(examples::ssim(let<"x">(x), y));',
        operations=400 * inputs["x"].size,
    )


# D4's target is 0.55 times what the hand-written kernels take.
row.add(
    "D4",
    "mean SSIM of two 8x3x1080x1920, 11 taps",
    partial(ssim, backward=False),
    0.55 * 910,
    apart={"fused-ssim": 910, "XLA": 2261},
)
row.add(
    "E2",
    "D4's value and its gradient for one image",
    partial(ssim, backward=True),
    850,
    apart={"fused-ssim": 2464},
)


def stored(x: Tensor) -> Tensor:
    """Has the compiler keep `x` in memory, where it would compute it for each use."""
    return force_stride_order(x, x.stride()) if torch.compiler.is_compiling() else x


@row("D5", "Harris response of 16x3x1536x2560", 1.3, "floor")
def _(s: Size) -> Job:
    def box(v: Tensor) -> Tensor:
        return total(shifted(total(shifted(v, 3, 1)), 1, 3))

    def peer(rgb: Tensor) -> Tensor:
        grey = stored(0.299 * rgb[:, 0] + 0.587 * rgb[:, 1] + 0.114 * rgb[:, 2])
        along, down = grey[:, :, 2:] - grey[:, :, :-2], grey[:, 2:] - grey[:, :-2]
        dx = (along[:, :-2] + 2 * along[:, 1:-1] + along[:, 2:]) / 8
        dy = (down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]) / 8
        xx, yy, xy = box(dx * dx), box(dy * dy), box(dx * dy)
        return xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)

    n, h, w = s.n(16), s(1536), s(2560)
    return Job(
        {"x": tensor("nchw", n, C(3), h, w)},
        {"examples::harris(x)": tensor("nhw", n, h - 4, w - 4)},
        peer,
        include="examples/filters/harris.hpp",
        tuning={  # one kernel for all that follows the grey image
            "realize_reads_threshold": 99,
            "realize_acc_reads_threshold": 99,
            "realize_opcount_threshold": 999,
        },
        tolerance=CHAINED,
        precise=True,
    )


@row("F1", "unsharp mask of 8x3x1080x1920, 9 taps", 0.5, "compile")
def _(s: Size) -> Job:
    x = rgb_planes(s)
    return Job(
        {"x": x},
        {"examples::unsharp(x, 2, 1.5f)": x},
        lambda x, taps: x + 1.5 * (x - blurred(x, taps)),
        include="examples/filters/unsharp.hpp",
        operations=36 * x.size,
        tolerance=FLOAT,
        precise=True,
        prepare=with_gaussian(9, 2),
    )


def activated(x: Tensor, bias: Tensor, taps: Tensor) -> Tensor:
    fine = doubled(doubled(x + bias[:, None, None], taps[:, None], 5), taps[None], 5)
    return separably(functional.leaky_relu(fine * sqrt(32), 0.2).clamp(-256, 256), taps, 2, 5)


def filtered_relu(s: Size, *, backward: bool) -> Job:
    """A layer of StyleGAN3."""
    x = tensor("nchw", s.n(4), 128, s(256), s(256))
    inputs = {"x": x, "bias": tensor("c", 128), "f": tensor("r", C(12)).scaled(0.5)}
    products = x.size * (6 * 6 + 3 * 12)
    job = partial(Job, include="examples/filters/filtered_relu.hpp", precise=True, both_ways=True)
    if not backward:
        outputs = {"examples::filtered_relu(x, bias, f)": x}
        return job(inputs, outputs, activated, operations=2 * products, tolerance=FLOAT)
    return job(
        inputs | {"dy": x},
        {"examples::filtered_relu_gradient(x, bias, f, dy)": x},
        gradients(activated),
        operations=3 * products,
        tolerance=LONE_SUM,
    )


row.add(
    "F2",
    "filtered leaky ReLU of 4x128x256x256, 12 taps",
    partial(filtered_relu, backward=False),
    330,
)
row.add("F3", "its gradient", partial(filtered_relu, backward=True), 600)


@row("F4", "Bayer demosaic of 4x2160x3840")
def _(s: Size) -> Job:
    n, h, w = s.n(4), s(2160), s(3840)

    def peer(raw: Tensor) -> Tensor:
        taps = shifted(functional.pad(raw, [2] * 4, "reflect"), 5, 5)

        def pair(y: int, x: int) -> Tensor:
            return taps[12 + 5 * y + x] + taps[12 - 5 * y - x]

        corners, far = pair(1, 1) + pair(1, -1), pair(0, 2) + pair(2, 0)
        green = (4 * raw + 2 * (pair(0, 1) + pair(1, 0)) - far) / 8
        beside = (5 * raw + 4 * pair(0, 1) - corners - pair(0, 2) + pair(2, 0) / 2) / 8
        above = (5 * raw + 4 * pair(1, 0) - corners - pair(2, 0) + pair(0, 2) / 2) / 8
        diagonal = (6 * raw + 2 * corners - 1.5 * far) / 8
        ys, xs = (at % 2 for at in places(raw.new_empty(0, dtype=torch.int32), h, w))
        red, blue = (
            raw.where(xs == own, beside).where(ys == own, above.where(xs == own, diagonal))
            for own in range(2)
        )
        return torch.stack([red, green.where(ys == xs, raw), blue], 1)

    return Job(
        {"x": tensor("nhw", n, h, w)},
        {"examples::demosaic(x)": tensor("nchw", n, C(3), h, w)},
        peer,
        include="examples/filters/demosaic.hpp",
        tolerance=FLOAT,
        precise=True,
    )


@row("guided9", "9x9 guided filter of 16 grey images of 1080p", 450)
def _(s: Size) -> Job:
    def peer(i: Tensor, p: Tensor) -> Tensor:
        mi, mp, ip, ii = (box_sums(v, 9) / 81 for v in (i, p, i * p, i * i))
        a = (ip - mi * mp) / (ii - mi * mi + 0.01)
        return (box_sums(a, 9) * i + box_sums(mp - a * mi, 9)) / 81

    x = tensor("nhw", s.n(16), s(1080), s(1920))
    setup = """const auto m = [](auto v) { return conv(v, box(size(9_c)), same) / 81; };
    const auto mi = let<"mi">(m(i));
    const auto mp = let<"mp">(m(p));
    const auto a = let<"a">((m(i * p) - mi * mp) / (m(i * i) - mi * mi + 0.01f));"""
    return Job({"i": x, "p": x}, {"m(a) * i + m(mp - a * mi)": x}, peer, setup)


@row("stereo64", "block matching of two 720p pairs, 9x9, 64 disparities", 220)
def _(s: Size) -> Job:
    x, y = (tensor("nhw", s.n(2), s(720), s(1280), dtype=t) for t in (u8, torch.float32))

    def peer(a: Tensor, b: Tensor) -> Tensor:
        right = functional.pad(b.float(), (63, 0)).unfold(2, x.shape[2], 1).transpose(1, 2)
        return box_sums((a[:, None] - right).abs(), 9).amin(1)

    rows = 'im2col(rename<"h", "y">(b), window(64_c), padding(before(63_c), after(0_c)))'
    return Job(
        {"a": x, "b": x},
        {'amin<"e">(conv(abs(a - rename<"y", "h">(right)), box(size(9_c)), same))': y},
        peer,
        f'const auto right = rename<"s", "e">({rows});',
        operations=64 * 14 * x.size,
        both_ways=True,
    )


@row("V3", "RAFT's upsampling of 16 flows to 440x1024", 1, "compile")
def _(s: Size) -> Job:
    n, h, w = s.n(16), s(55), s(128)

    def peer(flow: Tensor, mask: Tensor) -> Tensor:
        neighbours = torch.stack(around(8 * flow, 3), 2)[:, :, :, None, None]
        cells = (mask.flatten(1, 2).softmax(1)[:, None] * neighbours).sum(2)
        return cells.permute(0, 1, 4, 2, 5, 3)

    return Job(
        {
            "flow": tensor("nchw", n, C(2), h, w),
            "mask": tensor("nrsijhw", n, C(3), C(3), C(8), C(8), h, w),
        },
        {"y": tensor("nchw", n, C(2), 8 * h, 8 * w)},
        peer,
        "go(assign(examples::cells_of(y), examples::convex_upsampling(flow, mask)));",
        runs_itself=True,
        include="examples/vision/raft.hpp",
        tolerance=FLOAT,
        precise=True,
    )
