"""Reductions, and what uses their results again: norms, softmax and losses."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows.common import FLOAT, LONE_SUM, features, gradients, interleaved, planar, rgb_planes
from bench.spec import C, Family, Job, Operand, Size, bf16, f16, i32, tensor, u8

row = Family("norms")


def summed(s: Size, axes: str) -> Job:
    x = tensor("nchw", s.n(32), C(64), s(256), s(256))
    kept = {axis: extent for axis, extent in zip(x.axes, x.shape, strict=True) if axis not in axes}
    return Job(
        {"x": x},
        {f'sum<"{axes}">(x)': tensor("".join(kept), *kept.values())},
        partial(torch.sum, dim=[x.axes.index(axis) for axis in axes]),
        operations=x.size,
        tolerance=FLOAT if kept else LONE_SUM,
        precise=True,
    )


row.add("X5", "sum of 32x64x256x256", partial(summed, axes="nchw"))
for name, over in ("X6", "w"), ("X7", "nhw"), ("X8", "c"):
    row.add(name, f"the same over {over}", partial(summed, axes=over))


def standardised(x: str, axes: str) -> str:
    """C++ that defines z."""
    return f"""const auto d = let<"d">({x} - let<"m">(mean<"{axes}">({x})));
    const auto z = d / sqrt(let<"v">(mean<"{axes}">(d * d)) + 1e-5f);"""


def layer_norm(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    return functional.layer_norm(x, [768], gain, bias)


def tokens(s: Size) -> dict[str, Operand]:
    gain = tensor("c", C(768), dtype=f16)
    return {"x": tensor("nc", s(65536), C(768), dtype=f16), "g": gain, "b": gain}


@row("layernorm", "LayerNorm of 65536x768, f16", 73, apart={"Compiled": 70})
def _(s: Size) -> Job:
    return Job(tokens(s), {"z * g + b": tokens(s)["x"]}, layer_norm, standardised("x", "c"))


@row("layernorm-grad", "its three gradients", 135, apart={"Compiled": 214})
def _(s: Size) -> Job:
    result = 'const auto y = let<"y">(z * let<"g">(g) + let<"b">(b));'
    return Job(
        tokens(s) | {"dy": tokens(s)["x"]},
        {f'grad<"{name}">(y, dy)': like for name, like in tokens(s).items()},
        gradients(layer_norm, 3),
        standardised('let<"x">(x)', "c") + result,
        precise=True,
    )


@row("groupnorm-silu", "GroupNorm and SiLU of 32x320x64x64 in 32 groups, f16", 80)
def _(s: Size) -> Job:
    x = tensor("ngchw", s.n(32), C(32), C(10), s(64), s(64), dtype=f16)
    return Job(
        {"x": x, "g": tensor("gc", C(32), C(10), dtype=f16)},
        {"y * sigmoid(y)": x},
        lambda x, g: functional.silu(functional.group_norm(x.flatten(1, 2), 32, g.flatten())),
        standardised("x", "chw") + 'const auto y = let<"y">(z * g);',
        precise=True,
    )


@row("batchnorm-relu", "BatchNorm in training and relu of 128x56x56x128, f16", 120)
def _(s: Size) -> Job:
    x = tensor("nhwc", s.n(128), s(56), s(56), C(128), dtype=f16)
    return Job(
        {"x": x},
        {"relu(z)": x},
        lambda x: interleaved(functional.batch_norm(planar(x), None, None, training=True).relu()),
        standardised("x", "nhw"),
    )


@row("instancenorm-grad", "gradient of InstanceNorm of 16x64x128x128", 85)
def _(s: Size) -> Job:
    x = features(s)
    peer = gradients(functional.instance_norm)
    return Job({"x": x, "dy": x}, {'grad<"x">(z, dy)': x}, peer, standardised('let<"x">(x)', "hw"))


def softmax(x: Operand) -> Job:
    return Job({"x": x}, {'softmax<"c">(x)': x}, lambda x: x.softmax(1))


row.add(
    "softmax-rows",
    "softmax of 16384 rows of 4096, f16",
    lambda s: softmax(tensor("nc", s(16384), s(4096), dtype=f16)),
    100,
)
row.add(
    "softmax-planes",
    "softmax over the channels of 8x21x512x512",
    lambda s: softmax(tensor("nchw", s.n(8), C(21), s(512), s(512))),
    130,
)


@row("squeeze", "256x1024x14x14 times the sigmoid of its planes' means, f16", 75)
def _(s: Size) -> Job:
    x = tensor("nchw", s.n(256), C(1024), s(14), s(14), dtype=f16)
    gated = {'x * sigmoid(mean<"hw">(x))': x}
    return Job({"x": x}, gated, lambda x: x * x.mean((2, 3), keepdim=True).sigmoid())


@row("global-pool", "the planes' means of 512x2048x7x7, f16", 45)
def _(s: Size) -> Job:
    x = tensor("nchw", s.n(512), C(2048), s(7), s(7), dtype=f16)
    means = {'mean<"hw">(x)': tensor("nc", s.n(512), C(2048), dtype=f16)}
    return Job({"x": x}, means, lambda x: x.mean((2, 3)))


@row("min-max-mean", "the planes' least, largest and mean of 8x3x1080x1920", 75)
def _(s: Size) -> Job:
    return Job(
        {"x": rgb_planes(s)},
        {f'{fold}<"hw">(x)': tensor("nc", s.n(8), C(3)) for fold in ("amin", "amax", "mean")},
        lambda x: [fold(x, (2, 3)) for fold in (torch.amin, torch.amax, torch.mean)],
    )


def logits(s: Size) -> Operand:
    return tensor("nchw", s.n(8), C(19), s(128), s(256))


@row("upsample-max", "the largest of 19 logits, enlarged from 128x256 to 512x1024", 60)
def _(s: Size) -> Job:
    h, w = s(512), s(1024)
    y = tensor("nhw", s.n(8), h, w)
    return Job(
        {"x": logits(s)},
        {f'amax<"c">(resize(x, size(rt({h}), rt({w})), linear))': y},
        lambda x: functional.interpolate(x, (h, w), mode="bilinear").amax(1),
        operations=19 * 6 * y.size,
    )


@row("upsample-argmax", "which of them is the largest, as a byte", 70)
def _(s: Size) -> Job:
    h, w = s(512), s(1024)
    y = tensor("nhw", s.n(8), h, w, dtype=u8).kept()
    return Job(
        {"x": logits(s)},
        {f'argmax<"c">(resize(x, size(rt({h}), rt({w})), linear))': y},
        lambda x: functional.interpolate(x, (h, w), mode="bilinear").argmax(1),
        operations=19 * 6 * y.size,
    )


@row("seg-loss-grad", "the gradient of their cross-entropy", 350)
def _(s: Size) -> Job:
    h, w = s(512), s(1024)
    labels = tensor("nhw", s.n(8), h, w, dtype=i32).below(19)

    def loss(x: Tensor, labels: Tensor) -> Tensor:
        enlarged = functional.interpolate(x, (h, w), mode="bilinear")
        return functional.cross_entropy(enlarged, labels, reduction="sum")

    setup = f"""const auto u = let<"u">(resize(let<"x">(x), size(rt({h}), rt({w})), linear));
    const auto m = let<"m">(stop_grad(amax<"c">(u)));"""
    return Job(
        {"x": logits(s), "t": labels},
        {'grad<"x">(sum(log(sum<"c">(exp(u - m))) + m - gather<"c">(u, t)))': logits(s)},
        torch.func.grad(loss),
        setup,
        operations=19 * 30 * labels.size,
        prepare=lambda x, labels: [x, labels.long()],
    )


@row("cross-entropy", "cross-entropy of 4096 rows of 32000 and its gradient, bf16", 210)
def _(s: Size) -> Job:
    def peer(x: Tensor, labels: Tensor) -> list[Tensor]:
        logs = x.float().log_softmax(1)
        chosen = torch.arange(x.shape[1], device=x.device) == labels[:, None]
        return [logs.exp() - chosen.float(), -logs.gather(1, labels.long()[:, None])]

    x = tensor("nc", s(4096), s(32000), dtype=bf16)
    return Job(
        {"x": x, "t": tensor("n", s(4096), dtype=i32).below(s(32000))},
        {'grad<"x">(sum(loss))': x, "loss": tensor("n", s(4096))},
        peer,
        'const auto loss = let<"loss">(-gather<"c">(log_softmax<"c">(let<"x">(x)), t));',
    )


@row("chamfer-grad", "gradient of a Chamfer loss between two clouds of 16384 points", 260)
def _(s: Size) -> Job:
    p, q = (tensor(axes, s(16384), C(3)) for axes in ("ik", "jk"))
    return Job(
        {"p": p, "q": q},
        {'grad<"p">(sum(amin<"j">(sum<"k">(d * d))))': p},
        lambda p, q: 2 * (p - q[(p[:, None] - q).square().sum(2).argmin(1)]),
        'const auto d = let<"d">(let<"p">(p) - q);',
        operations=14 * s(16384) ** 2,
        tolerance=2e-2,  # a near tie may go either way
    )
