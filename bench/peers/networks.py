"""The rows that time whole networks, as a PyTorch user would write them for inference."""

from collections.abc import Callable

import torch
from jobs import Job, random
from torch import Tensor
from torch.nn import functional

WIDTHS = (64, 64, 128, 128, 256, 256, 512, 512)


def resnet18() -> Job:
    """In f16 and channels-last, with batch norm folded into each convolution's filter and bias."""

    def half(*shape: int) -> Tensor:
        return random(*shape, dtype=torch.float16)

    def layer(outputs: int, inputs: int, taps: int, stride: int) -> Callable[[Tensor], Tensor]:
        weight = half(outputs, inputs, taps, taps) * (4 / (inputs * taps * taps)) ** 0.5
        weight = weight.contiguous(memory_format=torch.channels_last)
        bias = 0.1 * half(outputs)
        return lambda x: functional.conv2d(x, weight, bias, stride, taps // 2)

    stem = layer(64, 3, 7, 2)
    blocks = [
        (layer(k, c, 3, k // c), layer(k, k, 3, 1), None if k == c else layer(k, c, 1, 2))
        for k, c in zip(WIDTHS, (64, *WIDTHS), strict=False)
    ]
    matrix, offsets = half(1000, 512) * (4 / 512) ** 0.5, 0.1 * half(1000)

    def forward(x: Tensor) -> Tensor:
        x = functional.max_pool2d(stem(x).relu_(), 3, 2, 1)
        for first, second, shortcut in blocks:
            x = second(first(x).relu_()).add_(x if shortcut is None else shortcut(x)).relu_()
        return functional.linear(x.mean((2, 3)), matrix, offsets)

    return forward, [half(64, 3, 224, 224).contiguous(memory_format=torch.channels_last)]


NETWORKS: dict[str, Callable[[], Job]] = {"R18": resnet18}
