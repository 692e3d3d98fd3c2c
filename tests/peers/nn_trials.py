"""Random configurations of the operators of <heddle/nn.hpp>, beside PyTorch and torchvision."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision import ops
from trials import Trial


def features(t: Trial, channels: int, constant: str = "") -> str:
    return t.variable(
        "nchw", t.noise([t.random.randint(2, 3), channels, *t.integers(2, 2, 13)]), constant
    )


def shape_of(t: Trial) -> list[int]:
    """That of the first variable."""
    return list(t.variables[0][1].shape)


def per_channel(t: Trial, channels: int) -> str:
    return f"{t.variable('c', t.noise([channels]))}, {t.variable('c', t.noise([channels]))}"


def linear(t: Trial) -> None:
    n, tokens, c, k = t.integers(4, 1, 40)
    x, w = t.variable("nlc", t.noise([n, tokens, c])), t.variable("kc", t.noise([k, c]))
    b = t.variable("c", t.noise([k]))
    t.compare("nlc", f"hd::nn::linear({x}, {w}, {b})", partial(functional.linear))


def layer_norm(t: Trial) -> None:
    n, c = t.integers(2, 4, 200)
    x = t.variable("nc", t.noise([n, c]))
    peer = partial(lambda x, g, b: functional.layer_norm(x, [c], g, b))
    t.compare("nc", f"hd::nn::layer_norm({x}, {per_channel(t, c)})", peer)


def rms_norm(t: Trial) -> None:
    x = features(t, t.random.randint(1, 6))
    g = t.variable("chw", t.noise(shape_of(t)[1:]))
    peer = partial(lambda x, g: functional.rms_norm(x, g.shape, g, 1e-2))
    t.compare("nchw", f'hd::nn::rms_norm<"chw">({x}, {g}, 1e-2)', peer)


def group_norm(t: Trial) -> None:
    groups, each = t.integers(2, 1, 4)
    x, count = features(t, groups * each), t.program.number(groups)
    peer = partial(lambda x, g, b: functional.group_norm(x, groups, g, b))
    t.compare("nchw", f"hd::nn::group_norm({x}, {count}, {per_channel(t, groups * each)})", peer)


def instance_norm(t: Trial) -> None:
    c = t.random.randint(1, 9)
    x = features(t, c)
    peer = partial(lambda x, g, b: functional.instance_norm(x, None, None, g, b))
    t.compare("nchw", f"hd::nn::instance_norm({x}, {per_channel(t, c)})", peer)


def batch_norm(t: Trial) -> None:
    c = t.random.randint(1, 9)
    x = features(t, c)
    peer = partial(lambda x, g, b: functional.batch_norm(x, None, None, g, b, training=True))
    t.compare("nchw", f"hd::nn::batch_norm({x}, {per_channel(t, c)})", peer)


def frozen_batch_norm(t: Trial) -> None:
    c = t.random.randint(1, 9)
    x, statistics = features(t, c), [t.noise([c]), 1.1 + t.noise([c])]
    given = ", ".join(t.program.input("c", each) for each in statistics)
    m, v = (torch.tensor(each).double() for each in statistics)
    peer = partial(lambda x, g, b: functional.batch_norm(x, m, v, g, b))
    t.compare("nchw", f"hd::nn::frozen_batch_norm({x}, {given}, {per_channel(t, c)})", peer)


def cross_entropy(t: Trial) -> None:
    c = t.random.randint(2, 30)
    x, ignored = features(t, c), t.random.choice([-100, 0, 255])
    n, _, h, w = shape_of(t)
    labels = np.reshape(t.integers(n * h * w, 0, c - 1), (n, h, w))
    labels[t.noise([n, h, w]) < -0.5] = ignored
    labels[0, 0, 0] = 1
    given = f"{t.program.input('nhw', labels)}, {t.program.number(ignored)}"
    peer = partial(functional.cross_entropy, target=torch.tensor(labels), ignore_index=ignored)
    t.compare("", f"hd::nn::cross_entropy({x}, {given})", peer)


def adaptive_avg_pool(t: Trial) -> None:
    x, sides = features(t, 3), t.integers(2, 1, 15)
    written = f"hd::nn::adaptive_avg_pool({x}, {', '.join(map(t.program.number, sides))})"
    t.compare("nchw", written, partial(functional.adaptive_avg_pool2d, output_size=sides))


def pixel_shuffle(t: Trial) -> None:
    factor, c = t.integers(2, 1, 3)
    written = f"hd::nn::pixel_shuffle({features(t, c * factor**2)}, {t.program.number(factor)})"
    t.compare("nchw", written, partial(functional.pixel_shuffle, upscale_factor=factor))


def pixel_unshuffle(t: Trial) -> None:
    n, c, h, w = t.integers(4, 1, 5)
    written = f"hd::nn::pixel_unshuffle({t.variable('nchw', t.noise([n, c, 2 * h, 2 * w]))}, 2_c)"
    t.compare("nchw", written, partial(functional.pixel_unshuffle, downscale_factor=2))


def roi_align(t: Trial) -> None:
    """Some boxes lie partly or wholly outside the image."""
    x, count = features(t, t.random.randint(1, 20)), t.random.randint(1, 9)
    n, _, h, w = shape_of(t)
    frames = np.array(t.integers(count, 0, n - 1), np.int32)
    corners = np.sort((0.5 + 0.9 * t.noise([count, 2, 2])) * np.array([h, w], np.float32), 1)
    boxes, sides = corners.reshape(count, 4), t.integers(2, 1, 7)
    rois = torch.tensor(np.column_stack([frames, boxes[:, [1, 0, 3, 2]]]))
    given = [
        t.program.input("n", frames),
        t.program.input("nb", boxes),
        *map(t.program.number, sides),
    ]
    peer = partial(ops.roi_align, boxes=rois, output_size=sides, sampling_ratio=2, aligned=True)
    t.compare("nchw", f"hd::nn::roi_align({x}, {', '.join(given)})", peer)


def deform_conv(t: Trial) -> None:
    groups, each, stride, dilation = t.integers(4, 1, 2)
    n, k, padding = t.random.randint(1, 2), t.random.randint(1, 9), t.random.randint(0, 2)
    c, sides = 3 * groups * each, t.integers(2, 5, 12)
    outputs = [
        (side + 2 * padding - dilation * reach - 1) // stride + 1
        for side, reach in zip(sides, (2, 1), strict=True)
    ]
    operands = [
        t.variable("nchw", t.noise([n, c, *sides])),
        t.variable("nchw", 3 * t.noise([n, 12 * groups, *outputs])),
        t.variable("nchw", t.noise([n, 6 * groups, *outputs])),
        t.variable("kcrs", t.noise([k, c, 3, 2]), "rs"),
    ]

    def peer(x: Tensor, offsets: Tensor, mask: Tensor, f: Tensor) -> Tensor:
        return ops.deform_conv2d(x, offsets, f, None, stride, padding, dilation, mask)

    spacing = ", ".join(t.program.number(value, np.int32) for value in (stride, padding, dilation))
    t.compare("nchw", f"hd::nn::deform_conv({', '.join(operands)}, {{{spacing}}})", partial(peer))


def deformable_attention(t: Trial) -> None:
    """PyTorch has no such operator, so the peer is `grid_sample` of each level."""
    n, heads, levels, count = t.integers(4, 1, 3)
    queries, c = t.integers(2, 1, 12)
    sizes = [t.integers(2, 1, 9) for _ in range(levels)]
    values = t.variable("nimc", t.noise([n, sum(h * w for h, w in sizes), heads, c]))
    points = t.variable("nqmlpu", 0.5 + 0.7 * t.noise([n, queries, heads, levels, count, 2]), "u")
    weights = t.variable("nqmlp", t.noise([n, queries, heads, levels, count]))

    def peer(values: Tensor, points: Tensor, weights: Tensor) -> Tensor:
        total = values.new_zeros(())
        for level, flat in enumerate(values.split([h * w for h, w in sizes], 1)):
            image = flat.permute(0, 2, 3, 1).reshape(n * heads, c, *sizes[level])
            grid = 2 * points[:, :, :, level].transpose(1, 2).flatten(0, 1) - 1
            found = functional.grid_sample(image, grid, align_corners=False).unflatten(
                0, (n, heads)
            )
            total = total + torch.einsum("nmcqp,nqmp->nqmc", found, weights[:, :, :, level])
        return total

    given = f"{values}, {t.program.input('lu', np.array(sizes))}, {points}, {weights}"
    t.compare("nqmc", f"hd::nn::deformable_attention({given})", partial(peer))


def correlation(t: Trial) -> None:
    a, step = features(t, t.random.randint(1, 12)), t.random.randint(1, 2)
    b = t.variable("nchw", t.noise(shape_of(t)))
    n, c, h, w = shape_of(t)

    def peer(a: Tensor, b: Tensor) -> Tensor:
        moved = functional.unfold(b, 5, step, 2 * step).reshape(n, c, 5, 5, h, w)
        return (a[:, :, None, None] * moved).mean(1)

    t.compare(
        "nrshw", f"hd::nn::correlation({a}, {b}, 2_c, {t.program.number(step)})", partial(peer)
    )


def flow_warp(t: Trial) -> None:
    x = features(t, t.random.randint(1, 12))
    n, _, h, w = shape_of(t)
    flow = t.variable("nchw", 4 * t.noise([n, 2, h, w]), "c")

    def peer(x: Tensor, flow: Tensor) -> Tensor:
        xs = (flow[:, 0] + torch.arange(w)) * (2 / (w - 1))
        ys = (flow[:, 1] + torch.arange(h)[:, None]) * (2 / (h - 1))
        return functional.grid_sample(x, torch.stack([xs, ys], -1) - 1, align_corners=True)

    t.compare("nchw", f"hd::nn::flow_warp({x}, {flow})", partial(peer))


KINDS: list[Callable[[Trial], None]] = [
    deform_conv,
    deformable_attention,
    roi_align,
    flow_warp,
    correlation,
    linear,
    layer_norm,
    rms_norm,
    group_norm,
    instance_norm,
    batch_norm,
    frozen_batch_norm,
    cross_entropy,
    adaptive_avg_pool,
    pixel_shuffle,
    pixel_unshuffle,
]
