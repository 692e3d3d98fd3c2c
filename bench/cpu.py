"""Checks the cpu executor against OpenCV, and times both on one core. scripts/bench-cpu runs it."""

import argparse
import ctypes
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from bench.compiler import Compiler, RowError, host_command
from bench.cpu_rows import HEIGHT, MOST_MEAN, MOST_RATIO, OTHERS, TARGETED, WIDTH, Array, Row

TYPES = {"uint8": "std::uint8_t", "float32": "float"}
ROUNDS, CALLS = 5, 6

FUNCTION = """#include <heddle/heddle.hpp>
using namespace heddle;
using namespace heddle::literals;

extern "C" void job(void* const* data, int height, int width, int rows, int columns,
                    int channels) {{
  {views}
  run(cpu{{}}, assign(y, {expression}));
}}
"""


def frame_for(row: Row) -> Array:
    shape = (HEIGHT, WIDTH, row.channels) if row.channels > 1 else (HEIGHT, WIDTH)
    return np.random.default_rng(0).integers(0, 256, shape).astype(row.dtype)


def source_of(row: Row) -> str:
    """The frames' heights and widths are known only at run time."""
    x = frame_for(row)
    channels = f"{row.channels}_c" if row.constant_channels else "channels"
    operands = [
        ("x", x, "hwc", ["height", "width", channels]),
        ("y", row.peer(x, None), "hwc", ["rows", "columns", channels]),
    ]
    if row.operand:
        layout, values = row.operand
        operands.append(("k", values, layout, [f"{extent}_c" for extent in values.shape]))
    views = (
        f'const auto {name} = view<"{layout[: array.ndim]}">('
        f"static_cast<{TYPES[array.dtype.name]}*>(data[{place}]), "
        f"{', '.join(extents[: array.ndim])});"
        for place, (name, array, layout, extents) in enumerate(operands)
    )
    return FUNCTION.format(views="\n  ".join(views), expression=row.expression)


def least_milliseconds(call: Callable[[], object]) -> float:
    """By the thread's own clock, which stands still while other work has the core."""
    times = []
    for _ in range(CALLS):
        start = time.thread_time()
        call()
        times.append(time.thread_time() - start)
    return 1e3 * min(times)


def measure(row: Row, library: Path) -> tuple[float, float]:
    """The milliseconds that heddle and OpenCV take."""
    x = frame_for(row)
    expected = row.peer(x, None)
    y = np.zeros_like(expected)
    arrays = [x, y, row.operand[1]] if row.operand else [x, y]
    data = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    job = ctypes.CDLL(str(library)).job

    def ours() -> None:
        job(data, HEIGHT, WIDTH, *y.shape[:2], row.channels)

    ours()
    error = np.abs(y.astype(np.float64) - expected).max()
    if not error <= row.tolerance:
        raise RowError(f"differs from OpenCV by {error:g}, but the most is {row.tolerance:g}")
    rounds = [
        (least_milliseconds(ours), least_milliseconds(lambda: row.peer(x, expected)))
        for _ in range(ROUNDS)
    ]
    return min(own for own, _ in rounds), min(peer for _, peer in rounds)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench-cpu")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("prefixes", nargs="*")
    options = parser.parse_args()
    offered = TARGETED + OTHERS if options.all or options.prefixes else TARGETED
    rows = [row for row in offered if row.name.startswith(tuple(options.prefixes or [""]))]
    if not rows:
        parser.error("no row's name starts so")

    cv2.setNumThreads(1)
    folder = Path(os.environ["HEDDLE_BUILD_DIR"], "bench-cpu")
    compiler = Compiler.caching_in(folder, host_command("-O3", "-march=native"))
    with ThreadPoolExecutor(int(os.environ["HEDDLE_JOBS"])) as pool:
        builds = [pool.submit(compiler.build, source_of(row)) for row in rows]

    print(f"Milliseconds for a frame of {WIDTH}x{HEIGHT} on one core, OpenCV {cv2.__version__}")
    print(f"{'row':<16}{'heddle':>8}{'OpenCV':>8}{'ratio':>8}{'target':>8}")
    ratios = []
    passed = True
    for row, build in zip(rows, builds, strict=True):
        try:
            own, peer = measure(row, build.result()[0])
        except RowError as problem:
            print(f"{row.name:<16}{problem}")
            passed = False
            continue
        line = f"{row.name:<16}{own:8.2f}{peer:8.2f}{own / peer:8.1f}"
        if any(row is targeted for targeted in TARGETED):
            ratios.append(own / peer)
            line += f"{MOST_RATIO:8}" + "  missed" * (ratios[-1] >= MOST_RATIO)
            passed &= ratios[-1] < MOST_RATIO
        print(line, flush=True)
    if len(ratios) == len(TARGETED):
        mean = statistics.geometric_mean(ratios)
        print(f"{'geometric mean':<32}{mean:8.1f}{MOST_MEAN:8}" + "  missed" * (mean >= MOST_MEAN))
        passed &= mean < MOST_MEAN
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
