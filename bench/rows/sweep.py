"""Square windows of many sizes, constant and run-time, which must show no cliff between them."""

from functools import partial

from torch import Tensor
from torch.nn import functional

from bench.rows.common import box_sums, rgb_planes, separably, with_gaussian
from bench.spec import Family, Job, Size

row = Family("sweep")

SIDES = (3, 5, 7, 9, 11, 15, 17, 21, 31, 33, 51, 75, 101)


def largest(s: Size, side: int, written: str) -> Job:
    def peer(x: Tensor) -> Tensor:
        down = functional.max_pool2d(x, (side, 1), 1, (side // 2, 0))
        return functional.max_pool2d(down, (1, side), 1, (0, side // 2))

    x = rgb_planes(s)
    return Job({"x": x}, {f"max_pool(x, window({written}), same)": x}, peer, tolerance=0)


def mean(s: Size, side: int, written: str) -> Job:
    x = rgb_planes(s)
    means = {f"avg_pool(x, window({written}), same, count_padding)": x}
    return Job({"x": x}, means, lambda x: box_sums(x, side) / side**2)


def blur(s: Size, side: int, written: str) -> Job:
    x = rgb_planes(s)
    return Job(
        {"x": x},
        {f"conv(x, gaussian(size({written}), rt({side}) / 6.0), same)": x},
        lambda x, taps: separably(x, taps, padding=side // 2),
        operations=4 * side * x.size,
        prepare=with_gaussian(side, side / 6),
    )


for name, job in ("max_pool", largest), ("avg_pool", mean), ("gaussian", blur):
    for form, spelling in ("constant", "{}_c"), ("run-time", "rt({})"):
        for side in SIDES:
            row.add(
                f"{name}.{form}.{side}",
                f"{side}x{side} of 8x3x1080x1920",
                partial(job, side=side, written=spelling.format(side)),
                rivals=False,
            )
