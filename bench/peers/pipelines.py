"""The rows that time the examples, as a PyTorch user would write them."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from jobs import DEVICE, Job, random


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


PIPELINES: dict[str, Callable[[], Job]] = {
    "V1": crop_nv12,
    "V2": shift_windows,
    "V3": upsample_flow,
}
