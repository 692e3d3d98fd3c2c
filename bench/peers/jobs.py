"""The benchmark's rows as a PyTorch user would write them."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

# A function, and the arguments to call it with.
Job = tuple[Callable[..., Tensor | tuple[Tensor, ...]], list[Tensor]]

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


def gather_gradient() -> Job:
    def gradient(dy: Tensor, order: Tensor) -> Tensor:
        return torch.zeros_like(dy).index_add_(0, order, dy)

    return gradient, [random(8192, 256, 7, 7), torch.randperm(8192, device=DEVICE)]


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


def nearest_gradient() -> Job:
    """The gradient of interpolate(), which picks other pixels but does the same work."""

    def gradient(dy: Tensor) -> Tensor:
        return torch.ops.aten.upsample_nearest2d_backward(dy, [400, 711], [8, 64, 180, 320])

    return gradient, [random(8, 64, 400, 711)]


def enlarge() -> Job:
    images = random(16, 150, 128, 128, dtype=torch.float16)
    return lambda x: functional.interpolate(x, (256, 256), mode="bilinear"), [images]


def enlarge_gradient() -> Job:
    def gradient(dy: Tensor) -> Tensor:
        backward = torch.ops.aten.upsample_bilinear2d_backward
        return backward(dy, [256, 256], [8, 150, 128, 128], False)

    return gradient, [random(8, 150, 256, 256)]


def shrink() -> Job:
    def resize(x: Tensor) -> Tensor:
        return functional.interpolate(x, (224, 398), mode="bicubic", antialias=True)

    return resize, [random(32, 3, 1080, 1920)]


def letterbox(frames: tuple[int, int, int], size: tuple[int, int], height: int) -> Job:
    def prepare(x: Tensor, means: Tensor, gains: Tensor) -> Tensor:
        small = functional.interpolate(x.permute(0, 3, 1, 2).float(), size, mode="bilinear")
        margin = (height - size[0]) // 2
        boxed = functional.pad(small, (0, 0, margin, margin), value=114).flip(1)
        return ((boxed - means) * gains).half().contiguous()

    pixels = torch.randint(256, (*frames, 3), dtype=torch.uint8, device=DEVICE)
    return prepare, [pixels, random(3, 1, 1), random(3, 1, 1)]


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


def connection_table() -> Job:
    """As a dense convolution whose other weights are 0."""
    weights = random(64, 16, 5, 5)
    weights[torch.rand(64, 16, device=DEVICE).argsort(dim=1) >= 4] = 0
    return convolution(random(1, 16, 1024, 1024), weights, 0)


def filter_gradient() -> Job:
    def gradient(x: Tensor, dy: Tensor) -> Tensor:
        return torch.nn.grad.conv2d_weight(x, (8, 3, 5, 5), dy)

    return gradient, [random(32, 3, 512, 512), random(32, 8, 508, 508)]


def filtered_crop(x: Tensor, order: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
    big = functional.interpolate(x[order, :, 8:248, 8:248], scale_factor=2, mode="nearest")
    return functional.relu(functional.conv2d(big, taps, bias, padding=2, groups=16))


def crop_and_filter() -> Job:
    order = torch.randperm(32, device=DEVICE)
    return filtered_crop, [random(32, 16, 256, 256), order, random(16, 1, 5, 5), random(16)]


def crop_and_filter_gradients() -> Job:
    def gradients(
        x: Tensor, order: Tensor, taps: Tensor, bias: Tensor, dy: Tensor
    ) -> tuple[Tensor, ...]:
        _, pull_back = torch.func.vjp(lambda x, w, b: filtered_crop(x, order, w, b), x, taps, bias)
        return tuple(pull_back(dy))

    return gradients, [*crop_and_filter()[1], random(32, 16, 480, 480)]


def upsample_and_add() -> Job:
    def chain(fine: Tensor, coarse: Tensor) -> Tensor:
        doubled = functional.interpolate(coarse, scale_factor=2, mode="nearest")
        return fine + doubled[:, :, :199, :333]

    return chain, [random(8, 256, 199, 333), random(8, 256, 100, 167)]


def overlap_add() -> Job:
    def fold(columns: Tensor) -> Tensor:
        return functional.fold(columns, (1024, 1024), (8, 8), stride=4)

    def blend(patches: Tensor, window: Tensor) -> Tensor:
        return fold((patches * window).flatten(1, 2)) / fold(window.expand(1, 64, 255 * 255))

    return blend, [random(8, 3, 64, 255 * 255), random(64, 1) + 2]


def upsample_by_filter() -> Job:
    def chain(x: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
        y = functional.conv_transpose2d(x, taps, bias, stride=2, padding=1, groups=128)
        return functional.leaky_relu(y, 0.2)

    return chain, [random(8, 128, 128, 128), random(1, 1, 4, 4).repeat(128, 1, 1, 1), random(128)]


JOBS: dict[str, Callable[[], Job]] = {
    "A1": narrow,
    "A2": narrow_gradient,
    "A3": gather,
    "A4": gather_gradient,
    "A5": dense_col2im,
    "A6": strided_col2im,
    "A7": dilated_im2col,
    "A8": nearest,
    "A9": nearest_gradient,
    "A10": enlarge,
    "A11": enlarge_gradient,
    "A12": to_channels_last,
    "A13": shrink,
    **{f"B1-{taps}": partial(square_filter, taps) for taps in (3, 5, 7, 9, 11, 13)},
    "B2": lambda: convolution(random(16, 3, 1080, 1920), random(3, 3, 5, 5), 2),
    "B3": lambda: convolution(random(32, 4, 512, 512), random(4, 4, 7, 7), 6),
    "B4": channels_last_depthwise,
    "B5": lambda: convolution(random(32, 128, 56, 56), random(128, 1, 31, 31), 15),
    "B6": connection_table,
    "B7": filter_gradient,
    "D1": crop_and_filter,
    "D2": lambda: letterbox((64, 720, 1280), (360, 640), 640),
    "D2b": lambda: letterbox((32, 1080, 1920), (720, 1280), 736),
    "D3": upsample_and_add,
    "D6": overlap_add,
    "D8": upsample_by_filter,
    "E1": crop_and_filter_gradients,
}
