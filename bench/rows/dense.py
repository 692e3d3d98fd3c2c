"""Dense convolutions, whose peer is cuDNN, and a whole network."""

from collections.abc import Iterator
from functools import partial
from math import prod, sqrt
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from bench.rows.common import FLOAT, HALF, TF32, interleaved, planar
from bench.spec import C, Family, Job, Operand, Size, f16, f32, tensor

row = Family("layers")


class Layer(NamedTuple):
    batch: int
    inputs: int
    side: int
    outputs: int
    taps: int
    stride: int
    padding: int

    def result(self, side: int) -> int:
        return (side + 2 * self.padding - self.taps) // self.stride + 1

    def __str__(self) -> str:
        image = f"{self.batch}x{self.inputs}x{self.side}x{self.side}"
        stride = f", stride {self.stride}" * (self.stride > 1)
        return f"{image} to {self.outputs} channels, {self.taps}x{self.taps}{stride}"


def dense(s: Size, layer: Layer, unit: str, part: str = "") -> Job:
    """Every number is a run-time value. Halves lie channels last, and floats in planes.

    `part` is "x" or "f" for a gradient.
    """
    last = unit == "f16"
    n, side, stride, padding = s.n(layer.batch), s(layer.side), [layer.stride], [layer.padding]

    def operand(axes: str, count: int, channels: int, side: int) -> Operand:
        if last:
            return tensor(axes[0] + axes[2:] + "c", count, side, side, channels, dtype=f16)
        return tensor(axes, count, channels, side, side)

    def peer(*given: Tensor) -> Tensor:
        x, f, *dy = (planar(v) if last else v for v in given)
        if dy:
            wanted = [part == "x", part == "f", False]
            options = (None, 2 * stride, 2 * padding, [1, 1], False, [0, 0], 1, wanted)
            y = torch.ops.aten.convolution_backward(dy[0], x, f, *options)[wanted.index(True)]
        else:
            y = functional.conv2d(x, f, None, stride, padding)
        return interleaved(y) if last else y

    inputs = {
        "x": operand("nchw", n, layer.inputs, side),
        "f": operand("kcrs", layer.outputs, layer.inputs, layer.taps).scaled(0.1),
    }
    y = operand("nchw", n, layer.outputs, layer.result(side))
    options = f"stride(rt({layer.stride})), padding(rt({layer.padding}))" + ", tf32" * (
        unit == "tf32"
    )
    result = f'conv(let<"x">(x), let<"f">(f), {options})'
    return Job(
        inputs | ({part: inputs[part].part(0), "dy": y} if part else {}),
        {f'grad<"{part}">({result}, dy)': inputs[part]} if part else {result: y},
        peer,
        operations=2 * layer.inputs * layer.taps**2 * y.size,
        unit=unit,
        tolerance={"f32": FLOAT, "tf32": TF32, "f16": HALF}[unit],
        precise=True,
        compiles=False,
    )


THIRD = Layer(64, 128, 56, 128, 3, 1, 1)

# With the targets of the layer and of its gradients: times cuDNN's time, or past 100 microseconds.
SINGLE: dict[str, tuple[Layer, str, list[float | None]]] = {
    "C1": (Layer(128, 3, 128, 96, 11, 1, 0), "f32", [0.85, 2950, 2800]),
    "C2": (Layer(128, 64, 64, 128, 9, 1, 0), "f32", [0.5, None, None]),
    "C3": (THIRD, "f32", [0.6, 1.2, 1.2]),
    "C4": (THIRD, "tf32", [1.1]),
    "C5": (Layer(128, 128, 56, 128, 3, 1, 1), "f16", [1.2, 1.3, 1.4]),
    "C6": (Layer(256, 256, 28, 256, 3, 1, 1), "f16", [1.2, None, 370]),
    "C7": (Layer(128, 3, 224, 64, 7, 2, 3), "f16", [0.7, 0.3]),
}
for name, (shape, rate, musts) in SINGLE.items():
    whole = f"{shape}" + {"f32": "", "tf32": ", `tf32`", "f16": ", f16 NHWC"}[rate]
    parts = ("", "", whole), ("-dx", "x", "its data gradient"), ("-dw", "f", "its filter gradient")
    for (suffix, named, title), must in zip(parts, musts, strict=False):
        job = partial(dense, layer=shape, unit=rate, part=named)
        row.add(name + suffix, title, job, must, "us" if must and must > 100 else "eager")


