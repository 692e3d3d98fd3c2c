"""A job as a C++ function, and its calls.

Extents and `rt` numbers are passed at run time, so jobs that differ only in those share a library.
"""

import ctypes
import re
from pathlib import Path

import torch
from torch import Tensor

from bench.compiler import RowError
from bench.spec import C, Job, bf16, f16, f32, f64, i32, u8, u16

TYPES = {
    u8: "std::uint8_t",
    u16: "std::uint16_t",
    i32: "std::int32_t",
    f16: "__half",
    bf16: "__nv_bfloat16",
    f32: "float",
    f64: "double",
}

FUNCTION = """#include "bench/job.hpp"
{include}
using namespace heddle;
using namespace heddle::literals;

extern "C" bool job(bench::call& given) {{
  return bench::carry_out(given, [&](bench::runner& go) {{
    {body}
  }});
}}
"""


class Call(ctypes.Structure):
    _fields_ = (
        ("tensors", ctypes.POINTER(ctypes.c_void_p)),
        ("numbers", ctypes.POINTER(ctypes.c_int)),
        ("stream", ctypes.c_void_p),
        ("workspace", ctypes.c_void_p),
        ("workspace_bytes", ctypes.c_int64),
        ("launches", ctypes.c_int),
        ("plans", ctypes.c_bool),
        ("text", ctypes.c_char * 1000),
    )


def source_of(job: Job) -> tuple[str, list[int]]:
    """With the numbers that it takes."""
    results = list(job.outputs) if job.runs_itself else [f"out{i}" for i in range(len(job.outputs))]
    lines = []
    for place, (name, x) in enumerate(zip([*job.inputs, *results], job.operands, strict=True)):
        element = "const " * (name in job.inputs) + TYPES[x.dtype]
        words = [f"static_cast<{element}*>(given.tensors[{place}])"]
        words += [
            f"{e}_c" if isinstance(e, C) else f"rt({e})" for e in (x.shape[i] for i in x.order)
        ]
        lines.append(f'const auto {name} = view<"{x.layout}">({", ".join(words)});')
    lines.append(job.setup)
    if not job.runs_itself:
        statements = (f"assign({a}, {b})" for a, b in zip(results, job.outputs, strict=True))
        lines.append(f"go({', '.join(statements)});")

    numbers: list[int] = []

    def passed(found: re.Match[str]) -> str:
        numbers.append(int(found[1]))
        return f"given.numbers[{len(numbers) - 1}]"

    body = re.sub(r"\brt\((-?\d+)\)", passed, "\n    ".join(lines))
    include = f'#include "{job.include}"' if job.include else ""
    switches = "" if job.sorts else "#define HEDDLE_NO_SORT\n"
    return switches + FUNCTION.format(include=include, body=body), numbers


class Program:
    """A job's function, planned for some tensors. It runs on the default stream."""

    def __init__(self, library: Path, numbers: list[int], tensors: list[Tensor]) -> None:
        self.function = ctypes.CDLL(str(library)).job
        self.function.restype = ctypes.c_bool
        self.tensors = list(tensors)
        pointers = (ctypes.c_void_p * len(tensors))(*(x.data_ptr() for x in tensors))
        self.call = Call(pointers, (ctypes.c_int * len(numbers))(*numbers), plans=True)
        self()
        self.call.plans = False
        self.launches: int = self.call.launches
        self.workspace_bytes: int = self.call.workspace_bytes
        self.plan: str = self.call.text.decode()

    def take_workspace(self) -> None:
        self.tensors.append(
            torch.empty(self.workspace_bytes, dtype=u8, device=self.tensors[0].device)
        )
        self.call.workspace = self.tensors[-1].data_ptr()

    def __call__(self) -> None:
        if not self.function(ctypes.byref(self.call)):
            raise RowError(self.call.text.decode())
