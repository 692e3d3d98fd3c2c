"""The rows that time the examples, as a PyTorch user would write them."""

from collections.abc import Callable

import torch
from jobs import DEVICE, Job, random
from torch import Tensor
from torch.nn import functional


def crop_nv12() -> Job:
    """By indexing, which compiles to one kernel; grid_sample would need a frame for each box."""

    def taps(low: Tensor, high: Tensor, extent: int) -> list[tuple[Tensor, Tensor]]:
        places = low + (high - low) * (torch.arange(224, device=DEVICE) + 0.5) / 224 - 0.5
        first = places.floor()
        weights = [1 - (places - first), places - first]
        return [((first.int() + i).clamp(0, extent - 1), weights[i]) for i in range(2)]

    def crops(plane: Tensor, frames: Tensor, boxes: Tensor) -> Tensor:
        terms = [
            plane[frames[:, None, None], y[:, :, None], x[:, None]] * u[:, :, None] * v[:, None]
            for y, u in taps(boxes[:, 0:1], boxes[:, 2:3], plane.shape[1])
            for x, v in taps(boxes[:, 1:2], boxes[:, 3:4], plane.shape[2])
        ]
        return terms[0] + terms[1] + terms[2] + terms[3]

    def prepare(luma: Tensor, chroma: Tensor, frames: Tensor, boxes: Tensor) -> Tensor:
        y = 1.164 * (crops(luma, frames, boxes) - 16)
        u, v = (crops(chroma[..., i], frames, boxes / 2) - 128 for i in range(2))
        rgb = [y + 1.596 * v, y - 0.392 * u - 0.813 * v, y + 2.017 * u]
        scaled = zip(rgb, (123.7, 116.3, 103.5), (58.4, 57.1, 57.4), strict=True)
        return torch.stack([((x.clamp(0, 255) - m) * (1 / s)).half() for x, m, s in scaled], 1)

    n = torch.arange(256, device=DEVICE)
    h, w = 96 + n * 101 % 257, 96 + n * 59 % 257
    top, left = n * 131 % (1080 - h), n * 313 % (1920 - w)
    luma = torch.randint(256, (8, 1080, 1920), dtype=torch.uint8, device=DEVICE)
    chroma = torch.randint(256, (8, 540, 960, 2), dtype=torch.uint8, device=DEVICE)
    boxes = torch.stack([top, left, top + h, left + w], 1).float()
    return prepare, [luma, chroma, (n // 32).int(), boxes]


def shift_windows() -> Job:
    def partition(x: Tensor) -> Tensor:
        shifted = x.roll((-3, -3), (1, 2))
        return shifted.view(256, 8, 7, 8, 7, 96).transpose(2, 3).contiguous()

    return partition, [random(256, 56, 56, 96, dtype=torch.float16)]


def upsample_flow() -> Job:
    def upsample(flow: Tensor, mask: Tensor) -> Tensor:
        neighbours = functional.unfold(8 * flow, 3, padding=1).view(16, 2, 9, 1, 1, 55, 128)
        cells = (mask.softmax(2) * neighbours).sum(2)
        return cells.permute(0, 1, 4, 2, 5, 3).reshape(16, 2, 440, 1024)

    return upsample, [random(16, 2, 55, 128), random(16, 1, 9, 8, 8, 55, 128)]


def gaussian(count: int, sigma: float) -> Tensor:
    weights = (-((torch.arange(count, device=DEVICE) - count // 2) ** 2) / (2 * sigma**2)).exp()
    return weights / weights.sum()


def separably(x: Tensor, taps: Tensor, padding: int = 0, stride: int = 1) -> Tensor:
    planes = x.shape[1]
    column = taps[:, None].expand(planes, 1, -1, 1)
    x = functional.conv2d(x, column, None, (stride, 1), (padding, 0), groups=planes)
    return functional.conv2d(x, column.mT, None, (1, stride), (0, padding), groups=planes)


def mean_ssim(x: Tensor, y: Tensor, taps: Tensor) -> Tensor:
    mx, my, squares, xy = (separably(v, taps, 5) for v in (x, y, x * x + y * y, x * y))
    lights = mx * mx + my * my
    above = (2 * mx * my + 1e-4) * (2 * (xy - mx * my) + 9e-4)
    return (above / ((lights + 1e-4) * (squares - lights + 9e-4))).mean()


def ssim() -> Job:
    return mean_ssim, [*random(2, 8, 3, 1080, 1920).abs(), gaussian(11, 1.5)]


def ssim_gradient() -> Job:
    def both(x: Tensor, y: Tensor, taps: Tensor) -> tuple[Tensor, ...]:
        return tuple(torch.func.grad_and_value(mean_ssim)(x, y, taps))

    return both, ssim()[1]


def harris() -> Job:
    """By slices, which compile to faster kernels than convolutions do."""

    def around(v: Tensor) -> Tensor:
        rows = v[:, :-2] + v[:, 1:-1] + v[:, 2:]
        return rows[:, :, :-2] + rows[:, :, 1:-1] + rows[:, :, 2:]

    def response(rgb: Tensor) -> Tensor:
        grey = 0.299 * rgb[:, 0] + 0.587 * rgb[:, 1] + 0.114 * rgb[:, 2]
        along, down = grey[:, :, 2:] - grey[:, :, :-2], grey[:, 2:] - grey[:, :-2]
        dx = (along[:, :-2] + 2 * along[:, 1:-1] + along[:, 2:]) / 8
        dy = (down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]) / 8
        xx, yy, xy = around(dx * dx), around(dy * dy), around(dx * dy)
        return xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)

    return response, [random(16, 3, 1536, 2560)]


def unsharp() -> Job:
    def sharpen(x: Tensor, taps: Tensor) -> Tensor:
        return x + 1.5 * (x - separably(functional.pad(x, (4,) * 4, mode="reflect"), taps))

    return sharpen, [random(8, 3, 1080, 1920), gaussian(9, 2)]


def filtered_relu() -> Job:
    def activate(x: Tensor, bias: Tensor, taps: Tensor) -> Tensor:
        column = taps[:, None].expand(128, 1, -1, 1)
        x = functional.conv_transpose2d(x + bias, column, None, (2, 1), (5, 0), groups=128)
        x = functional.conv_transpose2d(x, column.mT, None, (1, 2), (0, 5), groups=128)
        return separably(functional.leaky_relu(x * 5.656854, 0.2).clamp(-256, 256), taps, 5, 2)

    return activate, [random(4, 128, 256, 256), random(128, 1, 1), random(12)]


PIPELINES: dict[str, Callable[[], Job]] = {
    "D4": ssim,
    "D5": harris,
    "E2": ssim_gradient,
    "F1": unsharp,
    "F2": filtered_relu,
    "V1": crop_nv12,
    "V2": shift_windows,
    "V3": upsample_flow,
}
