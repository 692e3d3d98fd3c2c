"""One job for each schedule on frames of 1080p, and the same larger, odd and misaligned."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch.nn import functional

from bench.guises import with_each
from bench.rows.common import FLOAT, HALF, depthwise, interleaved, permutation, planar
from bench.rows.resizes import shrink
from bench.spec import C, Family, Job, Operand, Size, f16, tensor

row = Family("sizes")

TAPS = tensor("rs", C(3), C(3))
filtered = partial(depthwise, padding=(1, 1))
precise = partial(Job, tolerance=FLOAT, precise=True)


def flip(x: Operand) -> Job:
    return Job({"x": x}, {'flip<"h">(x)': x}, lambda x: x.flip(2), tolerance=0)


def transpose(x: Operand) -> Job:
    n, c, h, w = x.shape
    return Job({"x": x}, {"x": tensor("ncwh", n, c, w, h)}, lambda x: x.mT, tolerance=0)


def stencil(x: Operand) -> Job:
    return precise({"x": x, "f": TAPS}, {"conv(x, f, same)": x}, filtered)


def chain(x: Operand) -> Job:
    twice = {"conv(conv(x, f, same), f, same)": x}
    return precise({"x": x, "f": TAPS}, twice, lambda x, f: filtered(filtered(x, f), f))


def resample(x: Operand) -> Job:
    return shrink(x, tensor("nchw", *x.shape[:2], 224, 398))


def reduce(x: Operand) -> Job:
    return precise({"x": x}, {'sum<"w">(x)': tensor("nch", *x.shape[:3])}, lambda x: x.sum(3))


def scatter(x: Operand) -> Job:
    return Job(
        {"x": x, "i": permutation("h", x.shape[2])},
        {f'scatter_add<"h">(x, i, size(rt({x.shape[2]})))': x},
        lambda x, i: torch.zeros_like(x).index_add_(2, i, x),
        sorts=True,
        tolerance=0,
    )


def gemm(like: Operand) -> Job:
    n, _, h, w = like.shape
    x = tensor("nhwc", max(n // 8, 1), h, w, 64, dtype=f16)
    return precise(
        {"x": x, "f": tensor("krsc", 64, 3, 3, 64, dtype=f16)},
        {"conv(x, f, same)": x},
        lambda x, f: interleaved(functional.conv2d(planar(x), planar(f), padding=1)),
        tolerance=HALF,
    )


def on_frames(s: Size, job: Callable[[Operand], Job], n: int, wider: int, lead: int) -> Job:
    """Sizes are what these rows vary, so they take no nudge."""
    s = replace(s, nudge=0)
    made = job(tensor("nchw", s.n(n), C(3), s(1080), s(1920) + wider))
    return with_each(made, lambda x: replace(x, lead=lead) if "n" in x.axes else x)


SCHEDULES = {
    "map": ("flip", flip),
    "transpose": ("swap of h and w", transpose),
    "stencil": ("3x3 filter", stencil),
    "chain": ("two 3x3 filters", chain),
    "resample": ("A13's resize", resample),
    "reduce": ("sum over w", reduce),
    "scatter": ("`scatter_add` of rows", scatter),
    "gemm": ("dense 3x3 on one frame of 64 channels, f16 NHWC", gemm),
}
for schedule, (own_title, make) in SCHEDULES.items():
    name, unaligned = f"S-{schedule}", None if schedule == "gemm" else 1.15
    for suffix, title, must, batch, more, off in (
        ("", own_title, None, 8, 0, 0),
        ("-x10", "ten times the frames", 11, 80, 0, 0),
        ("-1919", "a pixel narrower", unaligned, 8, -1, 0),
        ("-1921", "a pixel wider", unaligned, 8, 1, 0),
        ("-off", "an element past an aligned address", unaligned, 8, 0, 1),
    ):
        job = partial(on_frames, job=make, n=batch, wider=more, lead=off)
        row.add(name + suffix, title, job, must, name, rivals=False)
