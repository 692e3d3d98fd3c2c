"""A random expression while it is being written: its C++ statements, and what is known of it."""

import operator
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

HALVES = ("f16", "bf16")
REALS = ("float", "double")
INTEGERS = ("u8", "i8", "u16", "i16", "i32", "i64")
# Arithmetic on these wraps below 0, where the oracle's does not.
WIDE_UNSIGNED = ("u32", "u64")
ELEMENTS = (*REALS * 3, "float", "float", *HALVES * 2, "u8", *INTEGERS, *WIDE_UNSIGNED, "bool")
FREE_LETTERS = "aegmpquv"
MOST_RANK = 6
# It marks the values that the stepwise form of a timed expression stores.
STEP = "<<step>>"


class UnsuitableError(Exception):
    """The operator cannot follow the expression so far."""


def suits(condition: object) -> None:
    if not condition:
        raise UnsuitableError


@dataclass(frozen=True)
class Int:
    """An `int` of the program, with its value if the compiler can know it."""

    code: str
    value: int | None = None

    @staticmethod
    def of(number: "Int | int") -> "Int":
        return number if isinstance(number, Int) else Int(str(number), number)

    def combined(self, other: "Int | int", symbol: str, f: Callable[[int, int], int]) -> "Int":
        right = Int.of(other)
        if self.value is None or right.value is None:
            return Int(f"({self} {symbol} {right})")
        return Int.of(f(self.value, right.value))

    def __add__(self, other: "Int | int") -> "Int":
        return self.combined(other, "+", operator.add)

    def __sub__(self, other: "Int | int") -> "Int":
        return self.combined(other, "-", operator.sub)

    def __mul__(self, other: "Int | int") -> "Int":
        return self.combined(other, "*", operator.mul)

    def __floordiv__(self, other: "Int | int") -> "Int":
        return self.combined(other, "/", operator.floordiv)

    def __str__(self) -> str:
        return self.code

    @property
    def typed(self) -> str:
        return self.code if self.value is None else f"{self.value}_c"


Shape = dict[str, Int]


def option(name: str, values: Iterable[Int]) -> str:
    return f"hd::{name}({', '.join(value.typed for value in values)})"


def braced(values: Iterable[Int]) -> str:
    return f"{{{', '.join(map(str, values))}}}"


@dataclass(frozen=True)
class Operand:
    name: str
    element: str
    shape: Shape

    def __str__(self) -> str:
        """The draft later replaces the marks, and names the operand if it is the variable."""
        return f"<<{self.name}>>"

    @property
    def values(self) -> str:
        return f"t.values({self.name})"


