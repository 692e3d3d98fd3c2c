"""The operators of <heddle/nn.hpp>, forward and backward.

None may be slower than its best peer, or twice as slow if it scatters, since only heddle's repeat.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows.common import features, gradients, interleaved, planar
from bench.rows.sampling import flow_for, roi_align, warped
from bench.rows.windows import correlated
from bench.spec import C, Family, Job, Operand, Size, bf16, f16, i32, tensor

row = Family("nn")


def by_autograd(function: Callable[..., Tensor], count: int) -> Callable[..., Sequence[Tensor]]:
    """`gradients`, for torchvision's operators, which torch.func does not take."""

    def peer(*arguments: Tensor) -> Sequence[Tensor]:
        leaves = [x.detach().requires_grad_() for x in arguments[:count]]
        return list(
            torch.autograd.grad(function(*leaves, *arguments[count:-1]), leaves, arguments[-1])
        )

    return peer


def backward(job: Job, variables: int, *, scatters: bool) -> Job:
    """The gradients in the job's first inputs, with the forward pass."""
    ((written, y),) = job.outputs.items()
    names = list(job.inputs)[:variables]
    named = ", ".join(f'let<"{name}">({name})' for name in names)
    function = f"[&]({', '.join(f'const auto& {name}' for name in names)}) {{ return {written}; }}"
    prepare = job.prepare
    return replace(
        job,
        inputs=job.inputs | {"dy": y},
        outputs={f'grad<"{name}">(y, dy)': job.inputs[name] for name in names},
        setup=f'const auto y = let<"y">({function}({named}));',
        peer=(gradients if job.compiles else by_autograd)(job.peer, variables),
        reference=job.reference and gradients(job.reference, variables),
        prepare=prepare and (lambda *given: [*prepare(*given[:-1]), given[-1]]),
        operations=2 * job.operations,
        sorts=scatters,
        tolerance=2e-2 if scatters else job.tolerance,  # slopes jump from pixel to pixel
    )


def add(
    name: str, title: str, job: Callable[[Size], Job], variables: int = 1, *, scatters: bool = False
) -> None:
    def forward(s: Size) -> Job:
        return replace(job(s), include="heddle/nn.hpp")

    row.add(f"nn-{name}", title, forward, 1, "peer")
    row.add(
        f"nn-{name}-grad",
        "its gradients",
        lambda s: backward(forward(s), variables, scatters=scatters),
        2 if scatters else 1,
        "peer",
    )


def linear(s: Size) -> Job:
    x, y = (tensor("nc", s(8192), C(c), dtype=f16) for c in (768, 3072))
    inputs = {
        "x": x,
        "w": tensor("kc", C(3072), C(768), dtype=f16).scaled(0.03),
        "b": tensor("c", C(3072), dtype=f16),
    }
    return Job(
        inputs,
        {"nn::linear(x, w, b)": y},
        functional.linear,
        operations=2 * 768 * y.size,
        unit="f16",
        precise=True,
    )


def norm(x: Operand, written: str, peer: Callable[..., Tensor], parameters: str = "gb") -> Job:
    gain = tensor("c", x.shape[x.axes.index("c")], dtype=f16)
    return Job(
        {"x": x} | dict.fromkeys(parameters, gain), {f"nn::{written}": x}, peer, precise=True
    )


def tokens(s: Size) -> Operand:
    return tensor("nc", s(65536), C(768), dtype=f16)


def planes(s: Size) -> Operand:
    return tensor("nchw", s.n(32), C(320), s(64), s(64), dtype=f16)


def batch_norm(s: Size) -> Job:
    def peer(x: Tensor, g: Tensor, b: Tensor) -> Tensor:
        return interleaved(functional.batch_norm(planar(x), None, None, g, b, training=True))

    return norm(
        tensor("nhwc", s.n(128), s(56), s(56), C(128), dtype=f16), "batch_norm(x, g, b)", peer
    )


add("linear", "a linear layer, 8192x768 to 3072, f16", linear, 3)
add(
    "layer-norm",
    "LayerNorm of 65536x768, f16",
    lambda s: norm(
        tokens(s), "layer_norm(x, g, b)", lambda x, g, b: functional.layer_norm(x, [768], g, b)
    ),
    3,
)
add(
    "rms-norm",
    "RMSNorm of the same",
    lambda s: norm(
        tokens(s), "rms_norm(x, g)", lambda x, g: functional.rms_norm(x, [768], g, 1e-5), "g"
    ),
    2,
)
add(
    "group-norm",
    "GroupNorm of 32x320x64x64 in 32 groups, f16",
    lambda s: norm(
        planes(s), "group_norm(x, 32_c, g, b)", lambda x, g, b: functional.group_norm(x, 32, g, b)
    ),
    3,
)
add(
    "instance-norm",
    "InstanceNorm of the same",
    lambda s: norm(
        planes(s),
        "instance_norm(x, g, b)",
        lambda x, g, b: functional.instance_norm(x, None, None, g, b),
    ),
    3,
)
add("batch-norm", "BatchNorm in training of 128x56x56x128, f16", batch_norm, 3)


def dropout(s: Size) -> Job:
    """The masks differ from PyTorch's, so this is checked with a `p` that only the run knows."""
    peer, same = partial(functional.dropout, p=0.1), torch.clone
    return Job({"x": tokens(s)}, {"nn::dropout(x, rt(0), 7)": tokens(s)}, peer, reference=same)


