"""Programs: heddle expressions as C++ text, with their arrays and numbers kept beside the text.

Since extents and options are passed at run time, programs of the same types share one function.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

ELEMENTS = {
    "bool": "bool",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    **{f"{u}int{n}": f"std::{u}int{n}_t" for u in ("", "u") for n in (8, 16, 32, 64)},
}


class UnsupportedError(Exception):
    """Something that heddle's interface leaves out."""


def element(dtype: DTypeLike) -> str:
    name = np.dtype(dtype).name
    if name not in ELEMENTS:
        raise UnsupportedError(f"heddle has no element type {name}")
    return ELEMENTS[name]


def spatial_axes(count: int) -> tuple[str, str]:
    """The letters of so many spatial axes, and of their taps."""
    if not 1 <= count <= 3:
        raise UnsupportedError(f"heddle's windows have 1 to 3 spatial axes, not {count}")
    return "dhw"[-count:], "trs"[-count:]


@dataclass
class Program:
    """The methods that return text give a piece of an expression. No value is ever part of it."""

    lines: list[str] = field(default_factory=list)
    arrays: list[Array] = field(default_factory=list)
    numbers: list[bytes] = field(default_factory=list)
    results: list[tuple[int, np.dtype[Any]]] = field(default_factory=list)  # rank and type

    def number(self, value: object, dtype: DTypeLike = np.int64) -> str:
        self.numbers.append(np.array(value, dtype).tobytes().ljust(8, b"\0"))
        return f"c.number<{element(dtype)}>({len(self.numbers) - 1})"

    def option(self, name: str, values: Iterable[int]) -> str:
        return f"hd::{name}({', '.join(map(self.number, values))})"

    def widths(self, before: Iterable[int], after: Iterable[int]) -> str:
        return f"{self.option('before', before)}, {self.option('after', after)}"

    def define(self, expression: str) -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"const auto {name} = {expression};")
        return name

    def input(self, layout: str, array: Array, constant: str = "") -> str:
        """The extents of the axes `constant` are part of the text."""
        if array.ndim != len(layout):
            raise ValueError(f"an operand has {array.ndim} axes, where {len(layout)} are needed")
        pairs = zip(layout, array.shape, strict=True)
        extents = [f"{e}_c" if axis in constant else self.number(e) for axis, e in pairs]
        tensor = empty(layout, array.dtype, extents)
        self.arrays.append(np.asarray(array, order="C"))
        return self.define(f"c.filled({tensor}, {len(self.arrays) - 1})") + ".view()"

    def output(self, layout: str, dtype: DTypeLike, expression: str) -> None:
        """Adds a result, whose extents are those that heddle finds for the expression."""
        value = self.define(expression)
        extents = [f'hd::extent<"{axis}">({value})' for axis in layout]
        self.lines.append(f"c.give({', '.join([empty(layout, dtype, extents), value, *extents])});")
        self.results.append((len(layout), np.dtype(dtype)))

    @property
    def body(self) -> str:
        return "\n".join(self.lines)


def empty(layout: str, dtype: DTypeLike, extents: Iterable[str]) -> str:
    return f'hd::empty<{element(dtype)}, "{layout}">({", ".join(["executor{}", *extents])})'