@dataclass
class Draft:
    """`e` is the latest value. `element` is its type, or for arithmetic one of the same family."""

    chance: random.Random
    constancy: float  # the share of numbers that are constants
    timed: bool = False  # so it has large sizes and no oracle
    lines: list[str] = field(default_factory=list)
    e: str = ""
    shape: Shape = field(default_factory=dict)
    element: str = "float"
    whole: bool = True  # so exact in float, and safe to round or compare
    # The operands that have a gradient, and whether `e` is affine in each.
    variables: dict[str, tuple[Operand, bool]] = field(default_factory=dict)
    rounds_to_half: bool = False

    def pick(self, choices: Sequence[str]) -> str:
        suits(choices)
        return self.chance.choice(choices)

    def sometimes(self, share: float = 0.5) -> bool:
        return self.chance.random() < share

    def shuffled(self, axes: Iterable[str]) -> str:
        letters = list(axes)
        self.chance.shuffle(letters)
        return "".join(letters)

    def some_axes(self, most: int = 2, least: int = 1) -> str:
        suits(len(self.shape) >= least)
        return self.shuffled(self.shape)[: self.chance.randint(least, most)]

    def new_axis(self, besides: str = "") -> str:
        return self.pick([a for a in FREE_LETTERS + "nchw" if a not in {*self.shape, *besides}])

    def define(self, prefix: str, kind: str, code: str) -> str:
        name = f"{prefix}{len(self.lines)}"
        self.lines.append(f"{kind} {name} = {code};")
        return name

    def at_least(self, number: Int, least: Int | int) -> None:
        room = number - least
        if room.value is None:
            self.lines.append(f"t.need({number} >= {least});")
        else:
            suits(room.value >= 0)

    def not_empty(self, axes: str) -> None:
        for axis in axes:
            self.at_least(self.shape[axis], 1)

    def number(self, low: Int | int, high: Int | int) -> Int:
        first, last = Int.of(low), Int.of(high)
        self.at_least(last, first)
        if not self.sometimes(self.constancy):
            return Int(self.define("p", "const int", f"t.between({first}, {last})"))
        least = first.value or 0
        most = least + 2 if last.value is None else last.value
        suits(least <= most)
        result = Int.of(self.chance.randint(least, most))
        self.at_least(result, first)
        self.at_least(last, result)
        return result

    def size(self, most: int) -> Int:
        if self.sometimes(self.constancy * 0.7):
            return Int.of(self.chance.randint(1, min(most, self.chance.choice([4, 12, 40]))))
        return Int(self.define("p", "const int", f"t.size({most})"))

    def side(self, axis: str, small: Int) -> Int:
        """An extent of this axis, which for a timed image grows."""
        if self.timed and axis in "hw":
            return Int(self.define("p", "const int", "t.side()"))
        return small

    def layout(self, axes: Iterable[str]) -> str:
        """Planar or channels-last as a rule, and else in any order."""
        order = self.chance.choice(["knctrsdhw"] * 3 + ["kntrsdhwc"] * 2 + [""])
        return "".join(sorted(self.shuffled(axes), key=order.find))

    def buffer(self, shape: Shape, element: str) -> str:
        suits(len(shape) <= MOST_RANK)
        layout = self.layout(shape)
        spread = self.pick(["packed", "pitched", "pitched", "strided"])
        extents = "".join(
            f", {shape[a].typed if self.sometimes(0.8) else shape[a]}" for a in layout
        )
        return self.define(
            "x", "auto", f'drawn<"{layout}", {element}, spread::{spread}>(t{extents})'
        )

    def operand(self, shape: Shape, element: str, varies: bool = True) -> Operand:
        result = Operand(self.buffer(shape, f"const {element}"), element, dict(shape))
        if varies and element in REALS + HALVES:
            self.variables[result.name] = (result, True)
        return result

    def indices(self, shape: Shape, low: Int | int, high: Int | int) -> Operand:
        result = self.operand(shape, self.pick(["i32", "i32", "i64", "i16"]))
        self.lines.append(f"{result.name}.randomise({low}, std::max({low}, {high}));")
        return result

    def part_of_shape(self, share: float = 0.6) -> Shape:
        return {axis: extent for axis, extent in self.shape.items() if self.sometimes(share)}

    def reals(self) -> None:
        """The next step gives floating numbers."""
        self.element = "double" if self.element == "double" else "float"

    def arithmetic(self) -> None:
        suits(self.element not in WIDE_UNSIGNED)
        if self.element in HALVES:
            self.reals()
        elif self.element not in REALS:
            self.element = "i32"

    def bends(self) -> None:
        self.variables = {name: (x, False) for name, (x, _) in self.variables.items()}

    def step(
        self, heddle: str, oracle: str, shape: Shape | None = None, rounds: bool = False
    ) -> None:
        """`oracle` gives the next array from `v`. It goes first, since it may give the sizes up."""
        self.whole = self.whole and not rounds
        flag = "" if self.whole else ", true"
        if self.timed:
            heddle = f"noted(t, {STEP}({heddle}))"
        else:
            self.lines.append(
                f"t.then([&]([[maybe_unused]] const array& v) {{ return {oracle}; }}{flag});"
            )
        self.e = self.define("e", "const auto", heddle)
        if shape is None:
            return
        suits(len(shape) <= MOST_RANK)
        count = 1
        for extent in shape.values():
            count *= 2 if extent.value is None else extent.value
        suits(0 < count <= 20_000)
        self.shape = {
            axis: extent
            if extent.value is not None or extent.code.isidentifier()
            else Int(self.define("n", "[[maybe_unused]] const int", self.extent(axis)))
            for axis, extent in shape.items()
        }

    def extent(self, axis: str) -> str:
        return f'hd::extent<"{axis}">({self.e})' if self.timed else f"t.extent('{axis}')"

    def without(self, axes: Iterable[str]) -> Shape:
        return {axis: extent for axis, extent in self.shape.items() if axis not in set(axes)}

    def border(self, axes: str) -> tuple[str, str]:
        """In heddle's words and in the oracle's."""
        rule = self.pick(["fill", "fill", "edge", "reflect", "symmetric", "wrap"])
        if rule == "fill":
            value = self.chance.randint(0, 1)
            return f"hd::fill({value})", f"oracle::border::fill, {value}"
        for axis in axes:
            self.at_least(self.shape[axis], 1)
        return f"hd::{rule}", f"oracle::border::{rule}"
