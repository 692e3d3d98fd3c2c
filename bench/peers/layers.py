"""Dense layers as cuDNN runs them, and a decoder's step."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from jobs import Job, random
from torch import Tensor
from torch.nn import functional


class Layer(NamedTuple):
    batch: int
    inputs: int
    side: int
    outputs: int
    taps: int
    stride: int
    padding: int


def halves(*shape: int) -> Tensor:
    return random(*shape, dtype=torch.float16).contiguous(memory_format=torch.channels_last)


def dense(layer: Layer, make: Callable[..., Tensor], part: str = "", *, tf32: bool = False) -> Job:
    """`part` is "" for the layer itself, or "-dx" or "-dw" for a gradient."""
    torch.backends.cudnn.allow_tf32 = tf32
    x = make(layer.batch, layer.inputs, layer.side, layer.side)
    weights = make(layer.outputs, layer.inputs, layer.taps, layer.taps)
    stride, padding = [layer.stride] * 2, [layer.padding] * 2
    if not part:
        return lambda x, w: functional.conv2d(x, w, None, stride, padding), [x, weights]

    def gradient(dy: Tensor, x: Tensor, w: Tensor) -> Tensor:
        wanted = [part == "-dx", part == "-dw", False]
        both: list[Tensor] = torch.ops.aten.convolution_backward(
            dy, x, w, None, stride, padding, [1, 1], False, [0, 0], 1, wanted
        )
        return both[wanted.index(True)]

    side = (layer.side + 2 * layer.padding - layer.taps) // layer.stride + 1
    return gradient, [make(layer.batch, layer.outputs, side, side), x, weights]


def decode() -> Job:
    def step(coarse: Tensor, skip: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        both = torch.cat([functional.interpolate(coarse, scale_factor=2), skip], 1)
        return functional.conv2d(both, weights, bias, padding=1).relu()

    images = [halves(16, 64, 128, 128), halves(16, 64, 256, 256)]
    return step, [*images, halves(64, 128, 3, 3), random(64, dtype=torch.float16)]


def resnet_layers() -> list[Layer]:
    """The distinct layers of ResNet-50, in the order of their first use."""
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


SINGLE: dict[str, tuple[Layer, Callable[..., Tensor]]] = {
    "C1": (Layer(128, 3, 128, 96, 11, 1, 0), random),
    "C2": (Layer(128, 64, 64, 128, 9, 1, 0), random),
    "C3": (Layer(64, 128, 56, 128, 3, 1, 1), random),
    "C5": (Layer(128, 128, 56, 128, 3, 1, 1), halves),
    "C6": (Layer(256, 256, 28, 256, 3, 1, 1), halves),
    "C7": (Layer(128, 3, 224, 64, 7, 2, 3), halves),
}

# These are one call of cuDNN, which `torch.compile` would only repeat.
LAYERS: dict[str, Callable[[], Job]] = {
    **{
        row + part: partial(dense, *given, part)
        for row, given in SINGLE.items()
        for part in ("", "-dx", "-dw")
    },
    "C4": partial(dense, *SINGLE["C3"], tf32=True),
    **{f"L{i}": partial(dense, layer, halves) for i, layer in enumerate(resnet_layers(), 1)},
}

DECODERS: dict[str, Callable[[], Job]] = {"D7": decode}
