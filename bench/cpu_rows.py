"""The cpu executor's rows: an expression of one frame `x`, and the same job in OpenCV."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

# The most for the ratios of heddle's time to OpenCV's: for each of TARGETED, and for their mean.
MOST_RATIO = 10
MOST_MEAN = 4

Array = Any
HEIGHT, WIDTH = 1080, 1920
SMALLER = (1280, 720)
TURN = np.array([[0.985, -0.174, 108], [0.174, 0.985, -158]], np.float32)
WEIGHTS = np.linspace(-1, 1, 49, dtype=np.float32).reshape(7, 7) ** 3
TABLE = np.arange(256, dtype=np.uint8)[::-1].copy()


@dataclass(frozen=True)
class Row:
    name: str
    expression: str
    # It takes the frame and the result of its last call, whose memory it may use again.
    peer: Callable[[Array, Array], Array]
    channels: int = 3
    dtype: type = np.uint8
    tolerance: float = 0
    # The layout and the values of a second operand, `k`.
    operand: tuple[str, Array] | None = None
    constant_channels: bool = True


def swapped(x: Array, y: Array) -> Array:
    return cv2.cvtColor(x, cv2.COLOR_BGR2RGB, y)


def blurred(side: int, sigma: float) -> Callable[[Array, Array], Array]:
    return lambda x, y: cv2.GaussianBlur(x, (side, side), sigma, y)


def resized(method: int, size: tuple[int, int] = SMALLER) -> Callable[[Array, Array], Array]:
    return lambda x, y: cv2.resize(x, size, y, interpolation=method)


def warped(x: Array, y: Array) -> Array:
    return cv2.warpAffine(x, TURN, (WIDTH, HEIGHT), y, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


GAUSS = "conv(x, gaussian(size(5_c), 1.1), same, reflect)"
RESIZE = "resize(x, size(720, 1280), linear)"
WARP = "warp_affine(x, k, size(height, width), linear)"

# OpenCV filters and blends bytes in fixed point, and before version 5 rounds a warp's coordinates.
TARGETED = [
    Row("bgr-rgb", 'flip<"c">(x)', swapped),
    Row("gauss5", GAUSS, blurred(5, 1.1), tolerance=2),
    Row("resize", RESIZE, resized(cv2.INTER_LINEAR), tolerance=1),
    Row("dilate5", "max_pool(x, window(5_c), same)", lambda x, y: cv2.dilate(x, square(5), y), 1),
    Row(
        "filter7",
        "conv(x, k, same, reflect)",
        lambda x, y: cv2.filter2D(x, -1, WEIGHTS, y),
        1,
        np.float32,
        2e-3,
        ("rs", WEIGHTS),
    ),
    Row("warp", WARP, warped, tolerance=8, operand=("ij", TURN)),
]

OTHERS = [
    Row("bgr-rgb-rt", 'flip<"c">(x)', swapped, constant_channels=False),
    Row("bgr-rgb-gather", 'gather<"c">(x, taps<"c">(size(3_c), {2, 1, 0}))', swapped),
    Row(
        "grey",
        'sum<"c">(x * taps<"c">(size(3_c), {0.114, 0.587, 0.299}))',
        lambda x, y: cv2.cvtColor(x, cv2.COLOR_BGR2GRAY, y),
        tolerance=1,
    ),
    Row("scale", "abs(1.5 * x - 40)", lambda x, y: cv2.convertScaleAbs(x, y, 1.5, -40)),
    Row("mirror", 'flip<"w">(x)', lambda x, y: cv2.flip(x, 1, y)),
    Row("transpose", 'rename<"hw", "wh">(x)', cv2.transpose),
    Row("table", 'gather<"i">(k, x)', lambda x, y: cv2.LUT(x, TABLE, y), operand=("i", TABLE)),
    Row("gauss5-rt", GAUSS, blurred(5, 1.1), tolerance=2, constant_channels=False),
    Row("gauss5-grey", GAUSS, blurred(5, 1.1), 1, tolerance=2),
    Row(
        "gauss21-f32",
        "conv(x, gaussian(size(21), 3.5), same, reflect)",
        blurred(21, 3.5),
        dtype=np.float32,
        tolerance=1e-3,
    ),
    Row(
        "box5",
        "avg_pool(x, window(5_c), same, reflect)",
        lambda x, y: cv2.blur(x, (5, 5), y),
        tolerance=1,
    ),
    Row("erode3", "min_pool(x, window(3_c), same)", lambda x, y: cv2.erode(x, square(3), y)),
    Row("dilate15", "max_pool(x, window(15), same)", lambda x, y: cv2.dilate(x, square(15), y), 1),
    Row(
        "median3",
        'median<"rs">(im2col(x, window(3_c), same, edge))',
        lambda x, y: cv2.medianBlur(x, 3, y),
    ),
    Row("resize-grey", RESIZE, resized(cv2.INTER_LINEAR), 1, tolerance=1),
    Row("cubic", "resize(x, size(720, 1280), cubic)", resized(cv2.INTER_CUBIC), tolerance=1),
    Row("area", "resize(x, size(720, 1280), area)", resized(cv2.INTER_AREA), tolerance=1),
    Row(
        "nearest",
        "resize(x, size(720, 1280), nearest, asymmetric, round_down)",
        resized(cv2.INTER_NEAREST),
    ),
    Row(
        "enlarge",
        "resize(x, scale(2_c), linear)",
        resized(cv2.INTER_LINEAR, (2 * WIDTH, 2 * HEIGHT)),
        tolerance=1,
    ),
    Row("warp-f32", WARP, warped, 1, np.float32, 8, ("ij", TURN)),
]
