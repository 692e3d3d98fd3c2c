"""The operators of <heddle/vision.hpp> beside OpenCV's, each on one RGB picture of bytes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from program import Array, Program


@dataclass(frozen=True)
class Case:
    """`$` in `written` stands for the next input. An `int` is passed at run time."""

    name: str
    written: str
    inputs: list[Array | int | float]
    expected: Array
    tolerance: float
    turn: float = 0  # of the first channel, if that is an angle
    scored: Array | None = None  # which of the results count
    finish: Callable[[Array], Array] = np.asarray  # what is left to heddle's user

    def program(self) -> Program:
        p, text = Program(), f"hd::vision::{self.written}"
        for x in self.inputs:
            if isinstance(x, np.ndarray):
                layout = {2: "rs" if x.dtype == bool else "hw", 3: "hwc", 4: "dhwc"}[x.ndim]
                text = text.replace("$", p.input(layout, x, "c"), 1)
            else:
                text = text.replace("$", p.number(x, type(x)), 1)
        p.output("hwc"[: self.expected.ndim], self.expected.dtype, text)
        return p

    def difference(self, found: Array) -> Array:
        if found.shape != self.expected.shape:
            raise ValueError(f"the shape is {found.shape}, and OpenCV's {self.expected.shape}")
        off = np.abs(self.finish(found).astype(np.float64) - self.expected)
        if self.turn:
            off[..., 0] = np.abs(np.minimum(off[..., 0], self.turn - off[..., 0]))
        return np.asarray(off if self.scored is None else off[self.scored])


def grey_of(rgb: Array) -> Array:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def as_bytes(x: Array) -> Array:
    return np.asarray(np.clip(np.rint(x), 0, 255), np.uint8)


def colours(x: Array) -> Iterator[Case]:
    yield Case("rgb_to_grey", "rgb_to_grey($)", [x], grey_of(x), 1)
    unit = x.astype(np.float32) / 255
    for range_, rgb, turn in ("eight_bit", x, 180), ("unit", unit, 360):
        hsv, lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV), cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
        for name, given, expected, tolerances in (
            ("rgb_to_hsv", rgb, hsv, (1, 5e-3)),
            ("hsv_to_rgb", hsv, cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), (1, 1e-5)),
            ("rgb_to_lab", rgb, lab, (2, 0.5)),
            ("lab_to_rgb", lab, cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), (2, 1e-3)),
        ):
            written = f"{name}($, hd::vision::{range_})"
            tolerance = tolerances[range_ == "unit"]
            angle = turn * (name == "rgb_to_hsv")
            yield Case(f"{name}, {range_}", written, [given], expected, tolerance, angle)


def tables(x: Array) -> Iterator[Case]:
    """OpenCV has no such table, so each entry is weighted by its distance."""
    table = np.random.default_rng(1).integers(0, 256, (5, 9, 17, 3), np.uint8)
    for range_, rgb, entries, tolerance in (
        ("eight_bit", x, table, 1),
        ("unit", x.astype(np.float32) / 255, table.astype(np.float32) / 255, 1e-5),
    ):
        red, green, blue = (x[..., c] * ((table.shape[2 - c] - 1) / 255) for c in range(3))
        blended = np.zeros(x.shape)
        for corner in np.ndindex(*table.shape[:3]):
            near = [
                np.maximum(1 - abs(at - i), 0)
                for at, i in zip((blue, green, red), corner, strict=True)
            ]
            blended += np.prod(near, 0)[..., None] * entries[corner]
        expected = as_bytes(blended) if rgb is x else blended.astype(np.float32)
        written = f"lut3d($, $, hd::vision::{range_})"
        yield Case(f"lut3d, {range_}", written, [rgb, entries], expected, tolerance)


def video(x: Array) -> Iterator[Case]:
    """OpenCV takes even sides, and the chroma of one pixel in four, so those are made equal."""
    h, w = x.shape[:2]
    even = x[::2, ::2].repeat(2, 0).repeat(2, 1)
    rows = len(even)
    packed = cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420)
    u, v = packed[rows:].reshape(2, rows // 2, -1)
    chroma = np.dstack([u, v])
    bt601 = "hd::vision::bt601"
    yield Case("rgb_to_nv12", f"rgb_to_nv12($, {bt601}).luma", [even[:h, :w]], packed[:h, :w], 1)
    yield Case("rgb_to_nv12", f"rgb_to_nv12($, {bt601}).chroma", [even[:h, :w]], chroma, 1)
    yield Case("rgb_to_i420", f"rgb_to_i420($, {bt601}).u", [even[:h, :w]], u, 1)
    yield Case("rgb_to_i420", f"rgb_to_i420($, {bt601}).v", [even[:h, :w]], v, 1)

    packed = packed.copy()
    packed[:h, :w] = np.maximum(grey_of(x), 16)
    luma = packed[:h, :w]
    nv12 = np.vstack([packed[:rows], chroma.reshape(rows // 2, -1)])
    from_nv12 = cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12)[:h, :w]
    from_i420 = cv2.cvtColor(packed, cv2.COLOR_YUV2RGB_I420)[:h, :w]
    yield Case("nv12_to_rgb", f"nv12_to_rgb($, $, {bt601})", [luma, chroma], from_nv12, 1)
    yield Case("i420_to_rgb", f"i420_to_rgb($, $, $, {bt601})", [luma, u, v], from_i420, 1)

    full = cv2.cvtColor(x, cv2.COLOR_RGB2YCrCb)
    back = cv2.cvtColor(full, cv2.COLOR_YCrCb2RGB)
    planes = [full[..., 0], full[..., :0:-1]]
    yield Case("yuv_to_rgb, bt601_full", f"yuv_to_rgb($, $, {bt601}_full)", [*planes], back, 1)


def moves(x: Array) -> Iterator[Case]:
    h, w = x.shape[:2]
    for height, width in (64, 64), (40, 301), (1000, 96):
        factor = min(height / h, width / w)
        rows, columns = (max(round(side * factor), 1) for side in (h, w))
        expected = np.full((height, width, 3), 114, np.uint8)
        top, left = (height - rows) // 2, (width - columns) // 2
        fitted = cv2.resize(x, (columns, rows))
        expected[top : top + rows, left : left + columns] = fitted
        yield Case("letterbox", "letterbox($, $, $)", [x, height, width], expected, 1)

    for degrees in 10.0, 90.0, -217.3:
        turn = cv2.getRotationMatrix2D(((w - 1) / 2, (h - 1) / 2), degrees, 1)
        yield Case("rotate", "rotate($, $)", [x, degrees], cv2.warpAffine(x, turn, (w, h)), 1)

    fx, fy, cx, cy = 0.9 * w, 0.8 * w, 0.48 * w, 0.53 * h
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    for bend in [-0.3, 0.1, 0.004, -0.007, -0.02], [0.2, 0.0, 0.0, 0.01, 0.0]:
        maps = cv2.initUndistortRectifyMap(
            matrix, np.array(bend), None, matrix, (w, h), cv2.CV_32FC1
        )
        expected = cv2.remap(x, *maps, cv2.INTER_LINEAR)
        written = f"undistort($, {{{', '.join('$' * 9)}}})"
        yield Case("undistort", written, [x, fx, fy, cx, cy, *bend], expected, 1)


def blurs(x: Array) -> Iterator[Case]:
    for side in 1, 3, 5, 7, 9, 11, 31:
        expected = cv2.GaussianBlur(x, (side, side), 0)
        yield Case("gaussian_blur", "gaussian_blur($, $)", [x, side], expected, 1)
        if side in (7, 11):
            yield Case("gaussian_blur", f"gaussian_blur($, {side}_c)", [x], expected, 1)
    expected = cv2.GaussianBlur(x, (5, 5), 1.3)
    yield Case("gaussian_blur", "gaussian_blur($, 5_c, 1.3)", [x], expected, 1)
    yield Case("pyramid_down", "pyramid_down($)", [x], cv2.pyrDown(x), 1)
    yield Case("pyramid_up", "pyramid_up($)", [x], cv2.pyrUp(x), 1)
    yield Case("median_blur", "median_blur($, 3_c)", [x], cv2.medianBlur(x, 3), 0)

    grey = grey_of(x)
    yield Case("bilateral", "bilateral($, 5_c, 40, 2)", [x], cv2.bilateralFilter(x, 5, 40, 2), 1)
    expected = cv2.bilateralFilter(grey, 9, 25, 3)
    yield Case("bilateral", "bilateral($, $, 25, 3)", [grey, 9], expected, 1)
    expected = cv2.ximgproc.guidedFilter(grey, x, 2, 100)
    yield Case("guided_filter", "guided_filter($, $, 2_c, 100)", [x, grey], expected, 1)


def morphology(x: Array) -> Iterator[Case]:
    grey = grey_of(x)
    ellipse, cross = cv2.MORPH_ELLIPSE, cv2.MORPH_CROSS
    shapeless = np.random.default_rng(2).random((4, 6)) < 0.4
    for name, operation, written, element in (
        (
            "dilate",
            cv2.MORPH_DILATE,
            "hd::vision::ellipse(7_c, 9_c)",
            cv2.getStructuringElement(ellipse, (9, 7)),
        ),
        ("erode", cv2.MORPH_ERODE, "$", shapeless.astype(np.uint8)),
        (
            "opening",
            cv2.MORPH_OPEN,
            "hd::vision::cross(3_c)",
            cv2.getStructuringElement(cross, (3, 3)),
        ),
        ("closing", cv2.MORPH_CLOSE, "hd::window(4_c, 3_c)", np.ones((4, 3), np.uint8)),
    ):
        expected = cv2.morphologyEx(grey, operation, element)
        inputs = [grey, shapeless][: 1 + written.count("$")]
        yield Case(name, f"{name}($, {written})", [*inputs], expected, 0)


def followed(classes: Array) -> Array:
    """The edges that reach a strong one."""
    _, parts = cv2.connectedComponents((classes > 0).astype(np.uint8), connectivity=8)
    return np.asarray(255 * np.isin(parts, parts[classes == 2]))


def thresholds(x: Array) -> Iterator[Case]:
    grey = grey_of(x)
    for low, high in (30.0, 90.0), (200.0, 200.0):
        expected = cv2.Canny(grey, low, high)
        yield Case("canny", "canny($, $, $)", [grey, low, high], expected, 0, finish=followed)
    for side, offset in (3, 0.0), (11, 2.5), (25, -4.0):
        expected = cv2.adaptiveThreshold(
            grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, side, offset
        )
        yield Case(
            "adaptive_threshold", "adaptive_threshold($, $, $)", [grey, side, offset], expected, 0
        )

        # A mean that is within rounding errors of a half may go either way.
        means = cv2.GaussianBlur(
            grey.astype(np.float64), (side, side), 0, None, 0, cv2.BORDER_REPLICATE
        )
        clear = np.abs(means % 1 - 0.5) > 1e-4
        expected = cv2.adaptiveThreshold(
            grey, 255, cv2.ADAPTIVE_THRESH_GAUSSIAN_C, cv2.THRESH_BINARY, side, offset
        )
        name = "adaptive_threshold_gaussian"
        yield Case(name, f"{name}($, $, $)", [grey, side, offset], expected, 0, scored=clear)


def contrast(x: Array) -> Iterator[Case]:
    grey = grey_of(x)
    yield Case("integral", "integral($)", [x], cv2.integral(x), 0)
    for given in grey, grey // 4 + 90, np.full_like(grey, 77):
        yield Case(
            "equalize_histogram", "equalize_histogram($)", [given], cv2.equalizeHist(given), 0
        )
    for clip, rows, columns in (40.0, 8, 8), (2.0, 3, 4), (0.0, 1, 1), (7.5, 2, 1):
        for given in grey, grey.astype(np.uint16) * 251:
            expected = cv2.createCLAHE(clip, (columns, rows)).apply(given)
            written = "clahe($, $, int($), int($))"
            yield Case(f"clahe, {given.dtype}", written, [given, clip, rows, columns], expected, 1)


def similarity(x: Array) -> Iterator[Case]:
    other = cv2.medianBlur(x, 3)
    _, expected = cv2.quality.QualitySSIM_compute(x, other)
    yield Case("ssim", "ssim($, $, hd::vision::eight_bit)", [x, other], expected, 2e-3)


KINDS = [colours, tables, video, moves, blurs, morphology, thresholds, contrast, similarity]
