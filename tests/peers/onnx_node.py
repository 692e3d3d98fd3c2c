"""One ONNX node with its operands, as the translations into heddle see it."""

import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from program import Array, Program

T = TypeVar("T")


@dataclass
class Node:
    """`values` has the attributes and the inputs, under the names that the opset gives them.

    So what was an attribute in an old opset and is an input in a new one reads the same.
    """

    opset: int
    x: Array
    values: dict[str, Any]
    outputs: int
    program: Program = field(default_factory=Program)

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        if name not in self.values:
            raise ValueError(f"the node has no {name}")
        return self.values[name]

    def integers(self, name: str, default: Iterable[int] | None = None) -> list[int]:
        given = self[name] if default is None else self.values.get(name, default)
        return [int(value) for value in given]

    def choice(self, name: str, default: str, meanings: Mapping[str, T]) -> T:
        """The only way in which a model's text has an effect."""
        given = self.values.get(name, default.encode()).decode()
        if given not in meanings:
            raise ValueError(f"{name} is {given!r}, which is none of {', '.join(meanings)}")
        return meanings[given]

    def axis(self, number: int) -> int:
        if not -self.x.ndim <= number < self.x.ndim:
            raise ValueError(f"there is no axis {number} among {self.x.ndim}")
        return number % self.x.ndim

    def axes(self, default_count: int | None = None) -> list[int]:
        count = self.x.ndim if default_count is None else default_count
        return [self.axis(number) for number in self.integers("axes", range(count))]

    @property
    def layout(self) -> str:
        """Letters for an operator that treats all axes alike."""
        return string.ascii_lowercase[: self.x.ndim]

    def output(self, layout: str, expression: str) -> None:
        self.program.output(layout, self.x.dtype, expression)