def halves(s: Size, image: tuple[int, ...], f: tuple[int, ...], options: str, **how: int) -> Job:
    """With constant channels and taps. `how` is PyTorch's for `options`."""
    n, *sides, c = image
    spread, padding, stride = how.get("dilation", 1), how.get("padding", 0), how.get("stride", 1)
    sides = [s(side) for side in sides]
    results = [(side + 2 * padding - spread * (f[1] - 1) - 1) // stride + 1 for side in sides]
    space, taps = "dhw"[-len(sides) :], "trs"[-len(sides) :]
    y = tensor(f"n{space}c", s.n(n), *results, C(f[0]), dtype=f16)
    convolve = functional.conv2d if len(sides) == 2 else functional.conv3d
    return Job(
        {
            "x": tensor(f"n{space}c", s.n(n), *sides, C(c), dtype=f16),
            "f": tensor(f"k{taps}c", *map(C, f), dtype=f16).scaled(0.05),
        },
        {f"conv(x, f, {options})": y},
        lambda x, f: interleaved(convolve(planar(x), planar(f), **how)),
        operations=2 * prod(f[1:]) * y.size,
        unit="f16",
        compiles=False,
    )


row.add(
    "grouped",
    "3x3 in 32 groups of 8 on 128x28x28x256, f16",
    lambda s: halves(
        s, (128, 28, 28, 256), (256, 3, 3, 8), "same, groups(32_c)", padding=1, groups=32
    ),
    80,
)
row.add(
    "batch1",
    "3x3 on one image of 20x20x512, f16",
    lambda s: halves(s, (1, 20, 20, 512), (512, 3, 3, 512), "same", padding=1),
    17,
)
row.add(
    "dilated",
    "3x3, dilation 12, 8x65x65x2048 to 256 channels, f16",
    lambda s: halves(
        s, (8, 65, 65, 2048), (256, 3, 3, 2048), "same, dilation(12_c)", padding=12, dilation=12
    ),
    630,
)
row.add(
    "patch-embed",
    "16x16 patches of 128x224x224x3 to 768 channels, f16",
    lambda s: halves(s, (128, 224, 224, 3), (768, 16, 16, 3), "stride(16_c)", stride=16),
    110,
)
row.add(
    "to-rgb",
    "3x3, 4x1080x1920x64 to 3 channels, f16",
    lambda s: halves(s, (4, 1080, 1920, 64), (3, 3, 3, 64), "same", padding=1),
    600,
)
row.add(
    "thin",
    "3x3 on 8x540x960x32, f16",
    lambda s: halves(s, (8, 540, 960, 32), (32, 3, 3, 32), "same", padding=1),
    240,
)
row.add(
    "conv3d",
    "3x3x3 on 2x96x96x96x32, f16",
    lambda s: halves(s, (2, 96, 96, 96, 32), (32, 3, 3, 3, 32), "same", padding=1),
    300,
)


@row(
    "D7",
    "nearest x2 of 16x128x128x64, concat, 3x3 to 64 channels, bias, relu, f16",
    0.75,
    "compile",
)
def _(s: Size) -> Job:
    def peer(coarse: Tensor, skip: Tensor, f: Tensor, bias: Tensor) -> Tensor:
        both = torch.cat([functional.interpolate(planar(coarse), scale_factor=2), planar(skip)], 1)
        return interleaved(functional.conv2d(both, planar(f), bias, padding=1).relu())

    coarse, y = (tensor("nhwc", s.n(16), k * s(128), k * s(128), C(64), dtype=f16) for k in (1, 2))
    f = tensor("krsc", C(64), C(3), C(3), C(128), dtype=f16)
    return Job(
        {"coarse": coarse, "skip": y, "f": f, "bias": tensor("c", C(64), dtype=f16)},
        {'relu(conv(concat<"c">(resize(coarse, scale(2_c), nearest), skip), f, same) + bias)': y},
        peer,
        operations=2 * 9 * 128 * y.size,
        unit="f16",
        tolerance=HALF,
        precise=True,
    )


def resnet18(side: int) -> Iterator[Layer]:
    """In the order of examples/resnet/weights.hpp."""
    yield (stem := Layer(1, 3, side, 64, 7, 2, 3))
    side, inputs = (stem.result(side) + 1) // 2, 64
    for outputs in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = outputs // inputs
        yield (first := Layer(1, inputs, side, outputs, 3, stride, 1))
        yield Layer(1, outputs, first.result(side), outputs, 3, 1, 1)
        if stride == 2:
            yield Layer(1, inputs, side, outputs, 1, 2, 0)
        side, inputs = first.result(side), outputs
    yield Layer(1, 512, 1, 1000, 1, 1, 0)


def classified(s: Size, batch: int) -> Job:
    layers = list(resnet18(s(224)))
    shapes = [e for k in layers for e in ((k.outputs, k.inputs, k.taps, k.taps), (k.outputs,))]

    def weights() -> Tensor:
        scales = (sqrt(4 / 3 / prod(shape[1:])) if shape[1:] else 0.06 for shape in shapes)
        return torch.cat([k * torch.randn(prod(e)) for k, e in zip(scales, shapes, strict=True)])

    def unpacked(x: Tensor, flat: Tensor) -> list[Tensor]:
        pieces = zip(flat.to(x.dtype).split([prod(e) for e in shapes]), shapes, strict=True)
        return [
            x,
            *(planar(interleaved(v.view(e)).contiguous()) if e[1:] else v for v, e in pieces),
        ]

    def peer(x: Tensor, *parameters: Tensor) -> Tensor:
        def apply(i: int, x: Tensor) -> Tensor:
            f, bias = parameters[2 * i : 2 * i + 2]
            return functional.conv2d(x, f, bias, layers[i].stride, layers[i].padding)

        x, i = functional.max_pool2d(apply(0, planar(x)).relu_(), 3, 2, 1), 1
        while i < len(layers) - 1:
            halves = layers[i].stride == 2
            x = apply(i + 1, apply(i, x).relu_()).add_(apply(i + 2, x) if halves else x).relu_()
            i += 2 + halves
        return functional.linear(x.mean((2, 3)), parameters[-2].flatten(1), parameters[-1])

    n = s.n(batch)
    products = sum(k.outputs * k.inputs * (k.taps * k.result(k.side)) ** 2 for k in layers[:-1])
    return Job(
        {
            "x": tensor("nhwc", n, s(224), s(224), 3, dtype=f16),
            "weights": tensor("i", sum(map(prod, shapes)), dtype=f32).made(weights).part(0.5),
        },
        {"y": tensor("nk", n, 1000)},
        peer,
        "bench::classify(go, x, weights, y);",
        runs_itself=True,
        include="bench/rows/resnet.hpp",
        operations=2 * n * products,
        unit="f16",
        tolerance=2 * HALF,  # each of 21 layers rounds its filter and its result
        precise=True,
        prepare=unpacked,
        graph=True,
    )


row.add("R18", "ResNet-18 on 64 images, f16 NHWC", partial(classified, batch=64))
row.add("R18-1", "the same on one image", partial(classified, batch=1), 1, "peer")


def resnet50() -> list[Layer]:
    """Its distinct layers, in the order of their first use."""
    shapes = [(3, 224, 64, 7, 2)]
    for inputs, width, side in (64, 64, 56), (256, 128, 28), (512, 256, 14), (1024, 512, 7):
        stride = 1 if inputs == width else 2
        shapes += [
            (inputs, side * stride, width, 1, 1),
            (width, side * stride, width, 3, stride),
            (width, side, 4 * width, 1, 1),
            (inputs, side * stride, 4 * width, 1, stride),
            (4 * width, side, width, 1, 1),
            (width, side, width, 3, 1),
        ]
    return [Layer(64, *shape, shape[3] // 2) for shape in dict.fromkeys(shapes)]


for number, shape in enumerate(resnet50(), 1):
    job = partial(dense, layer=shape, unit="f16")
    Family("resnet50").add(f"L{number}", f"{shape}", job, 2, "eager")
