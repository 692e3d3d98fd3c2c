"""What is measured with no worker running: the GPU's ceilings, and heddle's costs on the host."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor

from bench.compiler import INCLUDES, ROOT, Compiler, seconds_to_run
from bench.timing import microseconds

SOURCE = '#include "bench/probes.cu"\n'

# What an H100's tensor cores sustain, in operations a microsecond.
TENSOR_RATES = {"f16": 740e6, "tf32": 370e6}

HOST_ROWS = {
    "H1": "a `run` of D1's chain on one image",
    "H2": "the same on 32 images",
    "H3": "compiling it with nvcc",
    "H4": "compiling it with g++",
    "H5": "a `run` of a range of 256 letterboxes",
    "H6": "one 1080p frame to a letterbox, until it is ready",
}
MOST_ADDED_MICROSECONDS = 2
RANGE, MOST_STATEMENT_MICROSECONDS = 256, 0.5


def address(x: Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(x.data_ptr())


class Probes:
    def __init__(self, compiler: Compiler) -> None:
        self.library = ctypes.CDLL(str(compiler.build(SOURCE)[0]))
        launches = "empty_launch", "first_launch", "range_launch"
        for name in "multiply_adds", *launches, "empty_round_trip", "letterbox_round_trip":
            getattr(self.library, name).restype = ctypes.c_double

    def rates(self) -> dict[str, float]:
        """Bytes and operations a microsecond."""
        source = torch.rand(1 << 28, device="cuda")  # 1 GiB, twenty times an H100's cache
        target = torch.empty_like(source)
        threads = 1 << 20

        def multiply_adds() -> float:
            return float(self.library.multiply_adds(address(target), threads))

        return TENSOR_RATES | {
            "bytes": 2 * source.nbytes / microseconds(lambda: target.copy_(source)),
            "f32": multiply_adds() / microseconds(multiply_adds),
        }

    def launching(self, n: int) -> dict[str, Any]:
        side = 256
        shapes = (n, 16, side, side), (16, 5, 5), (16,), (n, 480, 480, 16)
        pixels, *others = (torch.rand(shape, device="cuda") for shape in shapes)
        indices = torch.arange(n, dtype=torch.int32, device="cuda")
        time = self.library.first_launch(*map(address, [pixels, indices, *others]), n, side)
        bare = self.library.empty_launch()
        return {"us": time, "floor_us": bare, "target_us": bare + MOST_ADDED_MICROSECONDS}

    def letterboxing(self, *, as_range: bool) -> dict[str, Any]:
        frame = torch.randint(256, (1080, 1920, 3), dtype=torch.uint8, device="cuda")
        canvas = torch.empty(3, 640, 640, dtype=torch.float16, device="cuda")
        if not as_range:
            time = self.library.letterbox_round_trip(address(frame), address(canvas))
            return {"us": time, "floor_us": self.library.empty_round_trip(), "target_us": None}
        time = self.library.range_launch(address(frame), address(canvas), RANGE)
        most = RANGE * MOST_STATEMENT_MICROSECONDS
        return {"us": time, "floor_us": self.library.empty_launch(), "target_us": most}

    def host_row(self, name: str) -> dict[str, Any]:
        if name in {"H5", "H6"}:
            return self.letterboxing(as_range=name == "H5")
        if name in {"H1", "H2"}:
            return self.launching(1 if name == "H1" else 32)
        return compiling(with_nvcc=name == "H3")


def compiling(*, with_nvcc: bool) -> dict[str, Any]:
    """Beside a file that only includes a usual header."""
    command = ["nvcc", "-arch=sm_90", "-x", "cu"] if with_nvcc else ["g++", "-x", "c++"]
    command += ["-std=c++20", "-O2", "-DHEDDLE_NO_SORT", *INCLUDES, "-c", "-o", "/dev/null"]
    header = "cub/block/block_reduce.cuh" if with_nvcc else "iostream"
    files = [str(ROOT / "bench/first.cpp")], ["-include", header, "/dev/null"]
    with ThreadPoolExecutor() as pool:
        time, bare = pool.map(lambda words: 1e6 * seconds_to_run(command + words), files)
    return {"us": time, "floor_us": bare, "target_us": 1.5 * bare if with_nvcc else 5e6}
