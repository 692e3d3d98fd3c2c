"""Peers in CV-CUDA. Each takes the library, room for the result and the inputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

Call = Callable[..., object]
Maker = Callable[..., Call]


def image(cv: Any, x: Tensor) -> Any:  # noqa: ANN401
    return cv.as_tensor(x if x.dim() == 4 else x[..., None], "NHWC")


def operator(name: str, options: Callable[[Any], list[object]]) -> Maker:
    """For one that takes a result, an image and `options(cv)`."""
    return lambda cv, out, x, *_: partial(
        getattr(cv, f"{name}_into"), image(cv, out), image(cv, x), *options(cv)
    )


def resize(method: str) -> Maker:
    return operator("resize", lambda cv: [getattr(cv.Interp, method)])


def colour(conversion: str) -> Maker:
    return operator("cvtcolor", lambda cv: [getattr(cv.ColorConversion, conversion)])


def dilate(side: int) -> Maker:
    return operator("morphology", lambda cv: [cv.MorphologyType.DILATE, (side, side), (-1, -1)])


def median(side: int) -> Maker:
    return operator("median_blur", lambda _: [(side, side)])


def gaussian(side: int, sigma: float) -> Maker:
    return operator("gaussian", lambda cv: [(side, side), (sigma, sigma), cv.Border.REFLECT101])


def bilateral(diameter: int, colours: float, space: float) -> Maker:
    """Its window is a disc, and so has fewer taps than a square."""
    return operator("bilateral_filter", lambda _: [diameter, colours, space])


def warp(matrix: list[list[float]]) -> Maker:
    return operator(
        "warp_affine", lambda cv: [matrix, int(cv.Interp.LINEAR) | int(cv.Interp.WARP_INVERSE_MAP)]
    )


def perspective(matrix: list[list[float]]) -> Maker:
    """Unlike the affine warp, it has no default border."""

    def make(cv: Any, out: Tensor, x: Tensor, *_: Tensor) -> Call:  # noqa: ANN401
        flags = int(cv.Interp.LINEAR) | int(cv.Interp.WARP_INVERSE_MAP)
        call = operator("warp_perspective", lambda _: [matrix, flags])(cv, out, x)
        return partial(call, border_mode=cv.Border.CONSTANT, border_value=[0.0])

    return make


def pillow_cubic(*, from_planes: bool = False, to_planes: bool = False) -> Maker:
    """It works on interleaved pixels, and is spared a change of layout."""

    def make(cv: Any, out: Tensor, x: Tensor) -> Call:  # noqa: ANN401
        x = x.movedim(1, -1).contiguous() if from_planes else x
        out = out.movedim(1, -1).contiguous() if to_planes else out
        form = cv.Format.RGBf32 if x.is_floating_point() else cv.Format.RGB8
        return operator("pillowresize", lambda _: [form, cv.Interp.CUBIC])(cv, out, x)

    return make


def from_yuv(form: str) -> Maker:
    """It takes the planes one below the other."""

    def make(cv: Any, out: Tensor, luma: Tensor, *chroma: Tensor) -> Call:  # noqa: ANN401
        planes = torch.cat([plane.flatten(1) for plane in (luma, *chroma)], 1)
        return colour(f"YUV2RGB_{form}")(cv, out, planes.unflatten(1, (-1, luma.shape[2])))

    return make


def to_yuv(form: str) -> Maker:
    return lambda cv, _, x: colour(f"RGB2YUV_{form}")(
        cv, x.new_empty(len(x), x.shape[1] * 3 // 2, x.shape[2]), x
    )


def adaptive_threshold(side: int, offset: float) -> Maker:
    return operator(
        "adaptivethreshold",
        lambda cv: [255, cv.AdaptiveThresholdType.MEAN_C, cv.ThresholdType.BINARY, side, offset],
    )


def remap(cv: Any, out: Tensor, x: Tensor, ys: Tensor, xs: Tensor) -> Call:  # noqa: ANN401
    both = image(cv, torch.stack([xs, ys], -1)[None])
    options = [both, cv.Interp.LINEAR, cv.Interp.NEAREST, cv.Remap.ABSOLUTE]
    return operator("remap", lambda _: options)(cv, out, x)


def histogram(cv: Any, _: Tensor, x: Tensor) -> Call:  # noqa: ANN401
    """It leaves one for each frame."""
    counts = torch.empty(len(x), 256, 1, dtype=torch.int32, device=x.device)
    return partial(cv.histogram_into, cv.as_tensor(counts, "HWC"), image(cv, x))
