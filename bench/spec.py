"""How a row is described: its tensors, its expression and its peer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import torch
from torch import Tensor

u8, u16, i32 = torch.uint8, torch.uint16, torch.int32
f16, bf16, f32, f64 = torch.float16, torch.bfloat16, torch.float32, torch.float64

Peer = Callable[..., Tensor | Sequence[Tensor]]


class C(int):
    """An extent that the compiler knows."""


@dataclass(frozen=True)
class Operand:
    """A packed tensor. A peer always sees its axes in the order of `axes`."""

    axes: str
    shape: tuple[int, ...]
    dtype: torch.dtype
    layout: str
    drawn_as: torch.dtype  # its type in the row itself, and so in a guise the reference's
    make: Callable[[], Tensor] | None = None  # else normal numbers, or integers from 0 to 255
    fixed: bool = False  # it keeps its type in every guise, as indices and coordinates do
    share: float = 1  # of its bytes that the job has to move
    lead: int = 0  # elements past an aligned address

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def order(self) -> list[int]:
        return [self.axes.index(axis) for axis in self.layout]

    def part(self, share: float) -> "Operand":
        return replace(self, share=share)

    def made(self, make: Callable[[], Tensor], *, fixed: bool = False) -> "Operand":
        return replace(self, make=make, fixed=fixed)

    def scaled(self, factor: float) -> "Operand":
        return self.made(lambda: factor * torch.randn(self.shape))

    def below(self, limit: int) -> "Operand":
        return self.made(lambda: torch.randint(limit, self.shape), fixed=True)

    def kept(self) -> "Operand":
        return replace(self, fixed=True)


def tensor(axes: str, *shape: int, dtype: torch.dtype = f32) -> Operand:
    return Operand(axes, shape, dtype, axes, dtype)


@dataclass(frozen=True)
class Job:
    """`outputs` go by their expressions, in which `rt(5)` is a 5 that the compiler does not know.

    `peer` takes the inputs. Storing its results in the outputs' types and layouts is added to it.
    """

    inputs: dict[str, Operand]
    outputs: dict[str, Operand]
    peer: Peer
    setup: str = ""  # C++ that comes before the expressions
    runs_itself: bool = False  # `setup` calls `go`, and `outputs` go by their names
    include: str = ""  # a header, from the project's root
    sorts: bool = False  # else it is built without CUB's sort
    operations: int = 0
    unit: str = "f32"  # or "f16" or "tf32", if tensor cores set the floor
    tolerance: float | None = None  # of the relative L2 error; else by the outputs' type
    precise: bool = False  # the reference is the peer in the next wider type
    reference: Peer | None = None  # if the peer does the same work for another result
    prepare: Callable[..., Sequence[Tensor]] | None = None  # the peer's arguments; not timed
    compiles: bool = True  # torch.compile could do better than repeat a library's call
    both_ways: bool = False  # it compiles the library's filters too, and not only slices
    tuning: dict[str, int] = field(default_factory=dict)  # more options of Inductor's that help
    graph: bool = False  # the peers are captured in a CUDA graph
    cvcuda: Callable[..., Callable[[], Any]] | None = None  # see rows/cvcuda.py

    @property
    def operands(self) -> list[Operand]:
        return [*self.inputs.values(), *self.outputs.values()]

    @property
    def least_bytes(self) -> float:
        return sum(x.share * x.size * int(x.dtype.itemsize) for x in self.operands)


@dataclass
class Slices:
    """A peer may write a filter as shifted slices, which only pays when it is compiled."""

    allowed: bool = True

    def wanted(self) -> bool:
        return self.allowed and bool(torch.compiler.is_compiling())


SLICES = Slices()


@dataclass(frozen=True)
class Size:
    """Turns a row's own extents into those of a guise."""

    nudge: int = 0  # to an odd extent about so many pixels away
    most_batch: int = 1 << 30
    small: bool = False

    def __call__(self, extent: int) -> int:
        if self.small:
            extent = min(extent, max(extent // 8, 40), 1500)
        return (extent + self.nudge) | 1 if self.nudge else extent

    def n(self, batch: int) -> int:
        return min(batch, self.most_batch)


@dataclass(frozen=True)
class Row:
    """The target is `must` times `of`: "us" on an H100, "floor", "peer" (the best), or a name."""

    name: str
    family: str
    title: str
    job: Callable[[Size], Job]
    must: float | None = None
    of: str = "us"
    apart: dict[str, float] = field(default_factory=dict)  # peers' times on an H100, from elsewhere
    rivals: bool = True  # whether its peers are timed


ROWS: dict[str, Row] = {}


@dataclass(frozen=True)
class Family:
    name: str

    def add(
        self,
        name: str,
        title: str,
        job: Callable[[Size], Job],
        must: float | None = None,
        of: str = "us",
        *,
        apart: dict[str, float] | None = None,
        rivals: bool = True,
    ) -> None:
        if name in ROWS:
            raise ValueError(f"two rows are named {name}")
        ROWS[name] = Row(name, self.name, title, job, must, of, apart or {}, rivals)

    def __call__(
        self,
        name: str,
        title: str,
        must: float | None = None,
        of: str = "us",
        *,
        apart: dict[str, float] | None = None,
    ) -> Callable[[Callable[[Size], Job]], None]:
        """`add`, as a decorator."""
        return lambda job: self.add(name, title, job, must, of, apart=apart)