def cross_entropy(s: Size) -> Job:
    labels = tensor("n", s(4096), dtype=i32).made(
        lambda: torch.randint(-1, s(32000), [s(4096)]).where(torch.rand(s(4096)) > 0.1, -1),
        fixed=True,
    )
    return Job(
        {"x": tensor("nc", s(4096), s(32000), dtype=bf16), "t": labels},
        {"nn::cross_entropy(x, t, -1)": tensor("", dtype=bf16)},
        partial(functional.cross_entropy, ignore_index=-1),
        prepare=lambda x, t: [x, t.long()],
        precise=True,
    )


def adaptive_pool(s: Size) -> Job:
    pooled = {"nn::adaptive_avg_pool(x, 6_c, 6_c)": tensor("nchw", s.n(16), C(512), C(6), C(6))}
    x = tensor("nchw", s.n(16), C(512), s(65), s(65))
    return Job({"x": x}, pooled, partial(functional.adaptive_avg_pool2d, output_size=6))


def pixel_shuffle(s: Size) -> Job:
    y = tensor("nchw", s.n(16), C(16), 2 * s(128), 2 * s(128))
    peer = partial(functional.pixel_shuffle, upscale_factor=2)
    return Job({"x": features(s)}, {"nn::pixel_shuffle(x, 2_c)": y}, peer, tolerance=0)


add("dropout", "dropout of 65536x768, f16", dropout)
add(
    "cross-entropy",
    "mean cross-entropy of 4096 rows of 32000, a tenth ignored, bf16",
    cross_entropy,
)
add("adaptive-pool", "16x512x65x65 pooled to 6x6", adaptive_pool)
add("pixel-shuffle", "pixel shuffle of 16x64x128x128", pixel_shuffle)


def boxes(s: Size) -> Job:
    job = roi_align(s, backward=False)
    return replace(
        job,
        outputs=dict(zip(["nn::roi_align(x, i, b, 7_c, 7_c)"], job.outputs.values(), strict=True)),
    )


def deform_conv(s: Size) -> Job:
    def peer(x: Tensor, offsets: Tensor, mask: Tensor, f: Tensor) -> Tensor:
        return import_module("torchvision.ops").deform_conv2d(x, offsets, f, padding=1, mask=mask)

    x, offsets, mask = (tensor("nchw", s.n(8), C(c), s(64), s(64)) for c in (128, 18, 9))
    inputs = {
        "x": x,
        "o": offsets.kept(),
        "m": mask,
        "f": tensor("kcrs", C(128), C(128), C(3), C(3)).scaled(0.03),
    }
    written = "nn::deform_conv(x, o, m, f, {1, 1})"
    return Job(inputs, {written: x}, peer, operations=2 * 9 * 128 * x.size, compiles=False)


def deformable_attention(s: Size) -> Job:
    sizes = [(s(100) >> level, s(152) >> level) for level in range(4)]
    n, pixels = s.n(2), sum(h * w for h, w in sizes)

    def peer(values: Tensor, points: Tensor, weights: Tensor, _: Tensor) -> Tensor:
        found = []
        for level, flat in enumerate(values.split([h * w for h, w in sizes], 1)):
            image = flat.permute(0, 2, 3, 1).reshape(-1, 32, *sizes[level])
            grid = 2 * points[:, :, :, level].transpose(1, 2).flatten(0, 1) - 1
            found.append(functional.grid_sample(image, grid, align_corners=False))
        shares = weights.transpose(1, 2).flatten(3).flatten(0, 1)[:, None]
        return (torch.cat(found, 3) * shares).sum(3).unflatten(0, (n, 8)).permute(0, 3, 1, 2)

    points = tensor("nqmlpu", n, pixels, C(8), C(4), C(4), C(2))
    inputs = {
        "v": tensor("nimc", n, pixels, C(8), C(32)),
        "p": points.made(
            lambda: torch.rand(n, pixels, 1, 1, 1, 2) + 0.02 * torch.randn(points.shape), fixed=True
        ),
        "w": tensor("nqmlp", *points.shape[:-1]),
        "sizes": tensor("lu", C(4), C(2), dtype=i32).made(lambda: torch.tensor(sizes), fixed=True),
    }
    return Job(
        inputs,
        {"nn::deformable_attention(v, sizes, p, w)": tensor("nqmc", n, pixels, C(8), C(32))},
        peer,
    )


def correlation(s: Size) -> Job:
    x, y = features(s), tensor("nrshw", s.n(16), C(9), C(9), s(128), s(128))
    return Job(
        {"a": x, "b": x}, {"nn::correlation(a, b, 4_c)": y}, correlated, operations=162 * x.size
    )


def flow_warp(s: Size) -> Job:
    x = features(s)
    flow = replace(flow_for(x), axes="nchw", layout="nchw")
    return Job({"x": x, "f": flow}, {"nn::flow_warp(x, f)": x}, lambda x, f: warped(x, f.flip(1)))


add("roi-align", "RoIAlign of 1024 boxes in 2x256x200x304 to 7x7", boxes, scatters=True)
add("deform-conv", "3x3 deformable convolution of 8x128x64x64", deform_conv, 4, scatters=True)
add(
    "deform-attention",
    "deformable attention of two images, with 4 levels from 100x152",
    deformable_attention,
    3,
    scatters=True,
)
add("correlation", "9x9 cost volume of two 16x64x128x128", correlation, 2)
add("flow-warp", "16x64x128x128 warped by a flow", flow_warp, 2, scatters=True)
