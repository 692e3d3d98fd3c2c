"""The benchmark's rows as a PyTorch user would write them."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

# A function, and the arguments to call it with.
Job = tuple[Callable[..., Tensor], list[Tensor]]

DEVICE = "cuda"


def random(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.empty(shape, dtype=dtype, device=DEVICE).uniform_(-1, 1)


def narrow() -> Job:
    return lambda x: x[:, :, :199, :333].contiguous(), [random(8, 256, 200, 336)]


def narrow_gradient() -> Job:
    return lambda dy: functional.pad(dy, (0, 3, 0, 1)), [random(8, 256, 199, 333)]


def gather() -> Job:
    order = torch.randperm(8192, device=DEVICE)
    return lambda x, order: x.index_select(0, order), [random(8192, 256, 7, 7), order]


def dense_col2im() -> Job:
    columns = random(16, 64 * 3 * 3, 112 * 112)
    return lambda x: functional.fold(x, (112, 112), (3, 3), padding=1), [columns]


def strided_col2im() -> Job:
    columns = random(32, 64 * 4 * 4, 64 * 64, dtype=torch.float16)
    return lambda x: functional.fold(x, (128, 128), (4, 4), padding=1, stride=2), [columns]


def dilated_im2col() -> Job:
    return lambda x: functional.unfold(x, (3, 3), dilation=2, padding=2), [random(16, 64, 112, 112)]


def nearest() -> Job:
    """interpolate() refuses align_corners with nearest, so this indexes instead."""

    def sources(old: int, new: int) -> Tensor:
        return (2 * (old - 1) * torch.arange(new, device=DEVICE) + new - 1) // (2 * (new - 1))

    def resize(x: Tensor) -> Tensor:
        return x[:, :, sources(180, 400)[:, None], sources(320, 711)]

    return resize, [random(8, 64, 180, 320)]


def to_channels_last() -> Job:
    images = random(64, 256, 112, 112, dtype=torch.float16)
    return lambda x: x.permute(0, 2, 3, 1).contiguous(), [images]


def square_filter(taps: int) -> Job:
    def convolve(x: Tensor, weights: Tensor) -> Tensor:
        return functional.conv2d(x, weights)

    return convolve, [random(16, 1, 2048, 2048), random(1, 1, taps, taps)]


def convolution(x: Tensor, weights: Tensor, padding: int) -> Job:
    groups = x.shape[1] // weights.shape[1]
    return lambda x, w: functional.conv2d(x, w, padding=padding, groups=groups), [x, weights]


def channels_last_depthwise() -> Job:
    x = random(128, 96, 56, 56, dtype=torch.float16).to(memory_format=torch.channels_last)
    return convolution(x, random(96, 1, 7, 7, dtype=torch.float16), 3)


def crop_and_filter() -> Job:
    def chain(x: Tensor, order: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
        big = functional.interpolate(x[order, :, 8:248, 8:248], scale_factor=2, mode="nearest")
        return functional.relu(functional.conv2d(big, taps, bias, padding=2, groups=16))

    order = torch.randperm(32, device=DEVICE)
    return chain, [random(32, 16, 256, 256), order, random(16, 1, 5, 5), random(16)]


def upsample_and_add() -> Job:
    def chain(fine: Tensor, coarse: Tensor) -> Tensor:
        doubled = functional.interpolate(coarse, scale_factor=2, mode="nearest")
        return fine + doubled[:, :, :199, :333]

    return chain, [random(8, 256, 199, 333), random(8, 256, 100, 167)]


JOBS: dict[str, Callable[[], Job]] = {
    "A1": narrow,
    "A2": narrow_gradient,
    "A3": gather,
    "A5": dense_col2im,
    "A6": strided_col2im,
    "A7": dilated_im2col,
    "A8": nearest,
    "A12": to_channels_last,
    **{f"B1-{taps}": partial(square_filter, taps) for taps in (3, 5, 7, 9, 11, 13)},
    "B2": lambda: convolution(random(16, 3, 1080, 1920), random(3, 3, 5, 5), 2),
    "B3": lambda: convolution(random(32, 4, 512, 512), random(4, 4, 7, 7), 6),
    "B4": channels_last_depthwise,
    "B5": lambda: convolution(random(32, 128, 56, 56), random(128, 1, 31, 31), 15),
    "D1": crop_and_filter,
    "D3": upsample_and_add,
}
